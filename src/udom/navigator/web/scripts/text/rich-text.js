// Renders a text with its spans as DOM nodes. `paper` resolves link targets; without it, nothing is linked.

import { h, renderExternalLink } from "../dom.js";
import { splitCitation } from "./citations.js";
import { createFormulaPlaceholder, typesetMath } from "./math.js";

const TAGS_BY_SPAN_TYPE = {
  emphasis: "em",
  strong: "strong",
  code: "code",
  superscript: "sup",
  subscript: "sub",
  mark: "mark",
};
// A snippet may start inside a formula, so a pair of dollar signs with a space just inside it is not a formula.
const FORMULA = /\$(?![\s,.;:)])(?:[^$\\]|\\.)+(?<!\s)\$(?!\d)/g;
// The two forms of the plain-text notation: 10⁷ and V_(max).
const UNICODE_SCRIPT = /^[⁰¹²³⁴-⁻₀-₋]+$/;
const DELIMITED_SCRIPT = /^(?:[\^_]\(.*\)|\^\[.*\])$/s;
const CLOSING_PUNCTUATION = /^[,.;:!?)\]’”]+/;
const OPENING_PUNCTUATION = /[(\[‘“]+$/;

export function renderRichText({ text, spans }, paper = null) {
  if (!spans.length) return [text];
  // Spans count code points, and strings count UTF-16 units.
  const codePoints = /[\ud800-\udfff]/.test(text) ? [...text] : null;
  const slice = (start, end) => (codePoints ? codePoints.slice(start, end).join("") : text.slice(start, end));
  return renderRange({ slice, paper }, 0, (codePoints ?? text).length, spans);
}

/** Returns a `math` span for each formula between dollar signs in `text`. */
function findMathSpans(text) {
  const toCodePointOffset = (offset) => [...text.slice(0, offset)].length;
  const toSpan = (match) => ({
    type: "math",
    start: toCodePointOffset(match.index),
    end: toCodePointOffset(match.index + match[0].length),
  });
  return [...text.matchAll(FORMULA)].map(toSpan);
}

/** Renders a title, label or name that has no spans. Its formulas are placeholders until `typesetMath` is called. */
export const renderTextWithMath = (text) => renderRichText({ text, spans: findMathSpans(text) });

/** Renders `text` as a `span` element, and typesets its formulas immediately. */
export const typesetText = (text) => typesetMath(h("span", null, renderTextWithMath(text)));

/**
 * Renders `text` with each `[start, end]` of `ranges` highlighted. A range expands to cover any formula it overlaps.
 */
export function renderHighlightedText(text, ranges) {
  const formulas = findMathSpans(text);
  const findFormulaAt = (offset) => formulas.find(({ start, end }) => start < offset && offset < end);
  const marks = ranges.map(([start, end]) => ({
    type: "mark",
    start: findFormulaAt(start)?.start ?? start,
    end: findFormulaAt(end)?.end ?? end,
  }));
  const disjointMarks = marks.filter((mark, index) => !index || mark.start >= marks[index - 1].end);
  return typesetMath(
    h("span", null, renderRichText({ text, spans: [...disjointMarks, ...formulas].sort((a, b) => a.start - b.start) })),
  );
}

/** Renders the text from `start` to `end`. `spans` are the spans in that range, sorted by start. */
function renderRange(context, start, end, spans) {
  const nodes = [];
  let offset = start;
  for (let index = 0; index < spans.length;) {
    const span = spans[index++];
    const firstInnerIndex = index;
    let extendedEnd = span.end; // an inner span that ends later extends the outer span
    while (index < spans.length && spans[index].start < extendedEnd)
      extendedEnd = Math.max(extendedEnd, spans[index++].end);
    const before = context.slice(offset, span.start);
    // A document from release 0.1.0 can have a math span over plain text.
    if (span.type === "math" && /^\$.+\$$/s.test(context.slice(span.start, span.end))) {
      // Prevent a line break between a formula and its adjacent punctuation.
      const opening = before.match(OPENING_PUNCTUATION)?.[0] ?? "";
      const closing =
        context.slice(span.end, Math.min(spans[index]?.start ?? end, span.end + 4)).match(CLOSING_PUNCTUATION)?.[0] ??
        "";
      const math = createFormulaPlaceholder(context.slice(span.start + 1, span.end - 1), span);
      nodes.push(before.slice(0, before.length - opening.length));
      nodes.push(opening || closing ? h("span.unbroken", null, opening, math, closing) : math);
      offset = span.end + closing.length;
    } else {
      nodes.push(before, renderSpan(context, { ...span, end: extendedEnd }, spans.slice(firstInnerIndex, index)));
      offset = extendedEnd;
    }
  }
  return [...nodes, context.slice(offset, end)].filter(Boolean);
}

function renderSpan(context, span, innerSpans) {
  const { paper } = context;
  const target = paper?.componentsById.get(span.targets?.[0]);
  const renderContent = (spans = innerSpans, spanContext = context) =>
    renderRange(spanContext, span.start, span.end, spans);
  const contextWithoutLinks = { ...context, paper: null };
  switch (span.type) {
    case "footnote":
      return (
        target &&
        h(
          "sup",
          null,
          createDelimiter("^("),
          renderInternalLink(
            paper,
            [target.id],
            renderTextWithMath(target.number ?? "*"),
            `Footnote ${target.number ?? ""}`,
          ),
          createDelimiter(")"),
        )
      );
    case "superscript":
    case "subscript": {
      const text = context.slice(span.start, span.end);
      if (UNICODE_SCRIPT.test(text)) return renderContent();
      if (!DELIMITED_SCRIPT.test(text)) return h(TAGS_BY_SPAN_TYPE[span.type], null, renderContent());
      const body = renderRange(context, span.start + 2, span.end - 1, innerSpans);
      return h(
        TAGS_BY_SPAN_TYPE[span.type],
        null,
        createDelimiter(text.slice(0, 2)),
        body,
        createDelimiter(text.slice(-1)),
      );
    }
    case "citation":
    case "ref": {
      if (!paper) return renderContent();
      if (!target) return h("span.unresolved", { title: "Its target was not found" }, renderContent());
      const workSpans =
        span.type === "citation" && !innerSpans.length && splitCitation(context.slice, span, paper.componentsById);
      return workSpans
        ? renderContent(workSpans)
        : renderInternalLink(paper, span.targets, renderContent(innerSpans, contextWithoutLinks));
    }
    case "link":
      return paper ? renderExternalLink(span.url, renderContent(innerSpans, contextWithoutLinks)) : renderContent();
    default:
      return h(TAGS_BY_SPAN_TYPE[span.type] ?? "span", null, renderContent());
  }
}

/** Creates an invisible delimiter of a superscript or subscript, which is included when a selection is copied. */
const createDelimiter = (text) => h("span.script-delimiter", { "aria-hidden": "true" }, text);

/** Renders a link to components of the same paper. Hovering over it previews the targets. */
export function renderInternalLink(paper, targetIds, content, label = null) {
  return h(
    "a.pointer",
    { href: paper.buildHref(targetIds[0]), "data-targets": JSON.stringify(targetIds), "aria-label": label },
    content,
  );
}
