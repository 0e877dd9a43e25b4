// A multi-line display with several numbers is stored as several equations. If they fit, they are aligned at their
// relation symbols again.

import { throttleToFrame } from "../dom.js";

const CONTINUATION_INDENT_EM = 1.2; // past the relation above, for a line that starts with an operator
const pendingGroups = new Set();

const isEquation = (element) => element?.dataset.type === "equation";

/** Returns the consecutive equation elements that start at `firstElement`. */
function collectEquationGroup(firstElement) {
  const group = [];
  for (let element = firstElement; isEquation(element); element = element.nextElementSibling) group.push(element);
  return group;
}

/** Returns an equation's available width, and its extent to the `left` and `right` of its relation symbol. */
function measureEquation(element) {
  const content = element.querySelector(".wide-content");
  const box = content.getBoundingClientRect();
  const relation = content.querySelector(":is(.katex-base, .col-align-l > * > * > * > * > .mord) > .mrel");
  const isContinuation = /^[+−±×⋅]/.test(content.querySelector(".katex-html")?.textContent ?? "");
  const left = isContinuation
    ? -CONTINUATION_INDENT_EM * parseFloat(getComputedStyle(content).fontSize)
    : relation?.getBoundingClientRect().left - box.left;
  return { content, availableWidth: content.parentNode.clientWidth, left, right: box.width - left };
}

const scheduleAlignment = throttleToFrame(() => {
  const groups = [...pendingGroups].map((firstElement) => collectEquationGroup(firstElement).map(measureEquation));
  pendingGroups.clear();
  for (const lines of groups) {
    const [left, right] = ["left", "right"].map((side) => Math.max(...lines.map((line) => line[side])));
    const margin = (Math.min(...lines.map((line) => line.availableWidth)) - left - right) / 2; // NaN if a line has no relation
    for (const line of lines) {
      const centeredLeft = (line.availableWidth - line.left - line.right) / 2;
      line.content.style.translate = margin >= 0 ? `${margin + left - line.left - centeredLeft}px` : "";
    }
  }
});

const resizeObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    let firstElement = target.closest(".part");
    while (isEquation(firstElement.previousElementSibling)) firstElement = firstElement.previousElementSibling;
    if (target.isConnected) pendingGroups.add(firstElement);
    else resizeObserver.unobserve(target);
  }
  scheduleAlignment();
});

/** Keeps the equation `element` aligned with its adjacent equations whenever their sizes change. */
export function observeEquationAlignment(element) {
  if (!isEquation(element) || ![element.previousElementSibling, element.nextElementSibling].some(isEquation)) return;
  for (const container of element.querySelectorAll(".wide, .wide-content")) resizeObserver.observe(container);
}
