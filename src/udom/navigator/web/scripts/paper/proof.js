// The side panel of the Proof view: the PDF's pages beside the text.

import { h, setChildren, throttleToFrame } from "../dom.js";
import { SOURCE_LABELS, formatCount, sum } from "../format.js";
import { renderIconButton } from "../icons.js";
import { renderError, renderNotice } from "../widgets.js";
import { PdfPage, getComponentBoxes } from "./pdf-page.js";

const TYPICAL_WIDTH_QUANTILE = 0.75; // of the pages' content widths

export class ProofPanel {
  node = h("aside.proof", { "aria-label": "The printed pages" });
  #paper;
  #container;
  #onSelect;
  #signal;
  #pdfPages = new Map();
  #scroller = h("div.sheets", { tabindex: 0, role: "group", "aria-label": "Pages" });
  #buildPromise = null;

  /** `container` encloses both this panel and the text, which shares the overlay's colours. */
  constructor(paper, container, onSelect, signal) {
    this.#paper = paper;
    this.#container = container;
    this.#onSelect = onSelect;
    this.#signal = signal;
  }

  onOpen() {
    this.#buildPromise ??= this.#buildPages().catch((error) => {
      setChildren(this.node, renderError(error));
      this.#buildPromise = null;
    });
  }

  /** Highlights the boxes of `component`, and scrolls to the first unless one is visible. */
  async selectComponent(component) {
    await this.#buildPromise;
    const boxes = component ? getComponentBoxes(component) : [];
    for (const [page, pdfPage] of this.#pdfPages) pdfPage.highlightBoxes(boxes.filter((box) => box.page === page));
    this.node.classList.toggle("unplaced", Boolean(component) && !boxes.length);
    if (boxes.length && !boxes.some((box) => this.#pdfPages.get(box.page)?.isBoxVisible(box, this.#scroller)))
      this.#scrollToBox(boxes[0], 0.25);
  }

  /** Scrolls the pages to the component `id`, to keep them in sync with the text. */
  async syncToComponent(id) {
    await this.#buildPromise;
    const component = this.#paper.componentsById.get(id);
    if (!component) this.#scroller.scrollTop = 0;
    // The position of a float or a footnote in the PDF does not follow the reading order.
    else if (!component.caption && component.type !== "footnote")
      this.#scrollToBox(getComponentBoxes(component)[0], 0.08);
  }

  #scrollToBox(box, viewportRatio) {
    const pdfPage = this.#pdfPages.get(box?.page);
    if (!pdfPage) return;
    const [left, top] = pdfPage.getBoxOffset(box);
    const isNearby = Math.abs(top - this.#scroller.scrollTop) < 2 * innerHeight;
    this.#scroller.scrollTo({
      left: left - 24,
      top: top - viewportRatio * this.#scroller.clientHeight,
      behavior: isNearby ? "auto" : "instant",
    });
  }

  async #buildPages() {
    const paper = this.#paper;
    const pages = await paper.listPages();
    if (!pages.length) {
      setChildren(
        this.node,
        renderNotice("No printed pages", h("p", null, "This paper has no PDF to check the text against.")),
      );
      return;
    }
    const lostTextDiagnostics = paper.document.diagnostics.filter(({ code }) => code === "text_lost");
    for (const page of pages) {
      this.#pdfPages.set(
        page.page,
        new PdfPage(
          page,
          paper,
          lostTextDiagnostics.filter((diagnostic) => diagnostic.page === page.page),
          this.#onSelect,
        ),
      );
    }
    for (const component of paper.document.components) {
      for (const box of getComponentBoxes(component)) this.#pdfPages.get(box.page)?.regions.push({ box, component });
    }
    const widths = [...this.#pdfPages.values()].map((pdfPage) => pdfPage.contentRange.width).sort((a, b) => a - b);
    for (const pdfPage of this.#pdfPages.values())
      pdfPage.trimMargins(widths[Math.floor(TYPICAL_WIDTH_QUANTILE * widths.length)]);
    const getPdfPage = (node) => this.#pdfPages.get(Number(node.dataset.page));
    const onIntersection = (entries) =>
      entries.forEach((entry) => getPdfPage(entry.target).setNearViewport(entry.isIntersecting));
    const observer = new IntersectionObserver(onIntersection, { root: this.#scroller, rootMargin: "80% 0px" });
    this.#signal.addEventListener("abort", () => observer.disconnect());
    setChildren(
      this.#scroller,
      [...this.#pdfPages.values()].map((pdfPage) => pdfPage.node),
    );
    for (const pdfPage of this.#pdfPages.values()) observer.observe(pdfPage.node);
    const noPositionNote = h("p.unplaced-note", null, "The chosen component was not found on any page.");
    setChildren(
      this.node,
      this.#renderControls(pages.at(-1).page),
      this.#renderLegend(lostTextDiagnostics),
      noPositionNote,
      this.#scroller,
    );
  }

  #renderControls(lastPageNumber) {
    const scroller = this.#scroller;
    const pageInput = h("input", { type: "number", min: 1, max: lastPageNumber, value: 1 });
    pageInput.addEventListener("change", () =>
      this.#scrollToBox({ page: Math.min(Math.max(pageInput.valueAsNumber, 1), lastPageNumber), x0: 0, y0: 0 }, 0.01),
    );
    const updatePageNumber = () => {
      const readingOffset = scroller.scrollTop + scroller.clientHeight / 3;
      const pageElement = [...scroller.children].findLast((node) => node.offsetTop <= readingOffset);
      if (pageElement && document.activeElement !== pageInput) pageInput.value = pageElement.dataset.page;
    };
    scroller.addEventListener("scroll", throttleToFrame(updatePageNumber));
    const zoomButton = renderIconButton("zoom", "Larger pages, with their margins", () => {
      const scrollRatio = scroller.scrollTop / scroller.scrollHeight;
      zoomButton.setAttribute("aria-pressed", scroller.classList.toggle("zoomed"));
      scroller.scrollTo({
        top: scrollRatio * scroller.scrollHeight,
        left: (scroller.scrollWidth - scroller.clientWidth) / 2,
        behavior: "instant",
      });
    });
    zoomButton.setAttribute("aria-pressed", "false");
    const overlaySwitch = h("input", { type: "checkbox", role: "switch" });
    overlaySwitch.addEventListener("change", () => this.#container.classList.toggle("overlaid", overlaySwitch.checked));
    return h(
      "div.side-head",
      null,
      h("label.page-number", null, "Page", pageInput, `of ${lastPageNumber}`),
      h("label.switch", null, overlaySwitch, "Sources and losses"),
      zoomButton,
    );
  }

  #renderLegend(lostTextDiagnostics) {
    const { components } = this.#paper.document;
    const entries = Object.entries(SOURCE_LABELS).map(([source, name]) => {
      const count = sum(components.map((component) => component.source === source));
      return count > 0 && h("span.key", { "data-source": source }, name, h("span.muted", null, count));
    });
    let nextIndex = 0;
    const scrollToNextLoss = () => {
      const { page, boxes } = lostTextDiagnostics[nextIndex++ % lostTextDiagnostics.length];
      this.#scrollToBox(boxes?.[0] ?? { page, x0: 0, y0: 0 }, 0.25);
    };
    const lossEntry = lostTextDiagnostics.length
      ? h(
          "button.key.text-button",
          { type: "button", "data-source": "lost", title: "Go to the next", onclick: scrollToNextLoss },
          `Printed but missing, on ${formatCount(lostTextDiagnostics.length, "page")}`,
        )
      : h("span.muted", null, "No loss reported");
    return h("div.legend", null, entries, lossEntry);
  }
}
