// Routing. URLs have the form `#/view?name=value`, so they need no support from the host.

let renderedHash = location.hash;

export function getCurrentRoute() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "library", params: new URLSearchParams(query) };
}

/** Returns `params` as a query string. An array value repeats its name, and empty values are omitted. */
export function buildQueryString(params) {
  const pairs = Object.entries(params).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value !== null && value !== undefined && value !== ""));
  return query.size ? `?${query.toString().replaceAll("%3A", ":").replaceAll("%2F", "/")}` : "";
}

export const buildHref = (view, params = {}) => `#/${view === "library" ? "" : view}${buildQueryString(params)}`;

export function navigateTo(view, params) {
  location.hash = buildHref(view, params);
}

/** Records that the current URL is the one being rendered. */
export function markRouteRendered() {
  renderedHash = location.hash;
}

/** Returns whether the URL has changed, but its `hashchange` event has not been handled yet. */
export function isNavigationPending() {
  return location.hash !== renderedHash;
}

/**
 * Replaces the URL without adding a history entry or rendering again.
 * Does nothing while a navigation is pending, since that navigation would be lost.
 */
export function replaceRoute(view, params) {
  if (isNavigationPending()) return;
  history.replaceState(history.state, "", buildHref(view, params));
  markRouteRendered();
}
