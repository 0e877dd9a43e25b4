// The page header.

import { dataSource } from "../data/source.js";
import { h, setChildren } from "../dom.js";
import { renderIconButton } from "../icons.js";
import { buildHref } from "../routes.js";
import { openMenu, renderMainLinks } from "./menu.js";

const headerContent = h("div.header-middle");
const homeHref =
  dataSource.localBatchId && !dataSource.hasPapers
    ? buildHref("batch", { id: dataSource.localBatchId })
    : buildHref("library");

export const header = h(
  "header.top",
  null,
  renderIconButton("menu", "Menu", openMenu),
  h(
    "a.brand",
    { href: homeHref, "aria-label": "UDOM" },
    h("img", { src: "viewer.files/icon.svg", alt: "" }),
    h("span", null, "UDOM"),
  ),
  headerContent,
  renderIconButton("theme", "Switch between light and dark", toggleTheme),
);

export function updateHeader(route, view) {
  header.classList.toggle("for-paper", Boolean(view.renderHeader));
  setChildren(
    headerContent,
    view.renderHeader?.(route) ?? h("nav.tabs.main-links", { "aria-label": "Views" }, renderMainLinks(route)),
  );
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  localStorage.setItem("udom-theme", dataset.theme);
}
