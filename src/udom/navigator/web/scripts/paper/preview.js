// A popover that previews the target of a citation, an equation number or a cross-reference.

import { h, setChildren } from "../dom.js";
import { formatComponentName } from "../format.js";
import { renderComponent } from "../text/blocks.js";
import { loadImages } from "../text/figures.js";
import { typesetMath } from "../text/math.js";
import { observeOverflow } from "../text/overflow.js";

const HOVER_DELAY_MS = 140; // lets the pointer cross a link, or move from it to the popover
const MARGIN_PX = 10;
const MAX_ANCHOR_SHIFT_PX = 30; // the popover closes when its link moves farther
const MAX_TARGET_COUNT = 12;
const MAX_FOLLOWING_COMPONENTS = 5;
const MIN_SPACE_BELOW_PX = 420; // with more, the popover opens below the link even if there is more space above
const MAX_HEIGHT_PX = 520;

/** Creates the popover for the internal links in the element `article`, and returns it. */
export function createPreviewPopover(article, paper, signal) {
  const popover = h("div.preview.typeset", { id: "preview", role: "group", "aria-label": "Preview", hidden: true });
  let anchor = null;
  let anchorTop;
  let timer;
  let isTouch = false;

  const runAfterDelay = (callback) => {
    clearTimeout(timer);
    timer = setTimeout(callback, HOVER_DELAY_MS);
  };
  const findInternalLink = (event) => {
    const link = event.target.closest("a.pointer");
    return link && article.contains(link) && !link.matches(".equation-number a") ? link : null;
  };

  function cancelAndClose() {
    clearTimeout(timer);
    closePopover();
  }

  function closePopover() {
    anchor?.removeAttribute("aria-describedby");
    anchor = null;
    popover.hidden = true;
  }

  function showPopover(link) {
    cancelAndClose();
    anchor = link;
    anchorTop = link.getBoundingClientRect().top;
    link.setAttribute("aria-describedby", popover.id);
    const targets = JSON.parse(link.dataset.targets).map((id) => paper.componentsById.get(id));
    setChildren(
      popover,
      targets
        .filter(Boolean)
        .slice(0, MAX_TARGET_COUNT)
        .map((target) => renderExcerpt(target, paper)),
    );
    popover.hidden = false;
    observeOverflow(typesetMath(popover));
    loadImages(popover, paper);
    positionPopover(popover, link);
  }

  const addListener = (type, listener, capture = false) => addEventListener(type, listener, { signal, capture });
  addListener("pointerover", (event) => {
    const link = findInternalLink(event);
    if (event.pointerType === "touch") return;
    if (popover.contains(event.target) || (link && link === anchor)) clearTimeout(timer);
    else runAfterDelay(link ? () => showPopover(link) : cancelAndClose);
  });
  addListener("focusin", (event) => {
    const link = findInternalLink(event);
    if (link?.matches(":focus-visible"))
      requestAnimationFrame(() => showPopover(link)); // after the browser has scrolled to it
    else if (!link && !popover.contains(event.target)) cancelAndClose();
  });
  addListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
  addListener(
    "click",
    (event) => {
      // A touch screen has no hover, so the first tap opens the preview.
      const link = findInternalLink(event);
      if (isTouch && link && link !== anchor) {
        event.preventDefault();
        showPopover(link);
      } else if (event.target.closest("a") || !popover.contains(event.target)) cancelAndClose();
    },
    true,
  );
  addListener("keydown", (event) => event.key === "Escape" && cancelAndClose());
  // Scroll anchoring also fires this event, while formulas above the viewport are typeset.
  addListener("scroll", () => {
    if (!anchor) return;
    if (
      anchor.matches(":focus-visible") ||
      Math.abs(anchor.getBoundingClientRect().top - anchorTop) < MAX_ANCHOR_SHIFT_PX
    )
      positionPopover(popover, anchor);
    else closePopover();
  });
  return popover;
}

function renderExcerpt(target, paper) {
  const { components } = paper.document;
  const following = components.slice(components.indexOf(target) + 1).slice(0, MAX_FOLLOWING_COMPONENTS);
  const continuation =
    target.type === "heading" ? following.slice(0, 1) : following.filter((component) => component.parent === target.id);
  const page = target.position.boxes[0]?.page;
  const link = h(
    "a",
    { href: paper.buildHref(target.id), "data-jump": target.id },
    `Go to ${formatComponentName(target).replaceAll("$", "")}`,
  );
  return h(
    "div.excerpt",
    null,
    [target, ...continuation].map((component) => renderComponent(component, paper)),
    h("p.excerpt-foot", null, link, page && `page ${page}`),
  );
}

function positionPopover(popover, link) {
  const linkRect = link.getClientRects()[0];
  const [spaceAbove, spaceBelow] = [linkRect.top - 56, innerHeight - linkRect.bottom].map(
    (space) => space - 2 * MARGIN_PX,
  );
  const opensBelow = spaceBelow > spaceAbove || spaceBelow > MIN_SPACE_BELOW_PX;
  // Stay within the text column, so as not to cover a PDF page.
  const maxLeft = link.closest(".column").getBoundingClientRect().right - popover.offsetWidth - MARGIN_PX;
  Object.assign(popover.style, {
    left: `${Math.max(MARGIN_PX, Math.min(linkRect.left - 48, maxLeft))}px`,
    top: opensBelow ? `${linkRect.bottom + 6}px` : "auto",
    bottom: opensBelow ? "auto" : `${innerHeight - linkRect.top + 6}px`,
    maxHeight: `${Math.min(opensBelow ? spaceBelow : spaceAbove, MAX_HEIGHT_PX)}px`,
  });
}
