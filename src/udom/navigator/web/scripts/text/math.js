// Formulas show their LaTeX source until `typesetMath` is called, so that a long paper opens without waiting for KaTeX.

import { h } from "../dom.js";

// With `trust` off a formula cannot make a link, load an image or set an attribute.
const KATEX_OPTIONS = { trust: false, strict: false, throwOnError: true, maxSize: 30, maxExpand: 1000 };

export function createFormulaPlaceholder(latex, { display = false, guessed = false } = {}) {
  const attributes = {
    "data-waiting": display ? "display" : "inline",
    title: guessed && "Guessed from the printed glyphs",
  };
  return h(guessed ? "span.math.guessed" : "span.math", attributes, latex);
}

/** Typesets every formula placeholder below `root`, and returns `root`. */
export function typesetMath(root) {
  for (const element of root.querySelectorAll("[data-waiting]")) {
    const displayMode = element.dataset.waiting === "display";
    delete element.dataset.waiting;
    try {
      element.replaceChildren(renderWithKatex(element.textContent, displayMode));
    } catch (error) {
      element.classList.add("unrendered");
      element.title = error.rawMessage ?? "KaTeX cannot draw this formula";
    }
  }
  return root;
}

/**
 * Renders `latex` as a DOM node.
 *
 * KaTeX emits a few `style` attributes, which the Content Security Policy blocks, so they are set through the CSSOM.
 */
function renderWithKatex(latex, displayMode) {
  const tree = katex.__renderToDomTree(latex, { ...KATEX_OPTIONS, displayMode });
  const hasStyles = moveStylesToDataAttributes(tree);
  const node = tree.toNode();
  if (hasStyles)
    for (const element of node.querySelectorAll("[data-style]")) element.style.cssText = element.dataset.style;
  return node;
}

/** Renames each `style` attribute in a KaTeX tree to `data-style`, and returns whether there was any. */
function moveStylesToDataAttributes({ attributes, children = [] }) {
  const hasStyle = Boolean(attributes?.style);
  if (hasStyle) {
    attributes["data-style"] = attributes.style;
    delete attributes.style;
  }
  return children.reduce((hasAnyStyle, child) => moveStylesToDataAttributes(child) || hasAnyStyle, hasStyle);
}
