addEventListener("click", ({ target }) => {
  const header = target.closest("th");
  if (!header) return;
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");

  const body = header.closest("table").tBodies[0];
  const text = (row) => row.cells[header.cellIndex].textContent;
  const number = (value) => Number(value.replace("inf", "Infinity"));
  const order = header.classList.contains("number")
    ? (a, b) => number(a) - number(b) || 0
    : (a, b) => a.localeCompare(b, "en", { numeric: true });
  // Empty cells stay last in both directions.
  const compare = (a, b) => (a === "") - (b === "") || direction * order(a, b);
  body.append(...[...body.rows].sort((a, b) => compare(text(a), text(b))));
});
