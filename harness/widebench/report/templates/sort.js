addEventListener("click", ({ target }) => {
  const header = target.closest("th");
  if (!header) return;
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const box = header.closest(".scroll");
  for (const other of box.querySelectorAll("th")) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");

  const texts = [...header.closest("table").tBodies[0].rows].map((row) => row.cells[header.cellIndex].textContent);
  const number = (value) => Number(value.replace("inf", "Infinity"));
  const order = header.classList.contains("number")
    ? (a, b) => number(a) - number(b) || 0
    : (a, b) => a.localeCompare(b, "en", { numeric: true });
  // Empty cells stay last in both directions.
  const compare = (a, b) => (a === "") - (b === "") || direction * order(a, b);
  const places = [...texts.keys()].sort((a, b) => compare(texts[a], texts[b]));
  // The parts of a wide table keep one order.
  for (const body of box.querySelectorAll("tbody")) body.append(...places.map((place) => body.rows[place]));
});
