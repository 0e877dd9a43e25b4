// The progress of a running batch, and then the outcomes of its papers.

import { dataSource } from "../data/source.js";
import { h, setChildren } from "../dom.js";
import { formatCount, formatNumber, formatPaperName } from "../format.js";
import { renderButton, renderError, renderGradeBadge, showToast } from "../widgets.js";
import { formatStatusCounts, renderBatchLink, renderCauseList, renderPaperLink, renderStatusBadge } from "./shared.js";

const POLL_INTERVAL_MS = 600;
const MAX_LISTED_OUTCOMES = 6;

/** Renders a progress bar that polls the batch until it ends or `signal` aborts. Calls `onEnd` when it ends. */
export function renderBatchProgress(initialReport, onEnd, signal) {
  const progressBar = h("progress", { "aria-label": "Progress" });
  const statusText = h("span", { role: "status" });
  const stopButton = renderButton(
    "Stop",
    () => dataSource.stopBatch(initialReport.id).catch((error) => showToast(error.message)),
    "small",
  );
  const node = h("div.progress", null, h("div.row", null, statusText, stopButton), progressBar);

  async function pollUntilFinished() {
    let report = initialReport;
    while (report.status === "running") {
      if (report.total > 1) Object.assign(progressBar, { max: report.total, value: report.done });
      setChildren(
        statusText,
        report.total
          ? `Converting: ${formatNumber(report.done)} of ${formatCount(report.total, "paper")} done`
          : "Converting…",
      );
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
      if (signal.aborted) return;
      report = await dataSource.fetchReport(initialReport.id);
    }
    const { items } = await dataSource.listBatchItems(initialReport.id, {});
    const summary = [report.stopped_by && `Stopped: ${report.stopped_by}`, formatStatusCounts(report)]
      .filter(Boolean)
      .join(". ");
    setChildren(
      node,
      h("div.row", null, h("span", { role: "status" }, summary || "No papers"), renderBatchLink(report.id, "Report")),
      h("ul.outcomes", null, items.slice(0, MAX_LISTED_OUTCOMES).map(renderOutcome)),
    );
    await onEnd(report);
  }

  pollUntilFinished().catch((error) => setChildren(node, renderError(error)));
  return node;
}

function renderOutcome({ input, paper, version, title, grade, fate: status, causes }) {
  const isStored = paper && !["failed", "rejected"].includes(status);
  const name = isStored ? renderPaperLink(formatPaperName(paper, version), title, "read") : input;
  return h(
    "li",
    null,
    isStored && grade ? renderGradeBadge(grade) : renderStatusBadge(status),
    h("div", null, name, renderCauseList(causes)),
  );
}
