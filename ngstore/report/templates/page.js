const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * Compares two cells as numbers, or else as text. The collator alone would put 0.5 before 0.25.
 * @param {string} a
 * @param {string} b
 */
const compare = (a, b) => Number(a) - Number(b) || collator.compare(a, b);

/**
 * Sorts a table by the column of a heading, and reverses the order if it is already ascending.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: cell.dataset.value ?? cell.textContent };
  });
  keyed.sort((a, b) => (ascending ? 1 : -1) * compare(a.key, b.key));
  for (const { row } of keyed) table.tBodies[0].append(row);
  for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

/**
 * Highlights the heading of the column under the pointer. CSS can do this for a row, but not for a column.
 * @param {HTMLTableElement} table
 * @param {MouseEvent} event
 */
function highlightColumn(table, event) {
  table.querySelector(".pointed")?.classList.remove("pointed");
  const { column } = /** @type {HTMLElement} */ (event.target).dataset;
  if (column) table.rows[0].cells[Number(column) + 1].classList.add("pointed");
}

for (const table of document.querySelectorAll("table")) {
  if (table.closest(".sortable")) {
    for (const heading of table.rows[0].cells)
      heading.addEventListener("click", () => sortBy(table, heading));
  }
  if (table.closest(".matrix")) table.addEventListener("mouseover", (event) => highlightColumn(table, event));
}
