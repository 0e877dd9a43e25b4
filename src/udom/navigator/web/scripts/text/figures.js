// Figures, with about the size and arrangement that they have in the PDF. `loadImages` loads their images later.

import { h } from "../dom.js";
import { sum } from "../format.js";
import { openDialog } from "../widgets.js";
import { renderRichText, renderTextWithMath } from "./rich-text.js";
import { renderCaption } from "./tables.js";

const EM_PER_POINT = 0.1; // body text in a PDF is about 10 points
const MAX_HEIGHT_RATIO_TO_PDF = 1.05;
const DEFAULT_ASPECT_RATIO = 1.6; // width divided by height

export function renderFigure(component, paper) {
  const { artwork, images, subfigures, label } = component;
  const renderImage = (path) => {
    const image = h("img", { "data-path": path, alt: label ?? "Figure" });
    return h("button.picture", { type: "button", title: "Enlarge", onclick: () => openImageDialog(image) }, image);
  };
  const renderSubcaption = (subfigure) =>
    h(
      "p.subcaption",
      null,
      subfigure.label && [renderTextWithMath(subfigure.label), " "],
      renderRichText(subfigure.caption, paper),
    );
  const subfigurePaths = new Set(subfigures.flatMap((subfigure) => subfigure.images));
  const panels = [
    ...images.filter((path) => !subfigurePaths.has(path)).map((path) => h("div.panel", null, renderImage(path))),
    ...subfigures
      .filter((subfigure) => subfigure.images.length)
      .map((subfigure) => h("div.panel", null, subfigure.images.map(renderImage), renderSubcaption(subfigure))),
  ];
  const style = artwork && {
    "--printed-width": `${(artwork.x1 - artwork.x0) * EM_PER_POINT}em`,
    "--printed-shape": (artwork.x1 - artwork.x0) / Math.max(1, artwork.y1 - artwork.y0),
  };
  return h(
    "figure.figure",
    null,
    panels.length ? h("div.panels.loading", { style }, panels) : h("p.no-image", null, "No image"),
    subfigures.filter((subfigure) => !subfigure.images.length && subfigure.caption.text).map(renderSubcaption),
    renderCaption(component, paper),
  );
}

/** Loads and arranges the images of all figures below `root` that are not loaded yet. */
export function loadImages(root, paper) {
  const loadImage = async (image) => {
    try {
      image.src = await paper.fetchFigureUrl(image.dataset.path);
      await image.decode();
    } catch {
      image.parentNode.replaceWith(h("p.no-image", null, "The image could not be loaded"));
    }
  };
  const loadPanels = async (panels) => {
    await Promise.all([...panels.querySelectorAll("img")].map(loadImage));
    arrangePanels(panels);
    panels.classList.remove("loading");
  };
  return Promise.all([...root.querySelectorAll(".panels.loading")].map(loadPanels));
}

/** Arranges the panels in rows of uniform height, with the column count that best matches the PDF's aspect ratio. */
function arrangePanels(container) {
  const panels = [...container.children];
  const getRelativeHeight = (image) => image.naturalHeight / image.naturalWidth || 0.75;
  const aspectRatios = panels.map((panel) => 1 / (sum([...panel.querySelectorAll("img")].map(getRelativeHeight)) || 1));
  const pdfAspectRatio = Number(container.style.getPropertyValue("--printed-shape"));
  const splitIntoRows = (items, columnCount) =>
    Array.from({ length: Math.ceil(items.length / columnCount) }, (_, row) =>
      items.slice(row * columnCount, (row + 1) * columnCount),
    );
  const getRowWidth = (row, columnCount) => (sum(row) * columnCount) / row.length;
  const getTotalHeight = (columnCount) =>
    sum(splitIntoRows(aspectRatios, columnCount).map((row) => 1 / getRowWidth(row, columnCount)));
  const getAspectError = (columnCount) =>
    Math.abs(Math.log((pdfAspectRatio || DEFAULT_ASPECT_RATIO) * getTotalHeight(columnCount)));
  const columnCount = panels
    .map((_, index) => index + 1)
    .reduce((best, next) => (getAspectError(next) < getAspectError(best) ? next : best));
  panels.forEach((panel, index) => panel.style.setProperty("flex-grow", 100 * aspectRatios[index]));
  container.replaceChildren(
    ...splitIntoRows(panels, columnCount).map((row) =>
      h("div.panel-row", { style: { width: `${(100 * row.length) / columnCount}%` } }, row),
    ),
  );
  // Panels that are far apart in the PDF would become too tall if they filled the figure's width.
  if (pdfAspectRatio)
    container.style.setProperty(
      "--share",
      Math.min(1, MAX_HEIGHT_RATIO_TO_PDF / (pdfAspectRatio * getTotalHeight(columnCount))),
    );
  const singleImage = panels.length === 1 && container.querySelector("img");
  if (!pdfAspectRatio && singleImage?.naturalWidth)
    container.style.setProperty("--printed-width", `${singleImage.naturalWidth * 0.7}px`);
}

function openImageDialog(image) {
  openDialog("enlarged", image.alt, h("img", { src: image.src, alt: "" }));
}
