// The review queue: accept, reject or rerun one paper, or all papers with the same cause.

import { dataSource } from "../data/source.js";
import { h, setChildren } from "../dom.js";
import { formatCount, formatDateTime, formatNumber, formatPaperName, humanizeCode } from "../format.js";
import { buildHref } from "../routes.js";
import {
  openDialog,
  renderButton,
  renderCommand,
  renderError,
  renderNotice,
  renderPageHeader,
  renderPagedList,
  showToast,
} from "../widgets.js";
import { renderBatchProgress } from "./progress.js";
import { renderCauseList, renderPaperLink } from "./shared.js";

const STATUSES = ["open", "accepted", "rejected"];
const ACTION_DESCRIPTIONS = {
  accept: "Accepted papers stay as they are, and leave the queue.",
  reject: "Rejected papers are removed from the store, and later batches skip them unless forced.",
};

export async function createReviewView({ params }, signal) {
  const status = params.get("status") || "open";
  if (!STATUSES.includes(status))
    throw new Error(`The status “${status}” is unknown; the statuses are ${STATUSES.join(", ")}.`);
  if (!dataSource.isServer && status !== "open") throw new Error(`Only udom serve can list ${status} papers.`);
  const cause = params.get("cause") || null;
  const canDecide = !(await dataSource.fetchSession()).read_only && status === "open";
  const [queue, reruns] = [h("div"), h("div.card.stack.reruns")];

  /**
   * Renders the buttons for `selection`, which is `{ papers }` or `{ cause }`. `etag` identifies its displayed state.
   */
  function renderActions(selection, etag, label) {
    async function rerunPapers() {
      try {
        reruns.prepend(
          renderBatchProgress(await dataSource.submitReviewAction("rerun", selection), renderQueue, signal),
        );
        reruns.scrollIntoView({ block: "nearest" });
      } catch (error) {
        showToast(error.message);
      }
    }
    const createConfirmHandler = (action) => () =>
      openConfirmationDialog(action, { ...selection, if_match: etag }, label, renderQueue);
    const buttons = [
      renderButton("Accept", createConfirmHandler("accept"), "small"),
      renderButton("Rerun", rerunPapers, "small"),
      renderButton("Reject", createConfirmHandler("reject"), "small danger"),
    ];
    return canDecide && h("div.row.actions", { role: "group", "aria-label": label }, buttons);
  }

  function renderReviewEntry(review) {
    const name = formatPaperName(review.paper, review.version);
    const title = review.status === "rejected" ? name : renderPaperLink(name, review.title, "quality");
    const details = [review.title && name, review.updated_at && formatDateTime(review.updated_at), review.note]
      .filter(Boolean)
      .join("  ·  ");
    return h(
      "li.entry.review",
      null,
      h("div", null, h("h2", null, title), h("p.entry-facts", null, details), renderCauseList(review.causes)),
      renderActions({ papers: [name] }, review.etag, name),
    );
  }

  async function renderQueue() {
    const fetchPage = (offset) => dataSource.listReviews({ status, cause, offset });
    const [causes, firstPage] = await Promise.all([dataSource.listReviewCauses(status), fetchPage(0)]);
    const renderCauseFilter = (name, ...content) =>
      h("a", { href: buildHref("review", { status, cause: name }), "aria-current": name === cause && "true" }, content);
    const selectedCause = causes.find((item) => item.cause === cause);
    const selectionLabel = selectedCause && `${formatCount(selectedCause.papers, "paper")} with this cause`;
    if (cause && !selectedCause) causes.push({ cause, papers: 0 });
    const emptyTitle = cause
      ? `No ${status} review has the cause “${cause}”`
      : status === "open"
        ? "Nothing to review"
        : `No ${status} papers`;
    setChildren(
      queue,
      causes.length > 0 &&
        h(
          "nav.chips",
          { "aria-label": "Causes" },
          renderCauseFilter(null, "All"),
          causes.map((item) =>
            renderCauseFilter(item.cause, humanizeCode(item.cause), h("span.count", null, formatNumber(item.papers))),
          ),
        ),
      selectedCause?.papers > 1 &&
        canDecide &&
        h(
          "div.card.card-head",
          null,
          h("strong", null, `All ${selectionLabel}`),
          renderActions({ cause }, selectedCause.etag, selectionLabel),
        ),
      firstPage.items.length
        ? renderPagedList("ol.entries", firstPage, fetchPage, renderReviewEntry)
        : renderNotice(emptyTitle, h("p", null, "Papers that are stored below an A wait here for a decision.")),
    );
  }

  await renderQueue();
  const renderTab = (name) =>
    h(
      "a",
      { href: buildHref("review", { status: name }), "aria-current": name === status && "page" },
      humanizeCode(name),
    );
  const tabs = dataSource.isServer && h("nav.tabs.segmented", { "aria-label": "Status" }, STATUSES.map(renderTab));
  const readOnlyHint = !dataSource.isServer && [
    h("p.muted", null, "This is the queue as the batch left it. To accept, reject or rerun, start the server:"),
    renderCommand("udom serve"),
  ];
  return {
    title: "Review",
    node: h("div.page.narrow", null, renderPageHeader("Review", null, tabs), readOnlyHint, reruns, queue),
  };
}

function openConfirmationDialog(action, selection, label, onDone) {
  const noteInput = h("input", { autofocus: true, maxlength: 10000 });
  const errorContainer = h("div");
  const submitButton = h("button.button", { class: action === "reject" ? "danger" : "primary" }, humanizeCode(action));
  async function onsubmit(event) {
    event.preventDefault();
    submitButton.disabled = true;
    try {
      const { reviews } = await dataSource.submitReviewAction(action, { ...selection, note: noteInput.value });
      await onDone();
      dialog.close();
      showToast(`${formatCount(reviews.length, "paper")} ${action}ed`);
    } catch (error) {
      if (error.code === "conflict") {
        form.replaceWith(renderError(error), h("p", null, "The queue is reloaded, so that you can decide again."));
        await onDone();
      } else {
        setChildren(errorContainer, renderError(error));
        submitButton.disabled = false;
      }
    }
  }
  const form = h(
    "form.stack",
    { onsubmit },
    h("label.field", null, "Note for the audit trail (optional)", noteInput),
    errorContainer,
    submitButton,
  );
  const dialog = openDialog(
    "small",
    `${humanizeCode(action)} ${label}?`,
    h("p", null, ACTION_DESCRIPTIONS[action]),
    form,
  );
}
