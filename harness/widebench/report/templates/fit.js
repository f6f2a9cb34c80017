for (const box of document.querySelectorAll(".scroll:has(td.long)")) {
  box.classList.add("prose");
  const headers = [...box.querySelectorAll("th")].map((header) => header.textContent);
  for (const cell of box.querySelectorAll("td")) cell.dataset.header = headers[cell.cellIndex];
}

for (const chart of document.querySelectorAll(".chart")) {
  chart.addEventListener("click", () => chart.classList.toggle("enlarged"));
}

// A table that is too wide comes in parts, and each repeats the columns that name the rows. Scrolling would
// cut a number in two, and shrinking would make it unreadable. Only a long one on a wide screen stays whole.
const PAPER = 680; // pixels within the margins, on A4 and on Letter
const phone = matchMedia("screen and (max-width: 40rem)");
const root = document.documentElement;
const wholes = new Map([...document.querySelectorAll(".scroll")].map((box) => [box, box.firstChild]));

function columnsOfParts(table, room) {
  table.style.width = "min-content";
  const headers = [...table.rows[0].cells];
  const widths = headers.map((header) => header.getBoundingClientRect().width);
  table.style.width = "";
  const width = (columns) => columns.reduce((sum, column) => sum + widths[column], 0);
  const names = [0];
  const isName = (header) => header && !header.classList.contains("number");
  while (isName(headers[names.length]) && width([...names, names.length]) < 0.6 * room) names.push(names.length);
  const parts = [[...names]];
  for (let column = names.length; column < headers.length; column++) {
    const last = parts.at(-1);
    if (last.length > names.length && width([...last, column]) > room) parts.push([...names]);
    parts.at(-1).push(column);
  }
  return parts;
}

function part(table, columns) {
  const copy = table.cloneNode(true);
  for (const row of copy.rows) row.replaceChildren(...columns.map((column) => row.cells[column]));
  return copy;
}

function fit(box) {
  const whole = wholes.get(box);
  if (box.firstChild !== whole) box.replaceChildren(whole);
  const onPaper = root.classList.contains("paper");
  const staysWhole = box.classList.contains(phone.matches ? "prose" : "tall");
  if (!onPaper && (staysWhole || box.closest("details:not([open])"))) return;
  const parts = columnsOfParts(whole, onPaper ? PAPER : box.closest("figure").clientWidth - 4);
  if (parts.length > 1) box.replaceChildren(...parts.map((columns) => part(whole, columns)));
}

const fitAll = () => wholes.forEach((_, box) => fit(box));
let fittedTo = 0; // a phone also "resizes" as it scrolls, which must not undo a sort
new ResizeObserver(() => {
  if (fittedTo !== root.clientWidth && !root.classList.contains("paper")) requestAnimationFrame(fitAll);
  fittedTo = root.clientWidth;
}).observe(root);
for (const box of wholes.keys()) box.closest("details")?.addEventListener("toggle", () => fit(box));
fitAll();

let folded = [];
addEventListener("beforeprint", () => {
  root.classList.add("paper");
  folded = [...folded, ...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
  fitAll();
});
addEventListener("afterprint", () => {
  root.classList.remove("paper");
  for (const details of folded.splice(0)) details.open = false;
  fitAll();
});
