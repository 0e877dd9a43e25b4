// The front matter: title, authors, affiliations and links.

import { h, renderExternalLink } from "../dom.js";
import { formatPaperName, humanizeCode } from "../format.js";
import { renderTextWithMath } from "../text/rich-text.js";
import { showToast } from "../widgets.js";

const MAX_VISIBLE_AUTHORS = 24;
const MAX_VISIBLE_AFFILIATIONS = 6;
const LINK_LABELS = { pdf: "PDF", html: "HTML", doi: "DOI" };

export function renderFrontMatter(paper) {
  const { authors, id, version, published, categories, retracted } = paper.document;
  const affiliations = [...new Set(authors.flatMap((author) => author.affiliations))];
  const isNumbered = affiliations.length > 1;
  const renderAuthors = (authorGroup) =>
    authorGroup.map((author, index) => {
      const markers =
        isNumbered && author.affiliations.map((affiliation) => affiliations.indexOf(affiliation) + 1).join(",");
      return [
        h(
          "span.author",
          null,
          renderTextWithMath(author.name),
          index < authorGroup.length - 1 && ",",
          markers && h("sup", null, markers),
        ),
        " ",
      ];
    });
  const affiliationList = h(
    "p.places",
    null,
    affiliations.map((affiliation, index) => [
      h("span", null, isNumbered && h("sup", null, index + 1), renderTextWithMath(affiliation)),
      " ",
    ]),
  );
  const renderCollapsed = (summary, content) => h("details", null, h("summary", null, summary), content);
  return h(
    "div.front",
    null,
    retracted && h("p.retraction", null, h("strong", null, "Retracted."), " Its publisher has withdrawn this paper."),
    h(
      "p.identity",
      null,
      [formatPaperName(id, version), published?.slice(0, 10), ...categories.slice(0, 3)].filter(Boolean).join("  ·  "),
    ),
    h("h1", null, renderTextWithMath(paper.title)),
    authors.length > 0 && h("p.authors", null, renderAuthors(authors.slice(0, MAX_VISIBLE_AUTHORS))),
    authors.length > MAX_VISIBLE_AUTHORS &&
      renderCollapsed(
        `${authors.length - MAX_VISIBLE_AUTHORS} more authors`,
        h("p.authors", null, renderAuthors(authors.slice(MAX_VISIBLE_AUTHORS))),
      ),
    affiliations.length > MAX_VISIBLE_AFFILIATIONS
      ? renderCollapsed(`${affiliations.length} affiliations`, affiliationList)
      : affiliations.length > 0 && affiliationList,
    h("p.paper-links", null, renderLinks(paper)),
  );
}

function renderLinks(paper) {
  const { links: urls, license } = paper.document;
  const downloads = paper.fetchExport
    ? [
        ["markdown", "Markdown", "md"],
        ["github", "for GitHub", "md"],
        ["json", "JSON", "json"],
      ]
    : [];
  return [
    Object.entries(urls).map(([kind, url]) => renderExternalLink(url, LINK_LABELS[kind] ?? humanizeCode(kind))),
    downloads.map(([format, label, suffix]) =>
      h(
        "button.text-button",
        { type: "button", onclick: () => downloadExport(paper, format, suffix) },
        `Download ${label}`,
      ),
    ),
    license && renderExternalLink(license, `Licence: ${formatLicenseName(license)}`),
  ];
}

function formatLicenseName(license) {
  const creativeCommonsMatch = license.match(/creativecommons\.org\/licenses\/([a-z-]+)\/([\d.]+)/);
  return creativeCommonsMatch
    ? `CC ${creativeCommonsMatch[1].toUpperCase()} ${creativeCommonsMatch[2]}`
    : license.replace(/^https?:\/\/(www\.)?|\/$/g, "");
}

async function downloadExport(paper, format, suffix) {
  try {
    const href = URL.createObjectURL(new Blob([await paper.fetchExport(format)], { type: "application/octet-stream" }));
    h("a", { href, download: `${paper.name}.${suffix}` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    showToast(error.message);
  }
}
