// The inspector: a component's provenance, its conflicts between sources, and its JSON.

import { h, setChildren } from "../dom.js";
import { formatComponentName, formatPercent, formatSourceName, humanizeCode } from "../format.js";
import { typesetText } from "../text/rich-text.js";

const MAX_LISTED_BACKLINKS = 30;

export class Inspector {
  node = h("aside.inspector", { "aria-label": "Inspector", tabindex: 0 });
  #paper;

  constructor(paper) {
    this.#paper = paper;
  }

  onOpen() {}

  syncToComponent() {}

  selectComponent(component) {
    const paper = this.#paper;
    if (component) setChildren(this.node, renderComponentDetails(component, paper));
    else {
      const { components, ...document } = paper.document;
      const hint = h("p.muted", null, "Choose any part of the text, by a click or with J and K, to see its data.");
      setChildren(
        this.node,
        h("h2", null, "The document"),
        hint,
        h("h3.eyebrow", null, "JSON, without its components"),
        renderJsonTree(document),
      );
    }
    this.node.scrollTop = 0;
  }
}

function renderComponentDetails(component, paper) {
  const { id, source, confidence, hash, parent, position } = component;
  const renderLink = (targetId) =>
    h("a", { href: paper.buildHref(targetId, "inspect"), "data-jump": targetId }, h("code", null, targetId));
  const pages = [...new Set(position.boxes.map((box) => box.page))];
  const backlinks = paper.document.components.filter(({ spans }) => spans.some((span) => span.targets.includes(id)));
  const properties = [
    ["Source", h("span.key", { "data-source": source }, formatSourceName(source))],
    ["Confidence", formatPercent(confidence)],
    [
      "Printed",
      pages.length ? h("a", { href: paper.buildHref(id, "proof") }, `on page ${pages.join(", ")}`) : "on no known page",
    ],
    parent && ["Within", renderLink(parent)],
    backlinks.length > 0 && [
      "Mentioned in",
      h(
        "span.row",
        null,
        backlinks.slice(0, MAX_LISTED_BACKLINKS).map((backlink) => renderLink(backlink.id)),
      ),
    ],
    ["Hash", h("code.hash", null, hash)],
  ];
  const findings = collectFindings(id, paper.document);
  return [
    h("h2", null, typesetText(formatComponentName(component)), " ", h("code.muted", null, id)),
    h(
      "dl.facts",
      null,
      properties.filter(Boolean).map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
    ),
    h("h3.eyebrow", null, "Conflicts and findings"),
    findings.length
      ? h(
          "ul.remarks",
          null,
          findings.map(([kind, text]) => h("li", null, h("span.pill", null, humanizeCode(kind)), " ", text)),
        )
      : h("p.muted", null, "None."),
    h("h3.eyebrow", null, "JSON"),
    renderJsonTree({ id, type: component.type, ...component }),
  ];
}

/** Returns `[kind, message]` for each diagnostic and each quality fault of a component. */
function collectFindings(componentId, { diagnostics, quality }) {
  const faults = Object.entries(quality.dimensions).flatMap(([name, dimension]) =>
    dimension.faults.filter((fault) => fault.component === componentId).map((fault) => [name, fault.reason]),
  );
  return [
    ...diagnostics
      .filter((diagnostic) => diagnostic.component === componentId)
      .map((diagnostic) => [diagnostic.code, diagnostic.message]),
    ...faults,
  ];
}

function renderJsonTree(data) {
  const viewer = h("json-viewer", { "aria-label": "JSON" });
  viewer.data = data;
  // The element sets its role to "node", which is not an ARIA role, and its items need a parent with role "tree".
  viewer.updateComplete.then(() => viewer.setAttribute("role", "tree"));
  return viewer;
}
