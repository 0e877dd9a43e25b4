// Helpers that the Compare and Diff views share.

import { dataSource } from "../data/source.js";
import { h } from "../dom.js";
import { buildHref } from "../routes.js";
import { renderCommand, renderNotice, renderPageHeader } from "../widgets.js";

const MAX_SUGGESTION_COUNT = 1000;

export function createServerRequiredView(title, exampleCommand) {
  const explanation = h(
    "p",
    null,
    `${title} works on the store. Run udom serve and open the address that it prints, or use:`,
  );
  return {
    title,
    node: h(
      "div.page.narrow",
      null,
      renderPageHeader(title),
      renderNotice("This needs the server", explanation, renderCommand(exampleCommand)),
    ),
  };
}

/** Returns a `datalist` of the stored papers, which the inputs of `renderPaperField` suggest. */
export async function loadPaperDatalist(filters) {
  const { items } = await dataSource.listPapers(filters, MAX_SUGGESTION_COUNT);
  return h(
    "datalist",
    { id: "papers" },
    items.map(({ name, title }) => h("option", { value: name }, title)),
  );
}

export function renderPaperField(label, name, value, required = false) {
  return h(
    "label.field",
    null,
    label,
    h("input", { name, value, required, list: "papers", autocomplete: "off", placeholder: "Id, or pick a title" }),
  );
}

/** Renders a link that opens a component of `paper` in the Read view. */
export function renderComponentLink(paper, { component, page }, prefix = "") {
  const componentId = ["title", "authors"].includes(component) ? null : component;
  return h(
    "a.place",
    { href: buildHref("read", { paper, at: componentId }) },
    prefix,
    h("code", null, component),
    page && `, p. ${page}`,
  );
}
