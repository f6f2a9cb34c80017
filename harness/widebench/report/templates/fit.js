for (const box of document.querySelectorAll(".scroll:has(td.long)")) {
  box.classList.add("prose");
  const headers = [...box.querySelectorAll("th")].map((header) => header.textContent);
  for (const cell of box.querySelectorAll("td")) cell.dataset.header = headers[cell.cellIndex];
}

for (const chart of document.querySelectorAll(".chart")) {
  chart.addEventListener("click", () => chart.classList.toggle("enlarged"));
}

// Paper neither unfolds nor scrolls, so every table is opened, and if wrapping does not make it fit, it is
// shrunk, or else turned.
const [UPRIGHT, SIDEWAYS] = [680, 945]; // pixels within the margins, on A4 and on Letter
const SMALLEST_UPRIGHT = 0.75;
let folded = [];
addEventListener("beforeprint", () => {
  document.documentElement.classList.add("paper");
  folded = [...folded, ...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
  for (const table of document.querySelectorAll("table")) {
    table.style.cssText = "width: min-content";
    const width = table.offsetWidth;
    const turned = CSS.supports("page: sideways") && UPRIGHT / width < SMALLEST_UPRIGHT;
    table.closest("figure").classList.toggle("sideways", turned);
    table.style.cssText = `zoom: ${Math.min(1, (turned ? SIDEWAYS : UPRIGHT) / width)}`;
  }
});
addEventListener("afterprint", () => {
  document.documentElement.classList.remove("paper");
  for (const details of folded.splice(0)) details.open = false;
  for (const table of document.querySelectorAll("table")) table.style.cssText = "";
});
