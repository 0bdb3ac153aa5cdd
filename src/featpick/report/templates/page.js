"use strict";
const collator = new Intl.Collator(undefined, { numeric: true });
const plain = (text) => text.toLowerCase().replaceAll("\u00a0", " ");

function sortKey(cell) {
  if (cell.classList.contains("n")) return "v" in cell.dataset ? Number(cell.dataset.v) : null;
  return cell.textContent || null;
}

function sortBy(heading, rows) {
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const keyed = rows.map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    // Blanks go last in both directions.
    if (a === null || b === null) return (a === null) - (b === null);
    return (typeof a === "number" ? a - b : collator.compare(a, b)) * (ascending ? 1 : -1);
  });
  heading.closest("table").tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
}

for (const box of document.querySelectorAll(".searchable")) {
  const rows = [...box.querySelector("tbody").rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => plain(cell.textContent)).join("\n"));
  const input = box.querySelector("input");
  const search = () => {
    const wanted = plain(input.value.trim());
    rows.forEach((row, i) => (row.hidden = !texts[i].includes(wanted)));
    const shown = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = `${shown.toLocaleString("en")} ${wanted ? "found" : "rows"}`;
  };
  search();
  input.addEventListener("input", search);
  for (const heading of box.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading, rows));
}
