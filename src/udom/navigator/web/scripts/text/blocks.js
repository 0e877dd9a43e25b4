// Renders each type of component as an element.

import { h, renderExternalLink } from "../dom.js";
import { renderFigure } from "./figures.js";
import { createFormulaPlaceholder } from "./math.js";
import { renderOverflowContainer } from "./overflow.js";
import { renderInternalLink, renderRichText, renderTextWithMath } from "./rich-text.js";
import { renderCaption, renderTable } from "./tables.js";

const BULLET = /^[•◦▪▸▶∙·‣⁃–—*∗●○■□-]$/;
const MAX_HANGING_MARKER_CHARS = 5; // a longer marker is a term, and is set run-in

const RENDERERS = {
  heading(component, paper) {
    const numberText = component.label ?? component.number;
    const number = numberText && [h("span.number", null, renderTextWithMath(numberText)), " "];
    return h(
      `h${paper.getHeadingLevel(component)}.heading`,
      { "data-level": Math.min(component.level, 4) },
      number,
      renderRichText(component, paper),
    );
  },
  equation(component, paper) {
    const numberText = component.label ?? (component.number && `(${component.number})`);
    const number =
      numberText &&
      h("span.equation-number", null, renderInternalLink(paper, [component.id], renderTextWithMath(numberText)));
    return h(
      "div.equation",
      null,
      renderOverflowContainer(
        "Formula",
        createFormulaPlaceholder(component.latex, { display: true, guessed: component.guessed }),
      ),
      number,
    );
  },
  theorem(component, paper) {
    const title = component.title?.text && [" (", renderRichText(component.title, paper), ")"];
    const label = h("strong", null, renderTextWithMath(component.label ?? "Theorem"));
    return h("p", null, h("span.lead", null, label, title || null, "."), " ", renderRichText(component, paper));
  },
  proof(component, paper) {
    const title = component.title?.text ? renderRichText(component.title, paper) : (component.label ?? "Proof");
    const punctuation = /[.:]\s*$/.test(component.title?.text ?? component.label ?? "") ? "" : ".";
    return h("p", null, h("em.lead", null, title, punctuation), " ", renderRichText(component, paper));
  },
  list: (component, paper) =>
    h(
      "ul.items",
      null,
      component.items.map((item) => renderListItem(item, paper)),
    ),
  algorithm(component, paper) {
    const renderStep = (step) =>
      h(
        "li",
        null,
        h("span.marker", null, step.number),
        h("span", { style: { "--depth": step.depth } }, renderRichText(step, paper)),
      );
    return h("figure.algorithm", null, renderCaption(component, paper), h("ol", null, component.steps.map(renderStep)));
  },
  code: (component, paper) =>
    h("figure.listing", null, renderCaption(component, paper), h("pre", null, h("code", null, component.code))),
  footnote: (component, paper) =>
    h(
      "p.footnote",
      null,
      h("span.marker", null, renderTextWithMath(component.number ?? "")),
      h("span", null, renderRichText(component, paper)),
    ),
  reference(component, paper) {
    const label = component.label ?? (component.number && `[${component.number}]`);
    const links = [
      component.arxiv_id && renderExternalLink(`https://arxiv.org/abs/${component.arxiv_id}`, "arXiv"),
      component.doi &&
        renderExternalLink(`https://doi.org/${encodeURI(component.doi).replace(/[#?]/g, encodeURIComponent)}`, "DOI"),
    ].filter(Boolean);
    const entry = h(
      "span",
      null,
      renderRichText(component, paper),
      links.map((link) => [" ", h("span.outward", null, link)]),
    );
    return h(
      label ? "p.reference.labelled" : "p.reference",
      null,
      label && h("span.marker", null, renderTextWithMath(label)),
      entry,
    );
  },
  table: renderTable,
  figure: renderFigure,
};

export function renderComponent(component, paper) {
  return RENDERERS[component.type]?.(component, paper) ?? h("p", null, renderRichText(component, paper));
}

function renderListItem(item, paper) {
  const marker = item.marker ?? "";
  const isHanging = marker.replace(/\$[^$]*\$/g, "x").length <= MAX_HANGING_MARKER_CHARS;
  const markerElement = h(
    "span.marker",
    { "aria-hidden": BULLET.test(marker) && "true" },
    isHanging && renderTextWithMath(marker),
  );
  const body = h(
    "span",
    null,
    !isHanging && [h("strong", null, renderTextWithMath(marker)), " "],
    renderRichText(item, paper),
  );
  return h("li", { style: { "--depth": item.depth } }, markerElement, body);
}
