// Search without an index: scans the papers in order until it has a page of passages that contain every query term.

const PAGE_SIZE = 20;
const SNIPPET_CONTEXT_CHARS = 80; // before the first match
const SNIPPET_CHARS = 280;

/** Returns `text` in lower case and without accents. The length is unchanged, so offsets are valid in both. */
export function foldCaseAndAccents(text) {
  // As in the server's search, "CO2" finds CO₂, and "107" does not find 10⁷.
  const withPlainDigits = text.replace(/(?<=\p{L})[⁰¹²³⁴-⁹₀-₉]+/gu, (digits) => digits.normalize("NFKC"));
  return withPlainDigits.replace(/[^\0-\x7f]/g, (letter) => letter.normalize("NFD")[0].toLowerCase()[0]).toLowerCase();
}

/** Returns a page of the components of `papers` that contain every word and quoted phrase of `query`. */
export async function searchPapers(papers, loadPaperData, { query, type, offset = 0 }) {
  const phrases = [...foldCaseAndAccents(query).matchAll(/"([^"]+)"|[^\s"]+/g)].map((match) => match[1] ?? match[0]);
  const patterns = phrases.map(
    (text) => new RegExp(`(?<![a-z0-9])${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}[a-z]*`, "g"),
  );
  const hits = [];
  for (const summary of phrases.length ? papers : []) {
    if (hits.length > offset + PAGE_SIZE) break;
    const { document } = await loadPaperData(summary);
    let section = null;
    for (const component of [{ type: "title", text: summary.title ?? "" }, ...document.components]) {
      if (component.type === "heading") section = [component.number, component.text].filter(Boolean).join(" ");
      const excerpt = (!type || component.type === type) && buildSnippet(component.text, patterns);
      if (!excerpt) continue;
      const page = component.position?.boxes[0]?.page;
      hits.push({ ...summary, ...excerpt, component: component.id, type: component.type, section, page });
    }
  }
  return {
    items: hits.slice(offset, offset + PAGE_SIZE),
    next_offset: hits.length > offset + PAGE_SIZE ? offset + PAGE_SIZE : null,
  };
}

/** Returns an excerpt of `text` with the ranges to highlight, or null unless all `patterns` match. */
function buildSnippet(text, patterns) {
  const folded = foldCaseAndAccents(text);
  if (!patterns.every((pattern) => folded.search(pattern) >= 0)) return null;
  const matches = patterns.flatMap((pattern) => [...folded.matchAll(pattern)]).sort((a, b) => a.index - b.index);
  const start =
    matches[0].index > SNIPPET_CONTEXT_CHARS ? text.lastIndexOf(" ", matches[0].index - SNIPPET_CONTEXT_CHARS) + 1 : 0;
  const spaceIndex = text.indexOf(" ", Math.max(start + SNIPPET_CHARS, matches[0].index + matches[0][0].length));
  const end = spaceIndex < 0 ? text.length : spaceIndex;
  const prefix = start ? "… " : "";
  const toSnippetOffset = (offset) => [...text.slice(start, offset)].length + prefix.length; // in code points, as the server counts
  return {
    snippet: prefix + text.slice(start, end) + (end < text.length ? " …" : ""),
    highlights: matches
      .filter((match) => match.index < end)
      .map((match) => [toSnippetOffset(match.index), toSnippetOffset(match.index + match[0].length)]),
  };
}
