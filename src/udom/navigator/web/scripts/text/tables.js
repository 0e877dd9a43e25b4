// Tables and captions.

import { h } from "../dom.js";
import { renderOverflowContainer } from "./overflow.js";
import { renderRichText, renderTextWithMath } from "./rich-text.js";

const MAX_UNWRAPPED_CELL_CHARS = 40;
const WORD_PATTERN = /\p{L}{3}/u;

export function renderCaption(component, paper) {
  const { label, caption: text } = component;
  if (!label && !text.text) return null;
  return h(
    "figcaption",
    null,
    label && [h("strong", null, renderTextWithMath(label), text.text ? "." : ""), " "],
    renderRichText(text, paper),
  );
}

export function renderTable(component, paper) {
  const renderGridWithCaption = (grid) => [
    grid.caption && h("p.subcaption", null, renderRichText(grid.caption, paper)),
    renderOverflowContainer(component.label ?? "Table", renderGrid(grid, paper)),
  ];
  const notes = component.notes.map((note) => h("p.table-note", null, renderRichText(note, paper)));
  return h("figure.table", null, renderCaption(component, paper), component.grids.map(renderGridWithCaption), notes);
}

function renderGrid({ cells }, paper) {
  const rows = [];
  for (const cell of cells) (rows[cell.row] ??= []).push(cell);
  const headerRowCount = countHeaderRows(rows);
  const isTextColumn = classifyTextColumns(cells.filter((cell) => cell.row >= headerRowCount && cell.colspan === 1));
  const coveredUntil = []; // for each column, the first row that no rowspan covers
  const rowElements = Array.from(rows, (row = [], rowIndex) => {
    const rowElement = h("tr");
    let column = 0;
    for (const cell of row) {
      for (; column < cell.column; column++) if ((coveredUntil[column] ?? 0) <= rowIndex) rowElement.append(h("td"));
      for (; column < cell.column + cell.colspan; column++) coveredUntil[column] = rowIndex + cell.rowspan;
      rowElement.append(renderCell(cell, paper, rowIndex < headerRowCount, isTextColumn));
    }
    return rowElement;
  });
  return h(
    "table",
    null,
    headerRowCount > 0 && h("thead", null, rowElements.slice(0, headerRowCount)),
    h("tbody", null, rowElements.slice(headerRowCount)),
  );
}

/** Counts the leading header rows, and the rows that they span into: a cell cannot span from `thead` into `tbody`. */
function countHeaderRows(rows) {
  let headerRowCount = 0;
  let spanEnd = 0;
  for (const [rowIndex, row] of rows.entries()) {
    if (rowIndex >= spanEnd && !row?.every((cell) => cell.header || !cell.text)) break;
    spanEnd = Math.max(spanEnd, ...(row ?? []).map((cell) => rowIndex + cell.rowspan));
    if (spanEnd === rowIndex + 1) headerRowCount = spanEnd;
  }
  return headerRowCount < rows.length ? headerRowCount : 0;
}

/** Returns for each column whether it has mostly words. Those are left-aligned; numbers and formulas are centred. */
function classifyTextColumns(cells) {
  const votesByColumn = [];
  for (const { column, text } of cells) {
    if (text)
      votesByColumn[column] =
        (votesByColumn[column] ?? 0) + (WORD_PATTERN.test(text.replace(/\$[^$]*\$/g, "")) ? 1 : -1);
  }
  return votesByColumn.map((votes) => votes >= 0);
}

function renderCell(cell, paper, isInHeaderRow, isTextColumn) {
  const isHeader = (cell.header || isInHeaderRow) && cell.text !== "";
  const isProse =
    cell.text.replace(/\$[^$]*\$/g, "x").length >
    (isInHeaderRow ? MAX_UNWRAPPED_CELL_CHARS / 2 : MAX_UNWRAPPED_CELL_CHARS);
  const classes = [cell.colspan === 1 && isTextColumn[cell.column] && "words", isProse && "prose"];
  const attributes = {
    rowspan: cell.rowspan > 1 && cell.rowspan,
    colspan: cell.colspan > 1 && cell.colspan,
    scope: isHeader && (isInHeaderRow ? "col" : "row"),
    class: classes.filter(Boolean).join(" ") || null,
  };
  return h(
    isHeader ? "th" : "td",
    attributes,
    isProse ? h("div", null, renderRichText(cell, paper)) : renderRichText(cell, paper),
  );
}
