// Widgets that several views share.

import { h, setChildren } from "./dom.js";
import { renderIconButton } from "./icons.js";

export function renderGradeBadge(grade) {
  return h(
    "span.grade",
    { "data-grade": grade, role: "img", "aria-label": `Grade ${grade}`, title: `Grade ${grade}` },
    grade,
  );
}

export const renderRetractedBadge = (paper) => Boolean(paper.retracted) && h("span.pill.alarm", null, "Retracted");
export const renderButton = (label, onclick, className = "") =>
  h("button.button", { type: "button", class: className, onclick }, label);
export const renderCommand = (text) => h("pre.command", null, text);
export const renderNotice = (title, ...body) => h("div.notice", null, h("h2", null, title), body);
export const renderError = (error) => h("p.problem", { role: "alert" }, error.message);

export function renderPageHeader(title, description, ...actions) {
  return h(
    "div.page-head",
    null,
    h("div", null, h("h1", null, title), description && h("p.muted", null, description)),
    actions,
  );
}

export function renderCard(title, description, ...body) {
  return h("section.card", null, h("h2", null, title), description && h("p.about", null, description), body);
}

/** Renders a tile for each of `stats`, which are `[label, value, remark]`. */
export function renderStatTiles(...stats) {
  const renderTile = ([label, value, remark]) =>
    h("div", null, h("dt", null, label), h("dd.value", null, value), remark && h("dd.remark", null, remark));
  return h("dl.tiles", null, stats.filter(Boolean).map(renderTile));
}

/** Renders a table. A column whose name starts with "#" is styled as numeric. */
export function renderDataTable(label, columns, rows) {
  const getColumnClass = (index) => columns[index].startsWith("#") && "numeric";
  const headerCells = columns.map((name, index) =>
    h("th", { scope: "col", class: getColumnClass(index) }, name.replace(/^#/, "")),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      null,
      cells.map((cell, index) => h("td", { class: getColumnClass(index) }, cell)),
    ),
  );
  const table = h("table.data", null, h("thead", null, h("tr", null, headerCells)), h("tbody", null, body));
  return h("div.table-frame", { tabindex: 0, role: "group", "aria-label": label }, table);
}

/** Renders a `select` element. Each of `options` is `[value, label]`. */
export function renderSelect(label, name, options, selectedValue) {
  const renderOption = ([value, text]) => h("option", { value, selected: value === (selectedValue ?? "") }, text);
  return h("select", { name, "aria-label": label }, options.map(renderOption));
}

/** Renders a list with a "Show more" button. `firstPage` and `fetchPage(offset)` give `{ items, next_offset }`. */
export function renderPagedList(selector, firstPage, fetchPage, renderItem) {
  const list = h(selector);
  const footer = h("div.more");
  const appendPage = (page) => {
    list.append(...page.items.map(renderItem));
    const loadNextPage = async ({ currentTarget }) => {
      currentTarget.disabled = true;
      const lastItem = list.lastChild;
      try {
        appendPage(await fetchPage(page.next_offset));
        lastItem.nextSibling?.querySelector("a")?.focus({ preventScroll: true });
      } catch (error) {
        currentTarget.disabled = false;
        showToast(error.message);
      }
    };
    setChildren(footer, page.next_offset !== null && renderButton("Show more", loadNextPage));
  };
  appendPage(firstPage);
  return [list, footer];
}

/** Opens a modal dialog, which is removed when it closes. A click on the backdrop or on a link closes it. */
export function openDialog(className, title, ...body) {
  const dialog = h("dialog", { class: className, "aria-label": title, onclose: () => dialog.remove() });
  const dialogHeader = h(
    "div.dialog-head",
    null,
    h("h2", null, title),
    renderIconButton("close", "Close", () => dialog.close()),
  );
  dialog.append(h("div.dialog-body", null, dialogHeader, body));
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog || event.target.closest("a")) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const toastContainer = h("div.toasts", { role: "status" });

export function showToast(message) {
  const element = h("p", null, message);
  setChildren(toastContainer, element);
  setTimeout(() => element.remove(), 1500 + 60 * message.length);
}
