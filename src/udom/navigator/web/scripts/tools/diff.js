// The Diff view: the changes between two versions of a paper.

import { renderStatusBadge } from "../batches/shared.js";
import { dataSource } from "../data/source.js";
import { h } from "../dom.js";
import { formatCount, formatNumber, formatPaperName, humanizeCode } from "../format.js";
import { navigateTo } from "../routes.js";
import { typesetText } from "../text/rich-text.js";
import {
  renderDataTable,
  renderError,
  renderNotice,
  renderPageHeader,
  renderPagedList,
  renderStatTiles,
} from "../widgets.js";
import { createServerRequiredView, loadPaperDatalist, renderComponentLink, renderPaperField } from "./shared.js";

const EDIT_TAGS = { added: "ins", removed: "del" };

export async function createDiffView({ params }) {
  if (!dataSource.isServer) return createServerRequiredView("Diff", "udom diff OLD NEW");
  const [oldName, newName] = [params.get("paper"), params.get("other")];
  const renderHint = () =>
    renderNotice("Choose a paper", h("p", null, "With one name, it is set against the stored version before it."));
  const fetchDiff = (offset) => dataSource.diffPapers(oldName, newName, offset);
  const [datalist, body] = await Promise.all([
    loadPaperDatalist({ all_versions: true }),
    oldName ? fetchDiff(0).then((firstPage) => renderDiff(firstPage, fetchDiff), renderError) : renderHint(),
  ]);
  const onsubmit = (event) => {
    event.preventDefault();
    navigateTo("diff", Object.fromEntries(new FormData(event.target)));
  };
  const fields = [
    renderPaperField("Paper", "paper", oldName, true),
    renderPaperField("Newer paper (optional)", "other", newName),
  ];
  const form = h("form.card.chooser", { onsubmit }, fields, h("button.button.primary", null, "Show changes"));
  return { title: "Diff", node: h("div.page.narrow", null, renderPageHeader("Diff"), form, datalist, body) };
}

function renderDiff(diff, fetchDiff) {
  const names = [diff.old, diff.new].map(({ paper, version }) => formatPaperName(paper, version));
  const toPage = (response) => ({ items: response.changes, next_offset: response.next ?? null });
  const renumbered = Object.entries(diff.renumbered ?? {}).map(([oldId, newId]) =>
    h("li", null, h("code", null, `${oldId} → ${newId}`)),
  );
  return [
    h("h2.between", null, `From ${names[0]} to ${names[1]}`),
    renderStatTiles(...Object.entries(diff.counts).map(([kind, count]) => [humanizeCode(kind), formatNumber(count)])),
    diff.note && h("p.muted.note", null, humanizeCode(diff.note)),
    renumbered.length > 0 &&
      h(
        "details.group",
        null,
        h("summary", null, `${formatCount(renumbered.length, "component")} renumbered`),
        h("ul.chips", null, renumbered),
      ),
    diff.changes.length
      ? renderPagedList(
          "ol.entries",
          toPage(diff),
          (offset) => fetchDiff(offset).then(toPage),
          (change) => renderChange(change, names),
        )
      : renderNotice("No changes", h("p", null, "The two say the same.")),
  ];
}

function renderChange(
  { kind, type, old: oldLocation, new: newLocation, text, excerpt, edits, cells = [], note },
  names,
) {
  const locationLinks = [
    oldLocation && renderComponentLink(names[0], oldLocation, "was "),
    newLocation && renderComponentLink(names[1], newLocation, "now "),
  ];
  const editTag = EDIT_TAGS[kind];
  const renderCellChange = ({ row, column, old: before, new: after }) => [
    typesetText(row ?? "All rows"),
    typesetText(column ?? "All columns"),
    before && h("del", null, typesetText(before)),
    after && h("ins", null, typesetText(after)),
  ];
  return h(
    "li.change.stack",
    null,
    h("div.row", null, renderStatusBadge(kind), h("strong", null, humanizeCode(type)), locationLinks),
    text && h("p.snippet", null, excerpt ? renderEdits(excerpt, edits) : h(editTag ?? "span", null, typesetText(text))),
    cells.length > 0 && renderDataTable("Changed cells", ["Row", "Column", "Was", "Now"], cells.map(renderCellChange)),
    note && h("p.muted", null, note),
  );
}

/** Renders `excerpt` with its `edits` marked. Their offsets count code points, not UTF-16 units. */
function renderEdits(excerpt, edits) {
  const codePoints = [...excerpt];
  const renderRange = (start, end) => typesetText(codePoints.slice(start, end).join(""));
  const nodes = edits.map(({ kind, start, end, note }, index) => [
    renderRange(edits[index - 1]?.end ?? 0, start),
    h(EDIT_TAGS[kind], null, renderRange(start, end)),
    note && h("span.muted", null, ` (${note})`),
  ]);
  return [nodes, renderRange(edits.at(-1).end)];
}
