// The Quality view: a paper's grade and the reasons for it. Each finding links to its component.

import { renderScoreBars } from "../batches/charts.js";
import { h } from "../dom.js";
import {
  DIMENSION_LABELS,
  formatCount,
  formatNumber,
  formatPercent,
  formatScore,
  formatSourceName,
  humanizeCode,
  sum,
} from "../format.js";
import { typesetText } from "../text/rich-text.js";
import { renderCard, renderDataTable, renderGradeBadge, renderPageHeader, renderStatTiles } from "../widgets.js";
import { loadPaper, registerTabShortcuts, renderPaperHeader } from "./shared.js";

const GRADE_DESCRIPTIONS = {
  A: "No evidence of loss",
  B: "Check it before you quote it",
  C: "Much is missing or wrong",
};
const MAX_STORED_FAULTS = 25; // a document stores at most this many for one dimension
const MAX_EXPANDED_FAULTS = 2; // a longer group starts collapsed, unless it is the first
const MAX_EXPANDED_DIAGNOSTICS = 11;
const SEVERITIES = ["error", "warning", "info"];

export async function createQualityView({ params }, signal) {
  const paper = await loadPaper(params.get("paper"));
  const { quality, components } = paper.document;
  registerTabShortcuts(signal);
  const dimensions = Object.entries(quality.dimensions).map(([name, dimension]) => ({ name, ...dimension }));
  const node = h(
    "div.page",
    null,
    renderPageHeader(
      typesetText(paper.title),
      "How far a program can trust this document. The grade does not judge the paper.",
    ),
    renderStatTiles(
      ["Grade", renderGradeBadge(quality.grade), GRADE_DESCRIPTIONS[quality.grade]],
      ["Overall score", formatScore(quality.overall), "An A needs 0.85, and no loss"],
      [
        "Coverage",
        formatPercent(quality.coverage),
        quality.coverage === null ? "No sound PDF to check against" : "of the PDF's prose is here",
      ],
      [
        "Components",
        formatNumber(components.length),
        `${formatNumber(sum(components.map((component) => component.position.boxes.length > 0)))} placed on a page`,
      ],
    ),
    quality.losses.length > 0 &&
      h(
        "section.card.warning",
        null,
        h("h2", null, "What rules out an A"),
        h(
          "ul",
          null,
          quality.losses.map((loss) => h("li", null, humanizeCode(loss))),
        ),
      ),
    h(
      "div.two",
      null,
      renderCard("The nine dimensions", "The tick is each one's threshold.", renderScoreBars(dimensions)),
      renderCard("Findings", "What lowered the scores.", renderFindings(dimensions, paper)),
    ),
    renderCard("Sources", null, renderSourceTable(paper.document.source_stats)),
    renderCard(
      "Diagnostics",
      "What went wrong, or was decided, in reading and fusing the sources.",
      renderDiagnostics(paper),
    ),
  );
  return { title: `Quality of ${paper.name}`, node, renderHeader: () => renderPaperHeader(paper, "quality") };
}

/** Renders a link to the component `id`, or else to the first component on `page`. */
function renderLocationLink(paper, id, page) {
  const isOnPage = (component) => component.position.boxes.some((box) => box.page === page);
  const target = paper.componentsById.get(id) ?? paper.document.components.find(isOnPage);
  if (!target) return h("span.muted", null, page ? `page ${page}` : "whole paper");
  const view = target.position.boxes.length ? "proof" : "inspect";
  return h("a", { href: paper.buildHref(target.id, view) }, target.id === id ? h("code", null, id) : `page ${page}`);
}

function renderFindingGroup(title, count, isExpanded, entries) {
  const list = h(
    "ul.findings",
    null,
    entries.map(([locationLink, text]) => h("li", null, locationLink, h("span", null, text))),
  );
  return h("details.group", { open: isExpanded }, h("summary", null, title, h("span.count", null, count)), list);
}

function renderFindings(dimensions, paper) {
  const dimensionsWithFaults = dimensions.filter(({ faults }) => faults.length).sort((a, b) => a.score - b.score);
  if (!dimensionsWithFaults.length) return h("p.muted", null, "None: every check passed.");
  const toEntry = (fault) => [renderLocationLink(paper, fault.component), fault.reason];
  const formatFaultCount = ({ length }) => (length < MAX_STORED_FAULTS ? length : `the worst ${length}`);
  return dimensionsWithFaults.map(({ name, faults }, index) =>
    renderFindingGroup(
      DIMENSION_LABELS[name],
      formatFaultCount(faults),
      index === 0 || faults.length <= MAX_EXPANDED_FAULTS,
      faults.map(toEntry),
    ),
  );
}

function renderSourceTable(statsBySource) {
  const rows = Object.entries(statsBySource).map(([source, stats]) => [
    h("span.key", { "data-source": source }, formatSourceName(source)),
    h("span.pill", { "data-state": stats.status }, humanizeCode(stats.status)),
    [stats.engine ?? "–", stats.pages && h("span.muted", null, `, ${formatCount(stats.pages, "page")}`)],
    formatNumber(stats.components_read),
    formatNumber(stats.components_used),
  ]);
  return renderDataTable("Sources", ["Source", "Status", "Read by", "#Components read", "#Kept"], rows);
}

function renderDiagnostics(paper) {
  const sorted = paper.document.diagnostics.toSorted(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
  if (!sorted.length) return h("p.muted", null, "None.");
  const toEntry = (diagnostic) => [
    renderLocationLink(paper, diagnostic.component, diagnostic.page),
    diagnostic.message + (diagnostic.count > 1 ? ` (${diagnostic.count} times)` : ""),
  ];
  return [...Map.groupBy(sorted, (diagnostic) => diagnostic.code)].map(([code, group]) => {
    const { severity } = group[0];
    const title = [
      humanizeCode(code),
      severity !== "info" && h("span.pill", { "data-state": severity }, humanizeCode(severity)),
    ];
    return renderFindingGroup(
      title,
      group.length,
      severity !== "info" && group.length <= MAX_EXPANDED_DIAGNOSTICS,
      group.map(toEntry),
    );
  });
}
