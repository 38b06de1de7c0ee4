"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

// The collator would put 0.5 before 0.25, so it gets only what cannot be subtracted.
const compare = (a, b) => a - b || collator.compare(a, b);

function sortBy(heading) {
  const table = heading.closest("table");
  const rising = heading.getAttribute("aria-sort") !== "ascending";
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: cell.dataset.value ?? cell.textContent };
  });
  keyed.sort((a, b) => (rising ? 1 : -1) * compare(a.key, b.key));
  for (const { row } of keyed) table.tBodies[0].append(row);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

// CSS can light up the row under the pointer, but not the column.
for (const table of document.querySelectorAll(".matrix table")) {
  table.addEventListener("mouseover", ({ target }) => {
    table.querySelector(".pointed")?.classList.remove("pointed");
    const column = target.dataset.column;
    if (column) table.tHead.rows[0].cells[Number(column) + 1].classList.add("pointed");
  });
}
