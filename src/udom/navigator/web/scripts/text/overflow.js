// A formula or table that is wider than the text is scaled down to `MIN_SCALE`, and then scrolls. A table first expands
// into the margin.

import { h, throttleToFrame } from "../dom.js";

const MIN_SCALE = 0.74;
const MIN_SCALE_INCREASE = 0.04; // hysteresis, so that the scale does not oscillate
const pendingContainers = new Set();
const previousWidths = new WeakMap();

const scheduleRescale = throttleToFrame(() => {
  // All are measured before any is changed, so that the page is laid out once.
  const measurements = [...pendingContainers].map((container) => [
    container,
    container.clientWidth,
    container.firstChild.offsetWidth,
  ]);
  pendingContainers.clear();
  for (const [container, availableWidth, contentWidth] of measurements) {
    if (!availableWidth || !contentWidth) continue;
    const scale = Number(container.style.getPropertyValue("--fit") || 1);
    const hasGrown = availableWidth > previousWidths.get(container);
    previousWidths.set(container, availableWidth);
    if (hasGrown && scale < 1) {
      // Wrapping cells fill any width, so the required width can only be measured at full scale.
      container.style.removeProperty("--fit");
      pendingContainers.add(container);
      scheduleRescale();
      continue;
    }
    if (contentWidth > availableWidth)
      requestTableWidth(container.closest(".part[data-type=table]"), contentWidth / scale);
    const requiredScale = (scale * availableWidth) / contentWidth;
    const newScale = requiredScale >= 1 ? 1 : Math.max(MIN_SCALE, requiredScale - 0.01);
    if (newScale < scale ? contentWidth > availableWidth : newScale - scale > MIN_SCALE_INCREASE)
      container.style.setProperty("--fit", newScale.toFixed(3));
    container.classList.toggle("scrolls", requiredScale < MIN_SCALE);
    if (requiredScale < MIN_SCALE) container.tabIndex = 0;
    else container.removeAttribute("tabindex");
  }
});

function requestTableWidth(tableElement, width) {
  if (tableElement && width > tableElement.style.getPropertyValue("--wanted"))
    tableElement.style.setProperty("--wanted", Math.ceil(width) + 4);
}

const resizeObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.isConnected) pendingContainers.add(target.closest(".wide"));
    else resizeObserver.unobserve(target);
  }
  scheduleRescale();
});

export const renderOverflowContainer = (label, content) =>
  h("div.wide", { role: "group", "aria-label": label }, h("div.wide-content", null, content));

/** Rescales the overflow containers below `root` whenever their sizes change. */
export function observeOverflow(root) {
  for (const element of root.querySelectorAll(".wide, .wide-content")) resizeObserver.observe(element);
}
