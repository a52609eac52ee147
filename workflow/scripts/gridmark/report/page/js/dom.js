// Building elements. Strings become text nodes, so names from the results are never parsed as HTML.

import { counted, whole } from "#format";

// A printed list has up to this many times the items that the screen starts with. Its button says if there are more.
const PRINTED_PAGES = 10;

/** `properties` with a hyphen are attributes. Children may be nested lists; false and null are left out. */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const name in properties) {
    if (name.includes("-")) element.setAttribute(name, properties[name]);
    else if (properties[name] !== null) element[name] = properties[name];
  }
  append(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren();
  append(element, children);
  return element;
}

function append(element, child) {
  if (Array.isArray(child)) for (const each of child) append(element, each);
  else if (child !== false && child != null) element.append(child);
}

export function note(...children) {
  return make("p", { className: "note" }, children);
}

export function button(text, onclick, properties = {}) {
  return make("button", { type: "button", onclick, ...properties }, text);
}

/** Text in which `backticks` mark code. */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));
}

/** Draws the first `atOnce` items into `holder`. Returns a button that adds more, as printing does. */
export function inPages(holder, items, atOnce, noun, draw) {
  let shown = 0;
  const add = (count) => {
    const added = items.slice(shown, shown + count).map(draw);
    holder.append(...added);
    shown += added.length;
    more.textContent = `Show more: ${whole(shown)} of ${counted(items.length, noun)} so far`;
    more.hidden = shown >= items.length;
    return added;
  };
  const more = button("", () => focus(add(Math.max(atOnce, shown))[0]), { className: "more" });
  more.addEventListener("print", () => add(Math.max(0, PRINTED_PAGES * atOnce - shown)));
  add(atOnce);
  return more;
}

/** The holder and its button. */
export function paged(items, atOnce, noun, draw, holder = make("div")) {
  return [holder, inPages(holder, items, atOnce, noun, draw)];
}

export function completeForPrint() {
  for (const more of document.querySelectorAll(".more")) more.dispatchEvent(new Event("print"));
}

/** Moves the keyboard's focus to any element, without scrolling. */
export function focus(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}
