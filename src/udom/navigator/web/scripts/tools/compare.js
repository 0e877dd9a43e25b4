// The Compare view: the matching table values, equations, sections and references of several papers, side by side.

import { dataSource } from "../data/source.js";
import { h } from "../dom.js";
import { humanizeCode } from "../format.js";
import { buildHref, navigateTo } from "../routes.js";
import { createFormulaPlaceholder, typesetMath } from "../text/math.js";
import { observeOverflow, renderOverflowContainer } from "../text/overflow.js";
import { typesetText } from "../text/rich-text.js";
import {
  renderButton,
  renderCard,
  renderError,
  renderGradeBadge,
  renderNotice,
  renderPageHeader,
  renderPagedList,
} from "../widgets.js";
import { createServerRequiredView, loadPaperDatalist, renderComponentLink, renderPaperField } from "./shared.js";

const MAX_PAPER_COUNT = 10;
const MATCHES_PER_PAGE = 5;

export async function createCompareView({ params }) {
  if (!dataSource.isServer) return createServerRequiredView("Compare", "udom compare PAPER PAPER");
  const [names, topic] = [params.getAll("paper"), params.get("topic")];
  const renderHint = () =>
    renderNotice(
      "Choose two or more papers",
      h("p", null, "Their matching table values, equations, sections and references will stand side by side."),
    );
  const [datalist, body] = await Promise.all([
    loadPaperDatalist({}),
    names.length > 1 ? dataSource.comparePapers(names, topic).then(renderComparison, renderError) : renderHint(),
  ]);
  return {
    title: "Compare",
    node: h("div.page", null, renderPageHeader("Compare"), renderCompareForm(names, topic), datalist, body),
  };
}

function renderCompareForm(names, topic) {
  const renderField = (index) => renderPaperField(`Paper ${index + 1}`, "paper", names[index], index < 2);
  const fields = h(
    "div.contents",
    null,
    Array.from({ length: Math.max(2, names.length) }, (_, index) => renderField(index)),
  );
  const addFieldButton = renderButton("Another paper", () => {
    fields.appendChild(renderField(fields.children.length)).querySelector("input").focus();
    addFieldButton.hidden = fields.children.length >= MAX_PAPER_COUNT;
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const formData = new FormData(event.target);
    navigateTo("compare", {
      paper: formData.getAll("paper").map((name) => name.trim()),
      topic: formData.get("topic").trim(),
    });
  };
  const topicField = h("label.field", null, "Topic (optional)", h("input", { name: "topic", value: topic }));
  return h(
    "form.card.chooser",
    { onsubmit },
    fields,
    topicField,
    addFieldButton,
    h("button.button.primary", null, "Compare"),
  );
}

function renderComparison({ papers, topic, passages = [], sections, values, equations, references, note }) {
  const renderRow = (title, sides, renderSide) => {
    const renderCell = ({ name }) => {
      const paperSides = sides.filter((side) => side.paper === name);
      return h(
        "div",
        null,
        h("span.whose", null, name),
        paperSides.length
          ? paperSides.map((side) => h("div.stack", null, renderSide(side), renderComponentLink(name, side)))
          : h("span.muted", null, "–"),
      );
    };
    return h(
      "div.match",
      null,
      title && h("h3", null, typesetText(title)),
      h("div.sides", null, papers.map(renderCell)),
    );
  };
  const renderPassage = (side) => side.text && h("p.snippet", null, typesetText(side.text));
  const renderMatchCard = (title, description, matches, renderSide) => {
    const renderMatch = (match) => renderRow(humanizeCode(match.name), match.sides, (side) => renderSide(side, match));
    const getPage = (offset) => ({
      items: matches.slice(offset, offset + MATCHES_PER_PAGE),
      next_offset: offset + MATCHES_PER_PAGE < matches.length ? offset + MATCHES_PER_PAGE : null,
    });
    return renderCard(
      title,
      description,
      matches.length ? renderPagedList("div", getPage(0), getPage, renderMatch) : h("p.muted", null, "None in common."),
    );
  };
  const renderColumnHeader = (paper) =>
    h(
      "div",
      null,
      h("h2", null, h("a", { href: buildHref("read", { paper: paper.name }) }, typesetText(paper.title ?? paper.name))),
      h("p.row.muted", null, renderGradeBadge(paper.grade), paper.name),
    );
  return h(
    "div.comparison",
    { style: { "--papers": papers.length } },
    h("div.sides.heads", null, papers.map(renderColumnHeader)),
    note && h("p.muted.note", null, humanizeCode(note)),
    topic && renderCard(`On “${topic}”`, null, renderRow(null, passages, renderPassage)),
    renderMatchCard(
      "Table values",
      "Rows and columns that name the same thing. Their settings may differ; marked values do.",
      values,
      renderTableValues,
    ),
    renderMatchCard("Equations", null, equations, renderEquation),
    renderMatchCard("Sections", null, sections, renderPassage),
    renderMatchCard("References", "Works that several of them cite.", references, renderPassage),
  );
}

function renderEquation({ text }) {
  const node = h(
    "div.typeset",
    null,
    h("div.equation", null, renderOverflowContainer("Formula", createFormulaPlaceholder(text, { display: true }))),
  );
  observeOverflow(typesetMath(node));
  return node;
}

function renderTableValues({ text, caption, values, omitted }, { differs = [] }) {
  const renderValue = ([label, value]) => [
    h("dt", null, typesetText(label)),
    h("dd", null, h(differs.includes(label) ? "mark" : "span", null, typesetText(value))),
  ];
  return [
    text && h("strong", null, typesetText(text)),
    h("dl.values", null, Object.entries(values).map(renderValue)),
    h("p.entry-facts", null, omitted && `And ${omitted} more. `, typesetText(caption)),
  ];
}
