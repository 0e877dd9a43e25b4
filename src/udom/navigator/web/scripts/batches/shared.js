// Helpers that the batch views share.

import { dataSource } from "../data/source.js";
import { h } from "../dom.js";
import { formatNumber, humanizeCode, sum } from "../format.js";
import { buildHref } from "../routes.js";
import { typesetText } from "../text/rich-text.js";

/** Returns the number of papers in `batch`, without the skipped inputs. */
export const countPapers = (batch) => sum(Object.values(batch.papers)) - (batch.papers.skipped ?? 0);
/** Returns `[status, count]` for each ingest status that occurs in `batch`. */
export const getStatusCounts = (batch) => Object.entries(batch.papers).filter(([, count]) => count);
export const formatStatusCounts = (batch) =>
  getStatusCounts(batch)
    .map(([status, count]) => `${formatNumber(count)}\u00a0${status}`)
    .join(", ");
export const renderStatusBadge = (status) => h("span.pill", { "data-state": status }, humanizeCode(status));

/** Renders a link to the batch `id`. On disk, another batch is the viewer in a sibling directory. */
export function renderBatchLink(id, ...content) {
  const isInThisViewer = dataSource.isServer || id === dataSource.localBatchId;
  return h(
    "a",
    { href: isInThisViewer ? buildHref("batch", { id }) : `../${encodeURIComponent(id)}/viewer.html` },
    content,
  );
}

/** Renders a paper's title, as a link to `view` if the data source has the paper. */
export function renderPaperLink(name, title, view) {
  const text = typesetText(title ?? name);
  return dataSource.hasPaper(name) ? h("a", { href: buildHref(view, { paper: name }) }, text) : text;
}

export function renderGradeBar(grades) {
  const gradeCounts = Object.entries(grades).filter(([, count]) => count);
  const label = gradeCounts.map(([grade, count]) => `${formatNumber(count)} ${grade}`).join(", ") || "No grades";
  const renderSegment = ([grade, count]) => h("span", { "data-grade": grade, style: { "flex-grow": count } });
  return h("span.grade-bar", { role: "img", "aria-label": label, title: label }, gradeCounts.map(renderSegment));
}

export function renderCauseList(causes) {
  const renderCause = ([name, detail]) => h("li", null, h("span.pill", null, humanizeCode(name)), " ", detail);
  return Object.keys(causes).length > 0 && h("ul.remarks", null, Object.entries(causes).map(renderCause));
}
