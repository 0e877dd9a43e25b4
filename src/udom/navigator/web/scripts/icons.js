import { h, svg } from "./dom.js";

const ICON_PATHS = {
  menu: "M4 6h16M4 12h16M4 18h16",
  close: "M6 6l12 12M18 6L6 18",
  search: "M11 4a7 7 0 1 0 0 14a7 7 0 0 0 0-14M16 16l4.5 4.5",
  theme: "M12 4a8 8 0 1 0 0 16a8 8 0 0 0 0-16v16M12 8h6.9M12 12h8M12 16h6.9",
  outline: "M4 6h16M9 12h11M9 18h11M4.5 12h.5M4.5 18h.5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  link: "M9.5 14.5l5-5M11 7l2-2a4.2 4.2 0 0 1 6 6l-2 2M13 17l-2 2a4.2 4.2 0 0 1-6-6l2-2",
  plus: "M12 5v14M5 12h14",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  zoom: "M11 4a7 7 0 1 0 0 14a7 7 0 0 0 0-14M16 16l4.5 4.5M8 11h6M11 8v6",
};

export function renderIcon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICON_PATHS[name] }));
}

export function renderIconButton(name, label, onclick) {
  return h("button.icon-button", { type: "button", "aria-label": label, title: label, onclick }, renderIcon(name));
}
