// The panel that adds papers, by id or by upload.

import { renderBatchProgress } from "../batches/progress.js";
import { dataSource } from "../data/source.js";
import { h, setChildren } from "../dom.js";
import { formatNumber, sum } from "../format.js";
import { renderIcon } from "../icons.js";
import { renderError } from "../widgets.js";

const BYTES_PER_MEGABYTE = 2 ** 20;
const runningBatchIds = new Set(); // started from this page; kept across navigation to other views

/** Creates the panel, and returns `{ node, toggleVisibility, isBusy }`. Calls `onAdded` when a batch ends. */
export function createAddPanel(session, corpora, onAdded, signal) {
  const idsInput = h("input", {
    "aria-label": "Ids of papers",
    placeholder: "arXiv ids or links, DOIs, PMC ids",
    required: true,
  });
  const corpusInput = h("input", {
    "aria-label": "Corpus to add to",
    placeholder: "Corpus (optional)",
    list: "corpora",
  });
  const fileInput = h("input.unseen", { type: "file", multiple: true });
  const statusContainer = h("div");
  const batchList = h("div.stack");

  function trackBatch(report) {
    runningBatchIds.add(report.id);
    const onEnd = () => runningBatchIds.delete(report.id) && onAdded();
    batchList.prepend(renderBatchProgress(report, onEnd, signal));
  }

  async function startBatch(label, submit) {
    node.hidden = false;
    setChildren(statusContainer, h("p.muted", { role: "status" }, label));
    try {
      trackBatch(await submit(corpusInput.value.trim()));
      setChildren(statusContainer);
    } catch (error) {
      setChildren(statusContainer, renderError(error));
    }
  }

  const uploadFiles = (pendingFiles) =>
    startBatch("Sending the files…", async (corpusName) => {
      const files = await pendingFiles;
      if (!files.length) throw new Error("There is no file in what was dropped.");
      if (sum(files.map(([, file]) => file.size)) > session.upload_limit) {
        throw new Error(
          `The server takes ${formatNumber(Math.floor(session.upload_limit / BYTES_PER_MEGABYTE))} MB at a time. Send fewer files, or use udom ingest.`,
        );
      }
      return dataSource.uploadFiles(files, corpusName);
    });

  function onsubmit(event) {
    event.preventDefault();
    // A DOI may contain a comma or a semicolon, so they separate ids only before a space or another arXiv id.
    const papers = idsInput.value
      .split(/[,;]?\s+|[,;](?=\d{4}\.\d{4}|$)/)
      .filter((word) => word && !/^(arxiv|doi):?$/i.test(word));
    startBatch("Starting…", async (corpusName) => {
      const report = await dataSource.addPapers(papers, corpusName);
      idsInput.value = "";
      return report;
    });
  }

  const dropZone = h(
    "label.drop-zone",
    null,
    renderIcon("upload"),
    h(
      "span",
      null,
      "Drop a PDF, a saved page, LaTeX, a folder or a reference list here, or ",
      h("u", null, "choose files"),
    ),
    fileInput,
  );
  const node = h(
    "section.card.add",
    { "aria-label": "Add papers" },
    h("form.row", { onsubmit }, idsInput, corpusInput, h("button.button.primary", null, "Add")),
    h(
      "datalist",
      { id: "corpora" },
      corpora.map(({ name }) => h("option", { value: name })),
    ),
    dropZone,
    statusContainer,
    batchList,
  );
  fileInput.addEventListener("change", () => {
    uploadFiles([...fileInput.files].map((file) => [file.name, file]));
    fileInput.value = "";
  });
  registerDropHandlers(node, uploadFiles, signal);
  for (const id of runningBatchIds) dataSource.fetchReport(id).then(trackBatch, () => runningBatchIds.delete(id));

  function toggleVisibility() {
    node.hidden = !node.hidden;
    idsInput.focus();
  }
  return { node, toggleVisibility, isBusy: runningBatchIds.size > 0 };
}

/** Accepts dropped files anywhere on the page, since the browser would navigate to a file dropped outside `panel`. */
function registerDropHandlers(panel, uploadFiles, signal) {
  const addDragListener = (type, callback) => {
    const listener = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      panel.hidden = false;
      panel.classList.toggle("dragged-over", type === "dragover");
      callback?.(event.dataTransfer);
    };
    addEventListener(type, listener, { signal });
  };
  addDragListener("dragover");
  addDragListener("dragleave");
  addDragListener("drop", ({ items }) => {
    const fileLists = [...items]
      .filter(({ kind }) => kind === "file")
      .map((item) => {
        const entry = item.webkitGetAsEntry();
        return entry ? collectFiles(entry) : [[item.getAsFile().name, item.getAsFile()]];
      });
    uploadFiles(Promise.all(fileLists).then((lists) => lists.flat()));
  });
}

/** Returns `[path, file]` for a file `entry`, or for each file below a directory `entry` that is not hidden. */
async function collectFiles(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...callbacks) => entry.file(...callbacks))]];
  const reader = entry.createReader();
  const files = [];
  for (let entries; (entries = await new Promise((...callbacks) => reader.readEntries(...callbacks))).length;) {
    for (const child of entries) if (!child.name.startsWith(".")) files.push(...(await collectFiles(child)));
  }
  return files;
}
