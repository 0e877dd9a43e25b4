// The list of batches.

import { dataSource } from "../data/source.js";
import { h } from "../dom.js";
import { formatDateTime, formatScore } from "../format.js";
import { renderCard, renderCommand, renderNotice, renderPageHeader, renderPagedList } from "../widgets.js";
import { renderTrendChart } from "./charts.js";
import { formatStatusCounts, renderBatchLink, renderGradeBar, renderStatusBadge } from "./shared.js";

export const renderTrendCard = (batches, currentId) =>
  renderCard(
    "Trend over batches",
    "Each batch's mean score, and below it the shares of A, B and C.",
    renderTrendChart(batches, currentId),
  );

export async function createBatchListView() {
  const fetchPage = (offset) => dataSource.listBatches({ offset });
  const firstPage = await fetchPage(0);
  const body = firstPage.items.length
    ? [
        firstPage.items.length > 1 && renderTrendCard(firstPage.items),
        renderPagedList("ol.entries", firstPage, fetchPage, renderBatchEntry),
      ]
    : renderNotice(
        "No batches yet",
        h("p", null, "Each time that papers are added is a batch, with a report."),
        renderCommand("udom ingest papers/"),
      );
  return { title: "Batches", node: h("div.page.narrow", null, renderPageHeader("Batches"), body) };
}

function renderBatchEntry(batch) {
  const details = [formatDateTime(batch.started), batch.corpus, formatStatusCounts(batch)]
    .filter(Boolean)
    .join("  ·  ");
  return h(
    "li.entry",
    null,
    h(
      "div",
      null,
      h(
        "h2",
        null,
        renderBatchLink(batch.id, h("code", null, batch.id)),
        " ",
        batch.status !== "finished" && renderStatusBadge(batch.status),
      ),
      h("p.entry-facts", null, details),
    ),
    h("span.entry-grade", null, formatScore(batch.overall?.mean), renderGradeBar(batch.grades)),
  );
}
