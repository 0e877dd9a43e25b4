// The toolbar of the selected component, which copies its link or its content.

import { h, setChildren } from "../dom.js";
import { formatComponentName } from "../format.js";
import { renderIcon, renderIconButton } from "../icons.js";
import { typesetText } from "../text/rich-text.js";
import { showToast } from "../widgets.js";

const FORMAT_LABELS = { markdown: "Markdown", latex: "LaTeX", csv: "CSV", github: "GitHub" };

export class Toolbar {
  node = h("div.toolbar", { role: "group", "aria-label": "The chosen component", hidden: true });

  constructor(paper, onClose) {
    this.paper = paper;
    this.onClose = onClose;
  }

  showComponent(component) {
    this.node.hidden = !component;
    if (!component) return;
    const { paper } = this;
    const renderCopyButton = (label, iconName, fetchText) =>
      h(
        "button",
        { type: "button", "aria-label": `Copy ${label}`, onclick: () => copyToClipboard(label, fetchText) },
        renderIcon(iconName),
        label,
      );
    const hasFormula = ({ spans }) => spans.some((span) => span.type === "math");
    const isContainer = ["theorem", "proof"].includes(component.type);
    const children = isContainer ? paper.document.components.filter(({ parent }) => parent === component.id) : [];
    const isAvailable = { csv: Boolean(component.grids?.length), github: [component, ...children].some(hasFormula) };
    const formats = Object.entries(FORMAT_LABELS).filter(([format]) => isAvailable[format] ?? true);
    const page = component.position.boxes[0]?.page;
    setChildren(
      this.node,
      h(
        "span.toolbar-name",
        { "aria-live": "polite" },
        typesetText(formatComponentName(component)),
        page && h("span.muted", null, ` p. ${page}`),
      ),
      renderCopyButton("Link", "link", async () => new URL(paper.buildHref(component.id), location).href),
      formats.map(([format, label]) =>
        renderCopyButton(label, "copy", async () => (await paper.fetchClipboardTexts(component.id))[format]),
      ),
      renderIconButton("close", "Choose nothing", this.onClose),
    );
  }

  focus() {
    this.node.querySelector("button")?.focus();
  }
}

async function copyToClipboard(label, fetchText) {
  try {
    const textPromise = fetchText();
    if (navigator.clipboard) {
      // Passed as a promise, since Safari allows a clipboard write only synchronously in the click handler.
      const blob = textPromise.then((value) => new Blob([value], { type: "text/plain" }));
      await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
    } else copyWithExecCommand(await textPromise);
    showToast(`${label} copied`);
  } catch (error) {
    showToast(`Not copied: ${error.message}`);
  }
}

/** Copies `text` without the Clipboard API, which a remote page has only over HTTPS. */
function copyWithExecCommand(text) {
  const oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", oncopy, { once: true });
  if (!document.execCommand("copy")) throw new Error("the browser refused.");
}
