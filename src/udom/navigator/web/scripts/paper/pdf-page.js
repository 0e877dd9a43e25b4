// One PDF page, with an overlay of the components' bounding boxes.

import { h, setChildren, svg } from "../dom.js";
import { formatComponentName, formatSourceName } from "../format.js";

const BOX_PADDING_PT = 2;
const CONTENT_MARGIN_PT = 22; // remains on each side of the content after trimming
const LOAD_DELAY_MS = 60; // so that fast scrolling fetches no pages

const containsBox = (outer, inner) =>
  outer.page === inner.page &&
  outer.x0 <= inner.x0 + 1 &&
  outer.y0 <= inner.y0 + 1 &&
  outer.x1 >= inner.x1 - 1 &&
  outer.y1 >= inner.y1 - 1;
const computeArea = (box) => (box.x1 - box.x0) * (box.y1 - box.y0);

/** Returns a component's boxes, including the box of a figure's image unless another box contains it. */
export function getComponentBoxes({ position: { boxes }, artwork }) {
  return artwork && !boxes.some((box) => containsBox(box, artwork)) ? [artwork, ...boxes] : boxes;
}

export class PdfPage {
  regions = [];
  #pageInfo;
  #paper;
  #lostTextDiagnostics;
  #onSelect;
  #timer;
  #hasRenderedRegions = false;
  #imageContainer;
  #regionLayer = svg("g");
  #highlightLayer = svg("g");

  constructor(pageInfo, paper, lostTextDiagnostics, onSelect) {
    this.#pageInfo = pageInfo;
    this.#paper = paper;
    this.#lostTextDiagnostics = lostTextDiagnostics;
    this.#onSelect = onSelect;
    this.#imageContainer = h("div.sheet-image");
    const overlay = svg(
      "svg",
      { viewBox: `0 0 ${pageInfo.width} ${pageInfo.height}`, "aria-hidden": "true" },
      this.#regionLayer,
      this.#highlightLayer,
    );
    this.surface = h(
      "div.sheet-face",
      { style: { "aspect-ratio": `${pageInfo.width} / ${pageInfo.height}` } },
      this.#imageContainer,
      overlay,
    );
    const notes = lostTextDiagnostics.map((diagnostic) => h("p.lost-note", null, diagnostic.message));
    this.node = h("div.sheet", { "data-page": pageInfo.page }, h("div.sheet-frame", null, this.surface), notes);
  }

  /** The horizontal range of the content with its margins, in points. The whole page if no box is known. */
  get contentRange() {
    const boxes = [
      ...this.regions.map(({ box }) => box),
      ...this.#lostTextDiagnostics.flatMap((diagnostic) => diagnostic.boxes ?? []),
    ];
    const { width } = this.#pageInfo;
    if (!boxes.length) return { left: 0, width };
    const left = Math.max(0, Math.min(...boxes.map((box) => box.x0)) - CONTENT_MARGIN_PT);
    return { left, width: Math.min(width, Math.max(...boxes.map((box) => box.x1)) + CONTENT_MARGIN_PT) - left };
  }

  /** Crops the blank side margins, to enlarge the content. Most pages get `typicalWidth`, and so the same scale. */
  trimMargins(typicalWidth) {
    const [range, pageWidth] = [this.contentRange, this.#pageInfo.width];
    const width = Math.min(Math.max(typicalWidth, range.width), pageWidth);
    const left = Math.min(Math.max((pageWidth - width) / 2, range.left + range.width - width), range.left);
    this.surface.style.setProperty("--trimmed", left / pageWidth);
    this.surface.style.setProperty("--shown", width / pageWidth);
  }

  /** Loads or releases the page's image. Only pages near the viewport have one, so memory does not grow with length. */
  setNearViewport(isNear) {
    clearTimeout(this.#timer);
    this.isNearViewport = isNear;
    if (isNear) this.#timer = setTimeout(() => this.#renderPage(), LOAD_DELAY_MS);
    else setChildren(this.#imageContainer);
  }

  highlightBoxes(boxes) {
    if (boxes.length || this.#highlightLayer.firstChild)
      setChildren(
        this.#highlightLayer,
        boxes.map((box) => renderRectangle("rect.mark", box)),
      );
  }

  /** Returns `[left, top]` of `box` in the scroll container, in pixels. */
  getBoxOffset(box) {
    const scale = this.surface.clientWidth / this.#pageInfo.width;
    return [this.node.offsetLeft + box.x0 * scale, this.node.offsetTop + box.y0 * scale];
  }

  isBoxVisible(box, scroller) {
    const [top, bottom] = [box.y0, box.y1].map((y0) => this.getBoxOffset({ x0: 0, y0 })[1] - scroller.scrollTop);
    return top >= 0 && bottom <= scroller.clientHeight;
  }

  async #renderPage() {
    if (!this.#hasRenderedRegions) this.#renderRegions();
    const { page } = this.#pageInfo;
    try {
      const src = await this.#paper.fetchPageImageUrl(page);
      if (this.isNearViewport)
        setChildren(this.#imageContainer, h("img", { src, alt: `Page ${page}`, decoding: "async" }));
    } catch (error) {
      setChildren(this.#imageContainer, h("p", null, `Page ${page} cannot be shown. ${error.message}`));
    }
  }

  #renderRegions() {
    this.#hasRenderedRegions = true;
    const renderRegion = ({ box, component }) => {
      const attributes = {
        "data-source": component.source,
        "data-id": component.id,
        onclick: () => this.#onSelect(component.id),
      };
      const title = svg("title", null, `${formatComponentName(component)}, from ${formatSourceName(component.source)}`);
      return renderRectangle("rect.region", box, attributes, title);
    };
    // Smaller boxes are drawn last, so that they receive clicks.
    const regions = this.regions.toSorted((a, b) => computeArea(b.box) - computeArea(a.box)).map(renderRegion);
    setChildren(
      this.#regionLayer,
      regions,
      this.#lostTextDiagnostics
        .flatMap((diagnostic) => diagnostic.boxes ?? [])
        .map((box) => renderRectangle("rect.lost", box)),
    );
  }
}

function renderRectangle(selector, { x0, y0, x1, y1 }, attributes = {}, ...children) {
  const [width, height] = [x1 - x0, y1 - y0].map((side) => Math.max(0, side) + 2 * BOX_PADDING_PT);
  return svg(
    selector,
    { x: x0 - BOX_PADDING_PT, y: y0 - BOX_PADDING_PT, width, height, rx: 2, ...attributes },
    children,
  );
}
