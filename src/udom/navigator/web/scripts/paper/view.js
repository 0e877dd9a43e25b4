// The Read, Proof and Inspect views: the paper's text, with the outline, the PDF's pages or the inspector beside it.

import { h, isShortcutEvent, setChildren, throttleToFrame } from "../dom.js";
import { renderIconButton } from "../icons.js";
import { navigateTo, replaceRoute } from "../routes.js";
import { showToast } from "../widgets.js";
import { Article } from "./article.js";
import { Inspector } from "./inspector.js";
import { Outline } from "./outline.js";
import { createPreviewPopover } from "./preview.js";
import { ProofPanel } from "./proof.js";
import { loadPaper, registerTabShortcuts, renderPaperHeader } from "./shared.js";
import { Toolbar } from "./toolbar.js";

const MODES = ["read", "proof", "inspect"];
const MIN_VISIBLE_TOP_PX = 48;
const TOOLBAR_CLEARANCE_PX = 110; // a component that starts closer to the bottom counts as not visible

const lastScrollPositions = new Map(); // by paper name

export async function createPaperView(route, signal) {
  return new PaperView(await loadPaper(route.params.get("paper")), route, signal);
}

class PaperView {
  #paper;
  #route;
  #mode;
  #selectedId = null;
  #syncedId = null; // the component that the side panel was last synchronized to
  #positionBeforeResize = null;
  #viewportWidth = innerWidth;
  #panels;
  #panelContainer = h("div.side");

