// The menu drawer: links to the views and to the latest batches.

import { countPapers, renderBatchLink, renderGradeBar } from "../batches/shared.js";
import { clearApiKey, getApiKey } from "../data/api-key.js";
import { dataSource } from "../data/source.js";
import { h, setChildren } from "../dom.js";
import { formatCount, formatDateTime } from "../format.js";
import { buildHref, getCurrentRoute } from "../routes.js";
import { openDialog, renderButton, renderError } from "../widgets.js";

const SHORTCUTS = [
  [["/"], "Search the library"],
  [["J", "K"], "Next and previous component"],
  [["C"], "Copy the chosen component"],
  [["R", "P", "I", "Q"], "Read, Proof, Inspect, Quality"],
];

export function renderMainLinks({ view }) {
  const hasBatches = dataSource.isServer || dataSource.localBatchId;
  const links = [
    ["Library", ["library"]],
    hasBatches && ["Batches", ["batches", "batch"]],
    hasBatches && ["Review", ["review"]],
    dataSource.isServer && ["Compare", ["compare"]],
    dataSource.isServer && ["Diff", ["diff"]],
  ];
  return links
    .filter(Boolean)
    .map(([label, views]) =>
      h("a", { href: buildHref(views[0]), "aria-current": views.includes(view) && "page" }, label),
    );
}

export async function openMenu() {
  const batchList = h("div");
  const renderShortcut = ([keys, description]) =>
    h(
      "li",
      null,
      description,
      h(
        "span",
        null,
        keys.map((key) => h("kbd", null, key)),
      ),
    );
  const signOut = () => {
    clearApiKey();
    location.reload();
  };
  openDialog(
    "drawer",
    "Menu",
    h("nav.menu-links", { "aria-label": "Menu" }, renderMainLinks(getCurrentRoute())),
    h("h3.eyebrow", null, "Batches"),
    batchList,
    h("div.shortcuts", null, h("h3.eyebrow", null, "Keys"), h("ul", null, SHORTCUTS.map(renderShortcut))),
    dataSource.isServer && getApiKey() && renderButton("Forget my key", signOut),
  );
  try {
    const { items } = await dataSource.listBatches();
    setChildren(
      batchList,
      items.length ? h("ul.menu-batches", null, items.map(renderBatchEntry)) : h("p.muted", null, "None yet."),
    );
  } catch (error) {
    setChildren(batchList, renderError(error));
  }
}

function renderBatchEntry(batch) {
  const details = [formatDateTime(batch.started), formatCount(countPapers(batch), "paper"), batch.corpus]
    .filter(Boolean)
    .join(" · ");
  return h(
    "li",
    null,
    renderBatchLink(batch.id, h("code", null, batch.id), h("span.muted", null, details), renderGradeBar(batch.grades)),
  );
}
