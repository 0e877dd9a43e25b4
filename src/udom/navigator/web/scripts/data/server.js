// The data source that calls the REST API of `udom serve`.

import { formatPaperName } from "../format.js";
import { buildQueryString } from "../routes.js";
import { getApiKey, promptForApiKey } from "./api-key.js";

const PAGE_SIZE = 50;
const MAX_RETRY_COUNT = 3;
const MAX_RETRY_DELAY_SECONDS = 10;

/** Sends an API request and returns the response. Prompts for a key on 401, and retries a GET on 429. */
async function sendRequest(path, params = {}, options = {}) {
  for (let retryCount = 0; ;) {
    const key = getApiKey();
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(`api/${path}${buildQueryString(params)}`, { ...options, headers }).catch(() => {
      throw new Error("The server does not answer. Is udom serve still running?");
    });
    if (response.ok) return response;
    if (response.status === 401) return promptForApiKey(Boolean(options.method));
    if (response.status === 429 && !options.method && retryCount++ < MAX_RETRY_COUNT) {
      const seconds = Math.min(Number(response.headers.get("Retry-After")) || 1, MAX_RETRY_DELAY_SECONDS);
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    } else {
      const body = await response.json().catch(() => null);
      const error = new Error(body?.error?.message ?? `The server answered with status ${response.status}.`);
      throw Object.assign(error, { code: body?.error?.code });
    }
  }
}

const getJson = async (path, params) => (await sendRequest(path, params)).json();
const getPage = (path, params, limit = PAGE_SIZE) => getJson(path, { ...params, limit });

async function postRequest(path, body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await sendRequest(path, {}, { method: "POST", ...(body instanceof FormData ? { body } : json) })).json();
}

/**
 * Fetches an image as a `data:` URL.
 *
 * An `img` element cannot send the API key, and a `data:` URL gives an SVG no access to the page's origin.
 */
async function fetchDataUrl(path, params) {
  const blob = await (await sendRequest(path, params)).blob();
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

async function fetchPaper(identifier) {
  const [{ name, has_pdf: hasPdf }, document] = await Promise.all([
    getJson("paper", { paper: identifier }),
    getJson("document", { paper: identifier }),
  ]);
  return {
    name,
    document,
    listPages: async () => (hasPdf ? (await getJson("pages", { paper: name })).pages : []),
    fetchPageImageUrl: (page) => fetchDataUrl("page", { paper: name, page }),
    fetchFigureUrl: (path) => fetchDataUrl("file", { paper: name, path }),
    fetchClipboardTexts: (component) => getJson("copies", { paper: name, component }),
    fetchExport: async (format) => (await sendRequest("export", { paper: name, format })).blob(),
  };
}

function uploadFiles(files, corpus) {
  const form = new FormData();
  for (const [path, file] of files) form.append("files", file, path);
  if (corpus) form.append("corpus", corpus);
  return postRequest("uploads", form);
}

/** Returns a page of reviews, each with its paper's title if the paper is still stored. */
async function listReviews(params) {
  const page = await getPage("reviews", params, 20);
  const addTitle = async (review) => {
    const name = formatPaperName(review.paper, review.version);
    const storedPaper = review.status === "rejected" ? null : await getJson("paper", { paper: name }).catch(() => null);
    return { ...review, title: storedPaper?.title };
  };
  return { ...page, items: await Promise.all(page.items.map(addTitle)) };
}

const buildBatchPath = (id, suffix = "") => `batches/${encodeURIComponent(id)}${suffix}`;

export const serverSource = {
  isServer: true,
  fetchSession: () => getJson("session"),
  fetchPaper,
  hasPaper: () => true,
  listPapers: (filters, limit) => getPage("papers", filters, limit),
  searchPapers: async (filters) => {
    const results = await getPage("search", filters, 20);
    return {
      ...results,
      items: results.items.map((hit) => ({ ...hit, name: formatPaperName(hit.paper, hit.version) })),
    };
  },
  listCorpora: async () => (await getPage("corpora", {}, 1000)).items,
  listBatches: (params) => getPage("batches", params, 30),
  fetchReport: (id) => getJson(buildBatchPath(id)),
  stopBatch: (id) => postRequest(buildBatchPath(id, "/stop"), {}),
  listBatchItems: (id, params) => getPage(buildBatchPath(id, "/items"), params),
  addPapers: (papers, corpus) => postRequest("batches", { papers, corpus: corpus || null }),
  uploadFiles,
  listReviews,
  listReviewCauses: async (status) => (await getPage("reviews/causes", { status }, 1000)).items,
  submitReviewAction: (action, body) => postRequest(`reviews/${action}`, body),
  comparePapers: (papers, topic) => getPage("compare", { paper: papers, topic }, 100),
  diffPapers: (old, other, offset) => getJson("diff", { paper: old, other, offset }),
};
