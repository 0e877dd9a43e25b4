// DOM helpers. A string child always becomes a text node, so a paper's text cannot inject markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * Creates an HTML element, in hyperscript style: `h("a.button", { href, onclick, style: { width } }, ...children)`.
 *
 * Attributes and children that are null, undefined or false are omitted.
 */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return populateElement(document.createElement(tag), classes, attributes, children);
}

/** Creates an SVG element. The parameters are those of `h`. */
export function svg(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return populateElement(document.createElementNS(SVG_NAMESPACE, tag), classes, attributes, children);
}

/** Replaces the children of `element`, and returns it. */
export function setChildren(element, ...children) {
  element.replaceChildren();
  return populateElement(element, [], null, children);
}

function populateElement(element, classes, attributes, children) {
  for (const name in attributes) {
    const value = attributes[name];
    if (isAbsent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const property in value) element.style.setProperty(property, value[property]);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (!isAbsent(child)) element.append(child);
  return element;
}

const isAbsent = (value) => value === null || value === undefined || value === false;

/** Renders a link to `url` that opens in a new tab, or plain text if the URL's scheme could run a script. */
export function renderExternalLink(url, ...children) {
  if (!/^(https?:\/\/|ftp:\/\/|mailto:)/i.test(url ?? "")) return h("span", null, children);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, children);
}

/** Returns a function that calls `callback` once it has not been called for `delayMs`. */
export function debounce(callback, delayMs) {
  let timer;
  return (...args) => {
    clearTimeout(timer);
    timer = setTimeout(callback, delayMs, ...args);
  };
}

/** Returns a function that calls `callback` at most once per animation frame. */
export function throttleToFrame(callback) {
  let isScheduled = false;
  return () => {
    if (isScheduled) return;
    isScheduled = true;
    requestAnimationFrame(() => {
      isScheduled = false;
      callback();
    });
  };
}

/** Returns whether a key was pressed without Ctrl, Meta or Alt, and outside any input field or dialog. */
export function isShortcutEvent(event) {
  const inputAncestor = event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
  return !(inputAncestor || event.ctrlKey || event.metaKey || event.altKey);
}
