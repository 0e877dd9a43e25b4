// Formatting of numbers, dates and names for display.

export const SOURCE_LABELS = { latex: "LaTeX", html: "HTML", jats: "JATS", pdf: "PDF" };

export const DIMENSION_LABELS = {
  structure: "Structure",
  tables: "Tables",
  math: "Math",
  citations: "Citations",
  images: "Images",
  content_density: "Content density",
  latex_residual: "No raw LaTeX",
  heading_hierarchy: "Heading hierarchy",
  bibliography: "Bibliography",
};

// A batch report does not include the thresholds. A test checks that these equal those in quality/dimensions.py.
export const THRESHOLDS = {
  structure: 0.85,
  tables: 0.8,
  math: 0.85,
  citations: 0.8,
  images: 0.7,
  content_density: 0.85,
  latex_residual: 0.9,
  heading_hierarchy: 0.85,
  bibliography: 0.8,
};

const NUMBER_FORMAT = new Intl.NumberFormat("en");
const DATE_TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const formatNumber = (value) => NUMBER_FORMAT.format(value);
export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;
export const formatDateTime = (isoTimestamp) => DATE_TIME_FORMAT.format(new Date(isoTimestamp));
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const formatSourceName = (source) => SOURCE_LABELS[source] ?? source;
export const formatPaperName = (id, version) => (version ? `${id}v${version}` : id);

export const formatScore = (value) => (Number.isFinite(value) ? value.toFixed(2) : "–");
/** Formats `ratio` as a percentage, rounded down so that 99.96% does not appear as 100%. */
export const formatPercent = (ratio) => (Number.isFinite(ratio) ? `${Math.floor(ratio * 1000 + 1e-6) / 10}%` : "–");

/** Converts a code such as "gap_filled" to a label such as "Gap filled". */
export const humanizeCode = (code) =>
  code
    .replaceAll("_", " ")
    .replace(/\b(latex|html|jats|pdf)\b/g, formatSourceName)
    .replace(/^./, (first) => first.toUpperCase());

export function formatAuthorList(names, maxCount = 4) {
  return names.length > maxCount
    ? `${names.slice(0, maxCount - 1).join(", ")} and ${names.length - maxCount + 1} others`
    : names.join(", ");
}

/** Returns a component's display name, such as "Table 2", "Equation (4)" or "Paragraph". */
export function formatComponentName({ type, label, number }) {
  if (type === "heading") return number ? `Section ${number}` : "Heading";
  if (type === "equation" && number) return `Equation (${number})`;
  if (type === "reference" || type === "footnote") return [humanizeCode(type), number].filter(Boolean).join(" ");
  return label ?? humanizeCode(type);
}
