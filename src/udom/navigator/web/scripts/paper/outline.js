// The outline, which tracks the scroll position. A long outline expands only the current branch.

import { h } from "../dom.js";
import { typesetMath } from "../text/math.js";
import { renderRichText, renderTextWithMath } from "../text/rich-text.js";
import { openDialog } from "../widgets.js";

const MAX_EXPANDED_ENTRIES = 30;
const MAX_HEADING_LEVEL = 4;

export class Outline {
  #entries = [];
  #entryByComponentId = new Map(); // component id -> the entry of its section
  #currentEntry = null;

  constructor(paper) {
    let ancestors = [];
    for (const component of paper.document.components) {
      if (component.type === "heading" && paper.getHeadingLevel(component) <= MAX_HEADING_LEVEL) {
        const depth = paper.getHeadingLevel(component) - 2;
        const number = component.number && h("span.number", null, renderTextWithMath(component.number));
        const title = h("span", null, component.text ? renderRichText(component) : component.label);
        const link = h("a", { href: paper.buildHref(component.id), "data-jump": component.id }, number, title);
        const entry = { link, parent: ancestors[depth - 1], node: h("li", { "data-depth": depth }, link) };
        ancestors = [...ancestors.slice(0, depth), entry];
        this.#entries.push(entry);
      }
      this.#entryByComponentId.set(component.id, ancestors.at(-1));
    }
    const titleItem = h(
      "li",
      { "data-depth": 0 },
      h("a", { href: paper.buildHref(null), "data-jump": "" }, "Title and abstract"),
    );
    this.list = typesetMath(
      h(
        "ol.outline-list",
        null,
        titleItem,
        this.#entries.map((entry) => entry.node),
      ),
    );
    this.titleEntry = { link: titleItem.firstChild };
    this.node = h("nav.outline", { "aria-label": "Outline" }, h("p.eyebrow", null, "Contents"), this.list);
    this.syncToComponent(null);
  }

  /** Highlights the section that contains the component `id`, and scrolls the outline to it. */
  syncToComponent(id) {
    const entry = this.#entryByComponentId.get(id) ?? this.titleEntry;
    if (entry === this.#currentEntry) return;
    this.#currentEntry?.link.removeAttribute("aria-current");
    this.#currentEntry = entry;
    entry.link.setAttribute("aria-current", "location");
    if (this.#entries.length > MAX_EXPANDED_ENTRIES) {
      const expandedEntries = new Set([undefined, entry, entry.parent, entry.parent?.parent]);
      for (const { node, parent } of this.#entries) node.classList.toggle("folded", !expandedEntries.has(parent));
    }
    const visibleOffset = entry.link.offsetTop - this.node.scrollTop;
    if (visibleOffset < 48 || visibleOffset > this.node.clientHeight - 96)
      this.node.scrollTop += visibleOffset - this.node.clientHeight / 3;
  }

  /** Opens the outline in a drawer, for viewports that are too narrow to show it beside the text. */
  openAsDrawer() {
    const dialog = openDialog("drawer", "Contents", this.list.cloneNode(true));
    dialog.querySelector("[aria-current]").focus();
  }
}
