// The data source of a static site. It reads the files beside the page, and has the same interface as server.js,
// without the methods that need a store.

import { formatCount, formatPaperName } from "../format.js";
import { foldCaseAndAccents, searchPapers } from "./local-search.js";

const PAGE_SIZE = 50;
const dataByPath = new Map();
const scriptUrlPolicy = window.trustedTypes?.createPolicy("udom-data", { createScriptURL: validateScriptPath });

/** Returns `path` if it is one of a paper's data scripts, and throws otherwise. */
function validateScriptPath(path) {
  if (!/^viewer\.files\/papers\/[0-9a-f]+\/\w+\.js$/.test(path)) throw new Error(`${path} is not one of our files.`);
  return path;
}

/** Loads the data script at `path` once, and resolves to its JSON. A page on disk may load scripts, but not `fetch`. */
function loadDataScript(path) {
  const injectScript = (resolve, reject) => {
    const script = document.createElement("script");
    script.src = scriptUrlPolicy?.createScriptURL(path) ?? validateScriptPath(path);
    script.onload = () => resolve(script.data);
    script.onerror = () => {
      dataByPath.delete(path);
      reject(new Error(`${path} is missing. Keep the folder viewer.files whole, beside viewer.html.`));
    };
    document.head.append(script);
  };
  if (!dataByPath.has(path)) dataByPath.set(path, new Promise(injectScript));
  return dataByPath.get(path);
}

function paginate(items, offset = 0) {
  return {
    items: items.slice(offset, offset + PAGE_SIZE),
    next_offset: offset + PAGE_SIZE < items.length ? offset + PAGE_SIZE : null,
  };
}

function matchesFilters(paper, { grade, author, category, year_from: yearFrom, year_to: yearTo }) {
  const authorWords = foldCaseAndAccents(author ?? "").split(/\s+/);
  return (
    (!grade || grade.toUpperCase().includes(paper.grade)) &&
    (!author || paper.authors.some((name) => authorWords.every((word) => foldCaseAndAccents(name).includes(word)))) &&
    (!category ||
      paper.categories.some((paperCategory) =>
        [foldCaseAndAccents(paperCategory), foldCaseAndAccents(paperCategory).split(".")[0]].includes(
          foldCaseAndAccents(category),
        ),
      )) &&
    (!yearFrom || (paper.year !== null && paper.year >= yearFrom)) &&
    (!yearTo || (paper.year !== null && paper.year <= yearTo))
  );
}

/** Returns the papers that pass `filters`, and a note on those that the year filter hid because they have no year. */
function filterPapers(papers, filters) {
  const selected = papers.filter((paper) => matchesFilters(paper, filters));
  const otherFilters = { ...filters, year_from: null, year_to: null };
  const hasYearFilter = filters.year_from || filters.year_to;
  const undatedCount = hasYearFilter
    ? papers.filter((paper) => paper.year === null && matchesFilters(paper, otherFilters)).length
    : 0;
  return {
    selected,
    note: undatedCount ? `The year filter hid ${formatCount(undatedCount, "paper")} with no year.` : null,
  };
}

/** Creates the data source for `site`, the content of site.js. */
export function createDiskSource(site) {
  const summariesByName = new Map(site.papers.map((summary) => [summary.name, summary]));
  const getFilePath = (summary, name) => `viewer.files/papers/${summary.folder}/${name}`;
  const loadPaperData = (summary) => loadDataScript(getFilePath(summary, "document.js"));

  async function fetchPaper(name) {
    const summary = summariesByName.get(name);
    if (!summary) throw new Error(`This folder does not hold the paper ${name}.`);
    const { document, figures, pages } = await loadPaperData(summary);
    return {
      name,
      document,
      listPages: async () => pages,
      fetchPageImageUrl: async (pageNumber) => getFilePath(summary, `page-${pageNumber}.jpg`),
      fetchFigureUrl: async (path) => {
        if (!Object.hasOwn(figures, path)) throw new Error("The image is not in this folder.");
        return figures[path].startsWith("data:") ? figures[path] : getFilePath(summary, figures[path]);
      },
      fetchClipboardTexts: async (id) => (await loadDataScript(getFilePath(summary, "copies.js")))[id],
    };
  }

  async function fetchReport(id) {
    if (id !== site.report?.id) throw new Error(`This folder does not hold the batch ${id}.`);
    return site.report;
  }

  const openReviews = site.items
    .filter((item) => !["failed", "regression"].includes(item.fate) && item.paper && Object.keys(item.causes).length)
    .map((item) => ({ ...item, name: formatPaperName(item.paper, item.version), status: "open" }));

  return {
    isServer: false,
    localBatchId: site.report?.id,
    hasPapers: site.papers.length > 0,
    fetchSession: async () => ({ read_only: true }),
    fetchPaper,
    hasPaper: (name) => summariesByName.has(name),
    listPapers: async (filters) => {
      const { selected, note } = filterPapers(site.papers, filters);
      return { ...paginate(selected, filters.offset), note };
    },
    searchPapers: async (filters) => {
      const { selected, note } = filterPapers(site.papers, filters);
      return { ...(await searchPapers(selected, loadPaperData, filters)), note };
    },
    listCorpora: async () => [],
    listBatches: async ({ offset } = {}) => paginate(site.batches, offset),
    fetchReport,
    listBatchItems: async (id, { fate: status, offset }) =>
      paginate(
        site.items.filter((item) => !status || item.fate === status),
        offset,
      ),
    listReviewCauses: async () =>
      Object.entries(site.report?.below_a ?? {}).map(([cause, papers]) => ({ cause, papers })),
    listReviews: async ({ cause, offset }) =>
      paginate(
        openReviews.filter((item) => !cause || cause in item.causes),
        offset,
      ),
  };
}
