// What the reader has chosen. It lives in the address, so that reload, Back and a shared link all restore it.

/** The filters that take a list of values, by the column that each tests. `case` takes words to search for. */
export const FILTERS = { place: "System", library: "Library", workload: "Workload", dtype: "Data type" };
// `a` and `b` are the two sides of the comparison, and `result` is the id of the result whose details are open.
const TEXTS = ["case", "a", "b", "result", "section"];

export function choicesIn(hash) {
  const query = new URLSearchParams(hash.replace(/^#/, ""));
  return Object.fromEntries([
    ...Object.keys(FILTERS).map((name) => [name, query.getAll(name)]),
    ...TEXTS.map((name) => [name, query.get(name) ?? ""]),
  ]);
}

export function hashOf(choices) {
  const pairs = Object.entries(choices).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

export const NO_FILTERS = { ...Object.fromEntries(Object.keys(FILTERS).map((name) => [name, []])), case: "" };

/** The part of the choices that filters results, as text. It is "#" if nothing is filtered. */
export function filtersOf(choices) {
  return hashOf(Object.fromEntries(Object.keys(NO_FILTERS).map((name) => [name, choices[name]])));
}

export function choices() {
  return choicesIn(location.hash);
}

export function hashWith(changes) {
  return hashOf({ ...choices(), section: "", ...changes });
}

/** Changes some choices. With `replace`, Back skips the state before. */
export function choose(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hashWith(changes));
  dispatchEvent(new Event("popstate"));
}
