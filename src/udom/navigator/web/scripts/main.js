// The entry point: renders the view that the URL names.

import { createBatchListView } from "./batches/list.js";
import { createReviewView } from "./batches/review.js";
import { createBatchView } from "./batches/view.js";
import { dataSource } from "./data/source.js";
import { debounce, h, setChildren } from "./dom.js";
import { createLibraryView } from "./library/view.js";
import { createQualityView } from "./paper/quality.js";
import { createPaperView } from "./paper/view.js";
import { getCurrentRoute, isNavigationPending, markRouteRendered, replaceRoute } from "./routes.js";
import { header, updateHeader } from "./shell/header.js";
import { createCompareView } from "./tools/compare.js";
import { createDiffView } from "./tools/diff.js";
import { renderButton, toastContainer } from "./widgets.js";

/**
 * Each factory is `async (route, signal) => view`; `signal` aborts when the user leaves the view.
 *
 * A view has a `title` and a `node`. It may also have `renderHeader(route)`, which replaces the main links;
 * `focusTarget`; `onMount(scrollPosition)`; `getScrollPosition()`; and `tryNavigate(route, scrollPosition)`, which
 * returns true if the view handled the new route itself.
 */
const VIEW_FACTORIES = new Map(
  Object.entries({
    library: createLibraryView,
    read: createPaperView,
    proof: createPaperView,
    inspect: createPaperView,
    quality: createQualityView,
    batches: createBatchListView,
    batch: createBatchView,
    review: createReviewView,
    compare: createCompareView,
    diff: createDiffView,
  }),
);

const mainElement = h("main", { tabindex: -1 });
let currentView = null;
let viewController = new AbortController();

async function renderCurrentRoute() {
  const route = getCurrentRoute();
  markRouteRendered();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const scrollPosition = history.state?.place;
  if (currentView?.tryNavigate?.(route, scrollPosition)) return updateHeader(route, currentView);
  viewController.abort();
  const { signal } = (viewController = new AbortController());
  currentView = null;
  mainElement.setAttribute("aria-busy", "true");
  const view = await createView(route, signal).catch(createErrorView);
  if (signal.aborted) return;
  currentView = view;
  document.title = `${view.title} · UDOM`;
  updateHeader(route, view);
  const isFirstRender = !mainElement.firstChild;
  setChildren(mainElement, view.node).removeAttribute("aria-busy");
  if (!isFirstRender) (view.focusTarget || mainElement).focus({ preventScroll: true });
  if (view.onMount) view.onMount(scrollPosition);
  else scrollTo(0, scrollPosition ?? 0);
}

async function createView(route, signal) {
  if (!VIEW_FACTORIES.has(route.view)) throw new Error("There is no such view.");
  for (const name of route.params.keys()) {
    const isList = route.view === "compare" && name === "paper";
    if (!isList && new Set(route.params.getAll(name)).size > 1)
      throw new Error(`The parameter “${name}” takes one value, but the URL has several.`);
  }
  return VIEW_FACTORIES.get(route.view)(route, signal);
}

function createErrorView(error) {
  const actions = h(
    "p.row",
    null,
    renderButton("Try again", renderCurrentRoute, "primary"),
    h("a.button", { href: "#/" }, "Library"),
  );
  const body = [h("h1", null, "This cannot be shown"), h("p", { role: "alert" }, error.message), actions];
  return { title: "Not shown", node: h("div.page", null, h("div.notice", null, body)) };
}

/** Saves the scroll position in the history entry, so that Back and Reload restore it. */
function saveScrollPosition() {
  // During a pending navigation, the history entry already belongs to the next route.
  if (currentView && !isNavigationPending())
    history.replaceState({ place: currentView.getScrollPosition ? currentView.getScrollPosition() : scrollY }, "");
}

history.scrollRestoration = "manual";
addEventListener("hashchange", renderCurrentRoute);
addEventListener("scroll", debounce(saveScrollPosition, 250));
addEventListener("click", (event) => event.target.closest("a") && saveScrollPosition(), true);

const skipButton = h("button.skip.button", { onclick: () => mainElement.focus() }, "Skip to the content");
header.prepend(skipButton);
document.body.append(header, mainElement, toastContainer);
if (!location.hash && dataSource.localBatchId) replaceRoute("batch", { id: dataSource.localBatchId });
renderCurrentRoute();
