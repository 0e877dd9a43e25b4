// The library view: the list of papers, or the passages that match a search.

import { dataSource } from "../data/source.js";
import { debounce, h, isShortcutEvent, setChildren } from "../dom.js";
import { renderIcon } from "../icons.js";
import { navigateTo, replaceRoute } from "../routes.js";
import {
  renderButton,
  renderCommand,
  renderError,
  renderNotice,
  renderPageHeader,
  renderPagedList,
} from "../widgets.js";
import { createAddPanel } from "./add-panel.js";
import { renderPaperEntry, renderSearchHit } from "./entries.js";
import { FILTER_NAMES, buildCorpusSelect, buildSearchForm, checkFilters } from "./filters.js";

const SEARCH_DEBOUNCE_MS = 220;

export async function createLibraryView({ params }, signal) {
  const unknownName = [...params.keys()].find((name) => name !== "search" && !FILTER_NAMES.includes(name));
  if (unknownName)
    throw new Error(`The filter “${unknownName}” is unknown; the filters are ${FILTER_NAMES.join(", ")}.`);
  let [session, corpora, firstPage] = await Promise.all([
    dataSource.fetchSession(),
    dataSource.listCorpora(),
    dataSource.listPapers({}, 1),
  ]);
  const results = h("div.results");
  const form = buildSearchForm(Object.fromEntries(params), corpora);
  let latestRequestId = 0;

  async function refreshResults() {
    const requestId = ++latestRequestId;
    const filters = Object.fromEntries(FILTER_NAMES.map((name) => [name, form.elements[name]?.value.trim() ?? ""]));
    form.elements.type.hidden = !filters.query;
    if (!signal.aborted) replaceRoute("library", filters);
    const content = await renderResults(filters, corpora, session).catch(renderError);
    if (requestId === latestRequestId) setChildren(results, content);
  }

  async function onPapersAdded() {
    form.hidden = false;
    corpora = await dataSource.listCorpora();
    form.querySelector("[name=corpus]").replaceWith(buildCorpusSelect(corpora, form.elements.corpus.value));
    await refreshResults();
  }

  form.hidden = !firstPage.items.length && !params.size;
  form.addEventListener("input", debounce(refreshResults, SEARCH_DEBOUNCE_MS));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    refreshResults();
  });
  const addPanel = !session.read_only && createAddPanel(session, corpora, onPapersAdded, signal);
  if (addPanel) addPanel.node.hidden = firstPage.items.length > 0 && !addPanel.isBusy;
  await refreshResults();
  const addButton =
    addPanel &&
    firstPage.items.length > 0 &&
    renderButton([renderIcon("plus"), "Add papers"], addPanel.toggleVisibility, "primary");
  const subtitle = dataSource.isServer ? null : "The papers in this folder.";
  const node = h(
    "div.page.narrow",
    null,
    renderPageHeader("Library", subtitle, addButton),
    addPanel?.node,
    form,
    results,
  );
  return { title: "Library", node, focusTarget: params.has("search") && form.elements.query };
}

async function renderResults(filters, corpora, session) {
  checkFilters(filters, corpora);
  const { query, type, ...paperFilters } = filters;
  const notes = [];
  // A year that is still being typed is no error.
  for (const name of ["year_from", "year_to"]) {
    if (/^(\d{4})?$/.test(paperFilters[name])) continue;
    notes.push(`“${paperFilters[name]}” is not a four-digit year, so it is not applied.`);
    paperFilters[name] = "";
  }
  const fetchPage = (offset) =>
    query
      ? dataSource.searchPapers({ ...paperFilters, query, type, offset })
      : dataSource.listPapers({ ...paperFilters, offset });
  const firstPage = await fetchPage(0);
  if (firstPage.note) notes.push(firstPage.note);
  const note = notes.length > 0 && h("p.muted.note", { role: "status" }, notes.join(" "));
  if (firstPage.items.length)
    return [note, renderPagedList("ol.entries", firstPage, fetchPage, query ? renderSearchHit : renderPaperEntry)];
  if (!Object.values(filters).some(Boolean)) return renderEmptyLibrary(session);
  return [
    note,
    renderNotice(
      "Nothing found",
      h("p", { role: "status" }, query ? "Try fewer words, or fewer filters." : "No paper passes these filters."),
    ),
  ];
}

function renderEmptyLibrary(session) {
  if (dataSource.localBatchId) {
    const explanation = "Most papers may not be republished, so a batch's folder holds them only on request:";
    return renderNotice(
      "This folder holds the report, not the papers",
      h("p", null, explanation),
      renderCommand(`udom viewer ${dataSource.localBatchId}`),
    );
  }
  const hint = session.read_only ? "Add some from a terminal:" : "Add one above, or many from a terminal:";
  return renderNotice("No papers yet", h("p", null, hint), renderCommand("udom ingest 1706.03762 papers/"));
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || !isShortcutEvent(event)) return;
  event.preventDefault();
  const field = document.querySelector("[name=query]");
  if (field) field.select();
  else navigateTo("library", { search: "now" });
});