  constructor(paper, route, signal) {
    this.#paper = paper;
    this.#route = route;
    this.title = paper.title.replaceAll("$", "");
    this.article = new Article(paper, signal);
    this.outline = new Outline(paper);
    this.toolbar = new Toolbar(paper, () => this.#selectComponent(null));
    const column = h("div.column", null, this.article.node, this.toolbar.node);
    this.node = h(
      "div.paper",
      null,
      this.outline.node,
      column,
      this.#panelContainer,
      createPreviewPopover(this.article.node, paper, signal),
    );
    this.#panels = {
      proof: new ProofPanel(paper, this.node, (id) => this.#selectAndReveal(id), signal),
      inspect: new Inspector(paper),
    };
    addEventListener(
      "scroll",
      throttleToFrame(() => signal.aborted || this.#onScroll()),
      { signal },
    );
    addEventListener("resize", () => this.#onResize(), { signal });
    signal.addEventListener(
      "abort",
      () => this.node.isConnected && lastScrollPositions.set(paper.name, this.getScrollPosition()),
    );
    addEventListener("click", (event) => this.#onClick(event), { signal });
    addEventListener("keydown", (event) => this.#onKeyDown(event), { signal });
    registerTabShortcuts(signal);
  }

  renderHeader({ view }) {
    const contentsButton = renderIconButton("outline", "Contents", () => this.outline.openAsDrawer());
    contentsButton.classList.add("contents-button");
    contentsButton.dataset.mode = view;
    const [title, tabs] = renderPaperHeader(this.#paper, view);
    return [title, contentsButton, tabs];
  }

  /** Returns `{ id, top }`: a visible component, and its offset from the top of the viewport. */
  getScrollPosition() {
    const getTop = (id) => this.article.getElement(id)?.getBoundingClientRect().top;
    const id = this.#isVisible(this.#selectedId) ? this.#selectedId : this.article.getCurrentComponentId();
    return { id, top: getTop(id) };
  }

  onMount(scrollPosition) {
    this.#showRoute(
      this.#route,
      scrollPosition ?? (this.#route.params.has("at") ? null : lastScrollPositions.get(this.#paper.name)),
    );
  }

  /** Shows `route` in place if it is a text view of the same paper, and returns whether it was. */
  tryNavigate(route, scrollPosition) {
    const canHandle = MODES.includes(route.view) && route.params.get("paper") === this.#paper.name;
    if (canHandle)
      this.#showRoute(
        route,
        scrollPosition ??
          (route.view !== this.#mode && route.params.get("at") === this.#selectedId ? this.getScrollPosition() : null),
      );
    return canHandle;
  }

  #showRoute({ view, params }, scrollPosition) {
    const componentId = params.get("at");
    if (view !== this.#mode) {
      this.node.dataset.mode = this.#mode = view;
      setChildren(this.#panelContainer, this.#panels[view]?.node);
      this.#panels[view]?.onOpen();
    }
    this.article.scrollToComponent(scrollPosition ? scrollPosition.id : componentId, scrollPosition?.top);
    if (componentId && !this.#paper.componentsById.has(componentId))
      showToast(`This paper has no component ${componentId}.`);
    this.#selectComponent(this.#paper.componentsById.has(componentId) ? componentId : null);
    this.#syncedId = this.article.getCurrentComponentId();
    this.outline.syncToComponent(this.#isVisible(this.#selectedId) ? this.#selectedId : this.#syncedId);
    if (!this.#isVisible(this.#selectedId)) this.#panels[view]?.syncToComponent(this.#syncedId);
    else this.#focusComponent(this.#selectedId);
  }

  #selectComponent(id) {
    this.article.getElement(this.#selectedId)?.classList.remove("chosen");
    this.article.getElement(id)?.classList.add("chosen");
    this.#selectedId = id;
    replaceRoute(this.#mode, { paper: this.#paper.name, at: id });
    this.toolbar.showComponent(this.#paper.componentsById.get(id));
    this.#panels[this.#mode]?.selectComponent(this.#paper.componentsById.get(id));
    this.#positionBeforeResize = this.getScrollPosition();
  }

  /** Selects and focuses the component `id`, and scrolls to it unless it is visible. */
  #selectAndReveal(id) {
    if (!this.#isVisible(id)) this.article.scrollToComponent(id, innerHeight / 5);
    this.#selectComponent(id);
    this.#focusComponent(id);
  }

  /** Focuses the component `id`, so that Tab continues from it and a screen reader announces it. */
  #focusComponent(id) {
    const element = this.article.getElement(id);
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
  }

  #isVisible(id) {
    const box = this.article.getElement(id)?.getBoundingClientRect();
    const panelBox = this.#panelContainer.getBoundingClientRect();
    const visibleBottom = panelBox.height && panelBox.left === 0 ? panelBox.top : innerHeight; // on a phone, the panel is below the text
    return Boolean(box) && box.top >= MIN_VISIBLE_TOP_PX && box.top < visibleBottom - TOOLBAR_CLEARANCE_PX;
  }

  /** Restores the scroll position, which the browser loses when text reflows after a rotation or a zoom. */
  #onResize() {
    if (innerWidth === this.#viewportWidth || !this.#positionBeforeResize) return;
    this.#viewportWidth = innerWidth;
    const { id, top } = this.#positionBeforeResize;
    this.article.scrollToComponent(id, Math.min(Math.max(top, 60), innerHeight / 4));
    if (id && id === this.#selectedId) this.#selectComponent(id);
    else this.#panels[this.#mode]?.syncToComponent(id);
  }

  #onScroll() {
    if (innerWidth === this.#viewportWidth) this.#positionBeforeResize = this.getScrollPosition();
    const id = this.article.getCurrentComponentId();
    if (id === this.#syncedId) return;
    this.#syncedId = id;
    this.outline.syncToComponent(id);
    if (!this.#isVisible(this.#selectedId)) this.#panels[this.#mode]?.syncToComponent(id);
  }

  #onClick(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const link = event.target.closest("a[data-view], a[data-jump], a.pointer");
    const element = event.target.closest("article .part");
    if (link) {
      // Links point to the Read view. A click stays in the current view, and a tab preserves the selection.
      event.preventDefault();
      const { view, jump, targets } = link.dataset;
      const componentId = view ? this.#selectedId : (jump ?? JSON.parse(targets)[0]) || null;
      if (view || componentId !== this.#selectedId)
        navigateTo(view ?? this.#mode, { paper: this.#paper.name, at: componentId });
      else this.article.scrollToComponent(componentId);
    } else if (element && !event.target.closest("a, button") && getSelection().isCollapsed) {
      this.#selectComponent(
        element.dataset.id === this.#selectedId && this.#mode === "read" ? null : element.dataset.id,
      );
    }
  }

  #onKeyDown(event) {
    if (!isShortcutEvent(event)) return;
    const key = event.key.toLowerCase();
    const { components } = this.#paper;
    if (key === "j" || key === "k") {
      const isSelectionVisible = this.#isVisible(this.#selectedId);
      const currentIndex = components.findIndex(
        ({ id }) => id === (isSelectionVisible ? this.#selectedId : this.article.getCurrentComponentId()),
      );
      const next = components[isSelectionVisible ? currentIndex + (key === "j" ? 1 : -1) : Math.max(0, currentIndex)];
      if (next) this.#selectAndReveal(next.id);
    } else if (key === "c") this.toolbar.focus();
    else if (key === "escape" && this.#mode === "read") this.#selectComponent(null);
  }
}
