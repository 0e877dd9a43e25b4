// What the views of a paper share: loading it, the header, and the keyboard shortcuts of the tabs.

import { dataSource } from "../data/source.js";
import { h, isShortcutEvent } from "../dom.js";
import { buildHref } from "../routes.js";
import { typesetText } from "../text/rich-text.js";
import { renderGradeBadge, renderRetractedBadge } from "../widgets.js";

const TAB_LABELS = { read: "Read", proof: "Proof", inspect: "Inspect", quality: "Quality" };

/** Fetches the paper `name`, and adds the lookups that its views need. */
export async function loadPaper(name) {
  if (!name) throw new Error("The address names no paper.");
  const paper = await dataSource.fetchPaper(name);
  const { components, title, id } = paper.document;
  const headingLevels = computeHeadingLevels(components);
  return {
    ...paper,
    title: title ?? id,
    components: moveFootnotesAfterAbstract(components),
    componentsById: new Map(components.map((component) => [component.id, component])),
    getHeadingLevel: (heading) => headingLevels.get(heading),
    buildHref: (componentId, view = "read") => buildHref(view, { paper: paper.name, at: componentId }),
  };
}

/** Returns `components` with the title's footnotes after the abstract, as in the PDF. */
function moveFootnotesAfterAbstract(components) {
  const bodyStart = components.findIndex((component) => component.type === "heading");
  const frontMatter = components.slice(0, bodyStart < 0 ? undefined : bodyStart);
  const abstractEnd = frontMatter.findLastIndex((component) => component.type === "abstract") + 1;
  const reordered = frontMatter.slice(0, abstractEnd).sort((a, b) => (a.type === "footnote") - (b.type === "footnote"));
  return [...reordered, ...components.slice(abstractEnd)];
}

/** Maps each heading to an HTML heading level from 2 to 6, without gaps even if the paper skips levels. */
function computeHeadingLevels(components) {
  const levels = new Map();
  let ancestorLevels = [];
  for (const heading of components.filter((component) => component.type === "heading")) {
    ancestorLevels = [...ancestorLevels.filter((level) => level < heading.level), heading.level];
    levels.set(heading, Math.min(ancestorLevels.length + 1, 6));
  }
  return levels;
}

export function renderPaperHeader(paper, view) {
  const renderTab = ([name, label]) =>
    h(
      "a",
      {
        href: paper.buildHref(null, name),
        "data-view": name,
        "aria-current": name === view && "page",
        "aria-keyshortcuts": label[0],
      },
      label,
      name === "quality" && renderGradeBadge(paper.document.quality.grade),
    );
  return [
    h("span.header-title", null, renderRetractedBadge(paper.document), typesetText(paper.title)),
    h("nav.tabs.segmented", { "aria-label": "Views of the paper" }, Object.entries(TAB_LABELS).map(renderTab)),
  ];
}

export function registerTabShortcuts(signal) {
  const onKeyDown = (event) => {
    const view = Object.keys(TAB_LABELS).find((name) => name[0] === event.key.toLowerCase());
    if (view && isShortcutEvent(event)) document.querySelector(`[data-view=${view}]`)?.click();
  };
  addEventListener("keydown", onKeyDown, { signal });
}
