// The library's search form, and the validation of its values.

import { h } from "../dom.js";
import { formatNumber, humanizeCode } from "../format.js";
import { renderIcon } from "../icons.js";
import { renderSelect } from "../widgets.js";

export const FILTER_NAMES = ["query", "corpus", "grade", "type", "author", "category", "year_from", "year_to"];
const LISTED_TYPES = "abstract heading paragraph equation table figure theorem proof algorithm code reference".split(
  " ",
);
const TYPES = [...LISTED_TYPES, "list", "footnote"];
const GRADE_OPTIONS = [
  ["", "Any grade"],
  ["A", "Grade A"],
  ["AB", "A or B"],
  ["BC", "Below an A"],
  ["C", "Grade C"],
];

const isGrade = (value) => /^[ABC]+$/i.test(value);
const isComponentType = (value) => TYPES.includes(value);
const hasCorpus = (corpora, value) => corpora.some(({ name }) => name === value);

/** Builds a select that keeps `value` even if `options` lacks it, since dropping it would widen the results. */
function buildSelect(label, name, options, value, isKnown) {
  const isMissing = value && !options.some(([option]) => option === value);
  const extraOptions = isMissing ? [[value, isKnown(value) ? value : `${value} (unknown)`]] : [];
  return renderSelect(label, name, [...options, ...extraOptions], value);
}

export function buildCorpusSelect(corpora, value) {
  const options = corpora.map(({ name, papers }) => [name, `${name} (${formatNumber(papers)})`]);
  const select = buildSelect("Corpus", "corpus", [["", "All corpora"], ...options], value, () => false);
  select.hidden = !corpora.length && !value;
  return select;
}

export function buildSearchForm(values, corpora) {
  const buildInput = (name, label, attributes) =>
    h("input", { name, "aria-label": label, placeholder: label, value: values[name], ...attributes });
  const yearAttributes = { inputmode: "numeric", autocomplete: "off" };
  const typeOptions = [["", "Any part"], ...LISTED_TYPES.map((type) => [type, `${humanizeCode(type)}s`])];
  return h(
    "form.search",
    { role: "search" },
    h(
      "div.search-box",
      null,
      renderIcon("search"),
      buildInput("query", "Search the papers", { type: "search", autocomplete: "off" }),
      h("kbd", { "aria-hidden": "true" }, "/"),
    ),
    h(
      "div.filters",
      null,
      buildCorpusSelect(corpora, values.corpus),
      buildSelect("Grade", "grade", GRADE_OPTIONS, values.grade, isGrade),
      buildSelect("Kind of component", "type", typeOptions, values.type, isComponentType),
      buildInput("author", "Author"),
      buildInput("category", "Category"),
      h(
        "div.years",
        null,
        buildInput("year_from", "From year", yearAttributes),
        buildInput("year_to", "To year", yearAttributes),
      ),
    ),
    h("button", { hidden: true }, "Search"),
  );
}

/** Throws if the corpus, the grade or the component type in `filters` is unknown. */
export function checkFilters({ query, corpus, grade, type }, corpora) {
  if (corpus && !hasCorpus(corpora, corpus)) throw new Error(`The corpus “${corpus}” is unknown.`);
  if (grade && !isGrade(grade)) throw new Error(`The grade “${grade}” is unknown; the grades are A, B and C.`);
  if (query && type && !isComponentType(type)) throw new Error(`The component type “${type}” is unknown.`);
}
