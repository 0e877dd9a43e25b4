// The dashboard of one batch.

import { dataSource } from "../data/source.js";
import { h, setChildren } from "../dom.js";
import {
  DIMENSION_LABELS,
  THRESHOLDS,
  formatCount,
  formatDateTime,
  formatNumber,
  formatPaperName,
  formatPercent,
  formatScore,
  humanizeCode,
  sum,
} from "../format.js";
import { buildHref } from "../routes.js";
import {
  renderCard,
  renderError,
  renderGradeBadge,
  renderPageHeader,
  renderPagedList,
  renderSelect,
  renderStatTiles,
} from "../widgets.js";
import { renderCountBars, renderHistogram, renderScoreBars } from "./charts.js";
import { renderTrendCard } from "./list.js";
import { renderBatchProgress } from "./progress.js";
import {
  countPapers,
  formatStatusCounts,
  getStatusCounts,
  renderCauseList,
  renderPaperLink,
  renderStatusBadge,
} from "./shared.js";

const MAX_CHARTED_CAUSES = 8;

export async function createBatchView({ params }, signal) {
  const node = h("div.page");
  const id = params.get("id") || "last";
  async function renderDashboard() {
    const [report, batches, items] = await Promise.all([
      dataSource.fetchReport(id),
      dataSource.listBatches(),
      dataSource.listBatchItems(id, {}),
    ]);
    const details = [
      formatDateTime(report.started),
      report.corpus && `corpus ${report.corpus}`,
      report.stopped_by && `stopped: ${report.stopped_by}`,
    ];
    setChildren(
      node,
      renderPageHeader(
        h("code", null, report.id),
        details.filter(Boolean).join("  ·  "),
        renderStatusBadge(report.status),
      ),
      report.status === "running" &&
        dataSource.isServer &&
        h("div.card", null, renderBatchProgress(report, renderDashboard, signal)),
      renderSummary(report),
      report.overall && renderCharts(report, batches.items),
      renderPaperList(report, items),
    );
  }
  await renderDashboard();
  return { title: id, node };
}

function renderSummary(report) {
  const { grades, overall, coverage, seconds_a_paper: seconds } = report;
  const gradedCount = sum(Object.values(grades));
  return renderStatTiles(
    ["Papers", formatNumber(countPapers(report)), formatStatusCounts(report)],
    [
      "Grade A",
      formatPercent((grades.A ?? 0) / gradedCount),
      `${formatNumber(grades.A ?? 0)} of ${formatCount(gradedCount, "graded paper")}`,
    ],
    ["Mean score", formatScore(overall?.mean), overall && `lowest ${formatScore(overall.min)}`],
    ["Mean coverage", formatPercent(coverage?.mean), coverage && `lowest ${formatPercent(coverage.min)}`],
    seconds && ["Seconds a paper", seconds.median.toFixed(1), `median; longest ${seconds.max.toFixed(1)}`],
  );
}

function renderCharts(report, batches) {
  const dimensions = Object.entries(THRESHOLDS).map(([name, threshold]) => {
    const { mean, min } = report.dimensions[name] ?? {};
    return { name, threshold, score: mean, lowest: min };
  });
  const grades = Object.entries(report.grades).map(([grade, count]) => [
    `Grade ${grade}`,
    count,
    { "data-grade": grade },
  ]);
  const causes = Object.entries(report.below_a).map(([cause, count]) => [
    h("a", { href: buildHref("review", { cause }) }, humanizeCode(cause)),
    count,
  ]);
  return h(
    "div.two",
    null,
    renderCard(
      "The nine dimensions",
      "The bar is the mean, the tick the threshold, and the dot the lowest paper.",
      renderScoreBars(dimensions),
    ),
    renderCard("Grades and scores", null, renderCountBars(grades), renderHistogram(report.overall.histogram)),
    renderTrendCard(batches, report.id),
    renderCard(
      "Why papers need review",
      null,
      causes.length ? renderCountBars(causes.slice(0, MAX_CHARTED_CAUSES)) : h("p.muted", null, "None does."),
    ),
  );
}

function renderPaperList(report, firstPage) {
  const list = h("div");
  const options = getStatusCounts(report).map(([status, count]) => [
    status,
    `${humanizeCode(status)} (${formatNumber(count)})`,
  ]);
  const statusSelect = renderSelect("Outcome", "fate", [["", "All outcomes"], ...options]);
  const fetchPage = (offset) => dataSource.listBatchItems(report.id, { fate: statusSelect.value, offset });
  const renderPage = (page) =>
    setChildren(list, renderPagedList("ol.entries.compact", page, fetchPage, renderPaperEntry));
  statusSelect.addEventListener("change", () =>
    fetchPage(0).then(renderPage, (error) => setChildren(list, renderError(error))),
  );
  renderPage(firstPage);
  return h(
    "section.card",
    null,
    h("div.card-head", null, h("h2", null, "Papers, worst first"), options.length > 1 && statusSelect),
    list,
  );
}

function renderPaperEntry({
  input,
  fate: status,
  paper,
  version,
  title,
  grade,
  overall,
  coverage,
  causes,
  dimensions,
}) {
  const name = paper && formatPaperName(paper, version);
  const isStored = name && !["failed", "rejected"].includes(status);
  const details = [
    isStored && name,
    isStored && status,
    Number.isFinite(coverage) && `coverage ${formatPercent(coverage)}`,
  ].filter(Boolean);
  const belowThreshold = Object.entries(dimensions).filter(([dimension, value]) => value < THRESHOLDS[dimension]);
  const dimensionBadges = belowThreshold.map(([dimension, value]) => [
    " ",
    h(
      "span.pill",
      { "data-under": true, title: "Under its threshold" },
      `${DIMENSION_LABELS[dimension]} ${formatScore(value)}`,
    ),
  ]);
  return h(
    "li.entry",
    null,
    h(
      "div",
      null,
      h("h3", null, isStored ? renderPaperLink(name, title, "quality") : input),
      h("p.entry-facts", null, details.join("  ·  "), dimensionBadges),
      renderCauseList(causes),
    ),
    isStored && grade
      ? h("span.entry-grade", null, formatScore(overall), renderGradeBadge(grade))
      : renderStatusBadge(status),
  );
}
