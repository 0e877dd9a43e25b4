// Charts that scale to any width. Each value is also available as text.

import { h, svg } from "../dom.js";
import { DIMENSION_LABELS, formatCount, formatDateTime, formatNumber, formatScore } from "../format.js";

const BIN_COUNT = 50;
const BINS_PER_TICK = 5;
const MAX_HISTOGRAM_START = 0.7;
const MAX_LABEL_CHARS = 50; // in all bars together; above it, only the tallest bar is labelled
const MAX_TREND_AXIS_START = 0.9;

const toCssPercent = (ratio) => `${(100 * ratio).toFixed(2)}%`;

/** Renders each dimension's `score` as a bar, with its `threshold` and, for a batch, its `lowest` score. */
export function renderScoreBars(dimensions) {
  const renderRow = ({ name, score: value, threshold, lowest }) => {
    const isMeasured = Number.isFinite(value);
    const label = isMeasured
      ? `threshold ${threshold}${lowest === undefined ? "" : `, lowest ${formatScore(lowest)}`}`
      : "nothing to measure";
    const track = h(
      "span.track",
      { role: "img", "aria-label": label, title: label },
      isMeasured
        ? [
            h("span.bar", { style: { width: toCssPercent(value) } }),
            h("span.tick", { style: { left: toCssPercent(threshold) } }),
          ]
        : h("span.unmeasured", null, "nothing to measure"),
      lowest < value && h("span.lowest", { "data-under": lowest < threshold, style: { left: toCssPercent(lowest) } }),
    );
    return h(
      "li",
      { "data-under": isMeasured && value < threshold },
      h("span", null, DIMENSION_LABELS[name]),
      track,
      h("span.figure-text", null, formatScore(value)),
    );
  };
  return h("ul.bars", null, dimensions.map(renderRow));
}

/** Renders a bar chart. Each of `rows` is `[label, count, barAttributes]`. */
export function renderCountBars(rows) {
  const maxCount = Math.max(1, ...rows.map(([, count]) => count));
  const renderRow = ([label, count, attributes]) => {
    const bar = count > 0 && h("span.bar", { ...attributes, style: { width: toCssPercent(count / maxCount) } });
    return h(
      "li",
      null,
      h("span", null, label),
      h("span.track", null, bar),
      h("span.figure-text", null, formatNumber(count)),
    );
  };
  return h("ul.bars", null, rows.map(renderRow));
}

/**
 * Renders a histogram of scores. `counts` maps each bin's lower bound to its paper count.
 *
 * The axis starts at the tick at or below the lowest score, and no higher than `MAX_HISTOGRAM_START`.
 */
export function renderHistogram(counts) {
  const countsByBin = new Map(
    Object.entries(counts).map(([lowerBound, count]) => [Math.round(lowerBound * BIN_COUNT), count]),
  );
  const firstBin =
    BINS_PER_TICK * Math.floor(Math.min(MAX_HISTOGRAM_START * BIN_COUNT, ...countsByBin.keys()) / BINS_PER_TICK);
  const maxCount = Math.max(...countsByBin.values());
  const renderBin = (_, index) => {
    const [bin, count] = [firstBin + index, countsByBin.get(firstBin + index) ?? 0];
    const label = `${formatScore(bin / BIN_COUNT)} to ${formatScore((bin + 1) / BIN_COUNT)}: ${formatCount(count, "paper")}`;
    const bar =
      count > 0 &&
      h("span.bar", { style: { height: toCssPercent(count / maxCount) } }, h("span", null, formatNumber(count)));
    const attributes = {
      title: label,
      "aria-label": label,
      "data-from": bin % BINS_PER_TICK === 0 && String(bin / BIN_COUNT),
    };
    return h(count === maxCount ? "li.mode" : "li", attributes, bar);
  };
  const isDense = (BIN_COUNT - firstBin) * formatNumber(maxCount).length > MAX_LABEL_CHARS;
  return h(
    isDense ? "ol.histogram.dense" : "ol.histogram",
    { "aria-label": "Scores" },
    Array.from({ length: BIN_COUNT - firstBin }, renderBin),
  );
}

/** Renders each batch's mean score above its grade distribution. `batches` are ordered newest first. */
export function renderTrendChart(batches, currentId) {
  const scoredBatches = batches.filter((batch) => batch.overall).reverse();
  if (scoredBatches.length < 2) return h("p.muted", null, "A trend shows from the second batch on.");
  const axisMinimum = Math.min(
    MAX_TREND_AXIS_START,
    Math.floor(10 * Math.min(...scoredBatches.map((batch) => batch.overall.mean))) / 10,
  );
  const toX = (index) => toCssPercent((index + 0.5) / scoredBatches.length);
  const toY = (value) => toCssPercent(0.05 + (0.9 * (1 - value)) / (1 - axisMinimum));
  const describeBatch = (batch) =>
    `${formatDateTime(batch.started)}: mean ${formatScore(batch.overall.mean)} of ${formatCount(batch.overall.count, "paper")}`;
  const gridLines = [axisMinimum, (axisMinimum + 1) / 2, 1].map((value) => [
    svg("line.grid", { x1: 0, x2: "100%", y1: toY(value), y2: toY(value) }),
    svg("text", { x: -8, y: toY(value) }, formatScore(value)),
  ]);
  const points = scoredBatches.map((batch, index) => [
    index > 0 &&
      svg("line.course", {
        x1: toX(index - 1),
        y1: toY(scoredBatches[index - 1].overall.mean),
        x2: toX(index),
        y2: toY(batch.overall.mean),
      }),
    svg(
      "circle",
      { cx: toX(index), cy: toY(batch.overall.mean), r: batch.id === currentId ? 6 : 3.5 },
      svg("title", null, describeBatch(batch)),
    ),
  ]);
  const renderGradeStack = (batch) => {
    const gradeCounts = Object.entries(batch.grades).filter(([, count]) => count);
    const segments = gradeCounts.map(([grade, count]) =>
      h("span", { "data-grade": grade, style: { "flex-grow": count } }),
    );
    return h(
      "span",
      { title: gradeCounts.map(([grade, count]) => `${formatNumber(count)} ${grade}`).join(", ") },
      segments,
    );
  };
  return h(
    "div.trend",
    { role: "img", "aria-label": `From ${describeBatch(scoredBatches[0])}, to ${describeBatch(scoredBatches.at(-1))}` },
    svg("svg", null, gridLines, points),
    h("div.stacks", null, scoredBatches.map(renderGradeStack)),
    h(
      "div.ends",
      null,
      h("span", null, formatDateTime(scoredBatches[0].started)),
      h("span", null, formatDateTime(scoredBatches.at(-1).started)),
    ),
  );
}
