// The paper's text. All of it is in the DOM, for the browser's Find, but only the part near the viewport is laid out
// and typeset.

import { h } from "../dom.js";
import { renderComponent } from "../text/blocks.js";
import { observeEquationAlignment } from "../text/equation-alignment.js";
import { loadImages } from "../text/figures.js";
import { typesetMath } from "../text/math.js";
import { observeOverflow } from "../text/overflow.js";
import { renderFrontMatter } from "./front-matter.js";

const LINES_PER_CHUNK = 36; // about one viewport of text
const CHARS_PER_LINE = 76;
const MAX_FRONT_NOTE_COUNT = 4; // up to this many paragraphs before the abstract are notes, set in small type
const RENDER_BUDGET_MS = 5; // between two frames
const READING_LINE_PX = 80; // from the top of the viewport

export class Article {
  #paper;
  #elementsById = new Map();
  #chunks = [];
  #pendingElements = new Set();
  #renderedElements = new WeakSet();
  #timer = null;

  constructor(paper, signal) {
    this.#paper = paper;
    this.#buildChunks();
    this.node = h("article.typeset", null, typesetMath(renderFrontMatter(paper)), this.#chunks);
    const observer = new IntersectionObserver((entries) => this.#onIntersection(entries), { rootMargin: "150% 0px" });
    for (const chunk of this.#chunks) observer.observe(chunk);
    signal.addEventListener("abort", () => observer.disconnect());
    addEventListener("beforeprint", () => this.#elementsById.forEach((element) => this.#renderElement(element)), {
      signal,
    });
  }

  getElement(id) {
    return this.#elementsById.get(id);
  }

  /** Scrolls the component `id` to `top` pixels from the top of the viewport; without an id, scrolls to the title. */
  scrollToComponent(id, top = READING_LINE_PX + 24) {
    const element = this.#elementsById.get(id);
    const index = element ? this.#chunks.indexOf(element.parentNode) : 0;
    for (const chunk of this.#chunks.slice(Math.max(0, index - 1), index + 2)) {
      chunk.classList.add("near");
      for (const neighbour of chunk.children) this.#renderElement(neighbour);
    }
    if (element) scrollBy(0, element.getBoundingClientRect().top - top);
    else scrollTo(0, 0);
  }

  /** Returns the id of the component at the reading line, or null at the title. */
  getCurrentComponentId() {
    const isAboveReadingLine = (element) => element.getBoundingClientRect().top <= READING_LINE_PX + 28;
    let [low, high] = [0, this.#chunks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isAboveReadingLine(this.#chunks[middle])) low = middle + 1;
      else high = middle;
    }
    return low ? ([...this.#chunks[low - 1].children].findLast(isAboveReadingLine)?.dataset.id ?? null) : null;
  }

  #buildChunks() {
    const paper = this.#paper;
    const { components } = paper;
    const abstractIndex = components.findIndex((component) => component.type === "abstract");
    let lineCount = Infinity;
    components.forEach((component, index) => {
      const continuesEquation = component.type === "equation" && components[index - 1]?.type === "equation";
      if (lineCount > (continuesEquation ? 2 * LINES_PER_CHUNK : LINES_PER_CHUNK)) {
        this.#chunks.push(h("div.chunk"));
        lineCount = 0;
      }
      const container = this.#findContainer(component);
      const attributes = {
        "data-id": component.id,
        "data-type": component.type,
        "data-source": component.source,
        "data-before-abstract":
          index < abstractIndex && abstractIndex <= MAX_FRONT_NOTE_COUNT && component.type === "paragraph",
        "data-within": container?.type,
        "data-last": Boolean(container) && this.#findContainer(components[index + 1]) !== container,
      };
      const label = index === abstractIndex && h("h2.abstract-label", null, component.label ?? "Abstract");
      const element = h("div.part", attributes, label, renderComponent(component, paper));
      this.#elementsById.set(component.id, element);
      lineCount += estimateLineCount(component);
      this.#chunks.at(-1).append(element);
      this.#chunks.at(-1).style.setProperty("--lines", lineCount);
    });
  }

  /** Returns the theorem or proof that `component` is or belongs to, if any. */
  #findContainer(component) {
    const candidates = [component, this.#paper.componentsById.get(component?.parent)];
    return candidates.find((candidate) => candidate?.type === "theorem" || candidate?.type === "proof");
  }

  #onIntersection(entries) {
    for (const { target, isIntersecting } of entries) {
      for (const element of target.children) {
        if (isIntersecting && !this.#renderedElements.has(element)) this.#pendingElements.add(element);
        else this.#pendingElements.delete(element);
      }
      if (!isIntersecting) target.classList.remove("near");
    }
    this.#renderPending();
  }

  /** Renders pending elements for `RENDER_BUDGET_MS`, and schedules itself again if any remain. */
  #renderPending() {
    clearTimeout(this.#timer);
    const deadline = performance.now() + RENDER_BUDGET_MS;
    for (const element of this.#pendingElements) {
      this.#renderElement(element);
      if (performance.now() > deadline) break;
    }
    if (this.#pendingElements.size) this.#timer = setTimeout(() => this.#renderPending());
  }

  /** Typesets the formulas of `element`, loads its images and observes its size, once. */
  #renderElement(element) {
    this.#pendingElements.delete(element);
    if (this.#renderedElements.has(element)) return;
    this.#renderedElements.add(element);
    observeOverflow(typesetMath(element));
    observeEquationAlignment(element);
    loadImages(element, this.#paper);
  }
}

/** Estimates a component's height in lines, which is used until it is laid out. */
function estimateLineCount({ type, text, grids }) {
  if (type === "figure") return 14;
  if (type === "table") return 3 + grids.reduce((rowCount, grid) => rowCount + (grid.cells.at(-1)?.row ?? 0) + 1, 0);
  if (type === "equation" || type === "heading") return 2.5;
  return Math.ceil(text.length / CHARS_PER_LINE) + 0.5;
}
