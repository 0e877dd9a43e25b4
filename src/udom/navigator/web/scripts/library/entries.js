// The list entries of the library: papers and search hits.

import { h } from "../dom.js";
import { formatAuthorList, formatScore, formatSourceName, humanizeCode } from "../format.js";
import { buildHref } from "../routes.js";
import { renderHighlightedText, typesetText } from "../text/rich-text.js";
import { renderGradeBadge, renderRetractedBadge } from "../widgets.js";

const joinDetails = (...details) => details.flat().filter(Boolean).join("  ·  ");

export function renderPaperEntry(paper) {
  const { name, title, authors, year, categories, sources, grade } = paper;
  return h(
    "li.entry",
    null,
    h(
      "div",
      null,
      h(
        "h2",
        null,
        renderRetractedBadge(paper),
        h("a", { href: buildHref("read", { paper: name }) }, typesetText(title ?? name)),
      ),
      authors.length > 0 && h("p.entry-authors", null, formatAuthorList(authors)),
      h(
        "p.entry-facts",
        null,
        joinDetails(name, year, categories.slice(0, 2), sources.map(formatSourceName).join(" + ")),
      ),
    ),
    h(
      "a.entry-grade",
      { href: buildHref("quality", { paper: name }), title: "Why this grade?" },
      formatScore(paper.score),
      renderGradeBadge(grade),
    ),
  );
}

export function renderSearchHit(hit) {
  const { name, title, component, type, section, page } = hit;
  const typeLabel = !["paragraph", "heading"].includes(type) && humanizeCode(type);
  return h(
    "li.entry.hit",
    null,
    h(
      "div",
      null,
      h(
        "h2",
        null,
        renderRetractedBadge(hit),
        h(
          "a",
          { href: buildHref("read", { paper: name, at: type === "title" ? null : component }) },
          typesetText(title ?? name),
        ),
      ),
      h("p.snippet", null, renderHighlightedText(hit.snippet, hit.highlights)),
      h(
        "p.entry-facts",
        null,
        typesetText(joinDetails(name, section, typeLabel !== section && typeLabel, page && `page ${page}`)),
      ),
    ),
    renderGradeBadge(hit.grade),
  );
}
