// The bar of filters. Its controls are built once, so that they keep the focus while the page changes.

import { choices, choose, FILTERS, filtersOf, NO_FILTERS } from "#address";
import { fill, make } from "#dom";
import { counted, whole } from "#format";
import { allRows } from "#report";
import { distinct } from "#results";

const form = document.getElementById("filters");
const menus = Object.entries(FILTERS).map(([column, title]) => menuOf(column, title));

function menuOf(column, title) {
  const values = distinct(allRows, column).sort(new Intl.Collator("en", { numeric: true }).compare);
  const boxes = values.map((value) => make("input", { type: "checkbox", name: column, value }));
  const onchange = () => choose({ [column]: boxes.filter((box) => box.checked).map((box) => box.value) });
  const labels = boxes.map((box) => make("label", {}, box, box.value));
  const list = make("div", { popover: "auto", className: "menu", role: "group", ariaLabel: title, onchange }, labels);
  const opener = make("button", { type: "button", id: `filter-${column}`, popoverTargetElement: list });
  list.onbeforetoggle = () => {
    const { left, bottom } = opener.getBoundingClientRect();
    Object.assign(list.style, { top: `${bottom + 4}px`, left: `clamp(8px, ${left}px, 100vw - 21rem)` });
  };
  const show = (chosen) => {
    for (const box of boxes) box.checked = chosen[column].includes(box.value);
    const { length } = chosen[column];
    fill(opener, `${title}: `, make("b", {}, length > 1 ? `${length} chosen` : (chosen[column][0] ?? "all")));
    opener.classList.toggle("active", length > 0);
    opener.hidden = values.length < 2 && !length;
  };
  form.elements.case.before(opener, list);
  return show;
}

export function showFilters(chosen, shown, total) {
  for (const show of menus) show(chosen);
  if (form.elements.case.value !== chosen.case) form.elements.case.value = chosen.case;
  const isFiltered = filtersOf(chosen) !== "#";
  form.elements.clear.hidden = !isFiltered;
  form.elements.count.value = isFiltered ? `${whole(shown)} of ${counted(total, "result")}` : "";
}

// Back undoes a search as a whole, not letter by letter.
form.elements.case.oninput = ({ target }) =>
  choose({ case: target.value }, { replace: Boolean(choices().case && target.value) });
form.elements.clear.onclick = () => {
  choose(NO_FILTERS);
  form.querySelector("button:not([hidden]), input[type=search]").focus();
};
form.onsubmit = (event) => event.preventDefault();
