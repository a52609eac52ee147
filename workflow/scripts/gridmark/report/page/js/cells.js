// How a result, a contender and a ratio look wherever they appear.

import { choose, hashWith } from "#address";
import { make } from "#dom";
import { NO_RESULT, range, ratios, rounded, seconds, times } from "#format";
import { report } from "#report";
import { isOk } from "#results";
import { term } from "#terms";

const NEUTRAL = "#6b7280";
// A bar for a ratio is full at this many times as fast or as slow.
const FULL_RATIO = 16;

export const colourOf = (row) => report.colours[row.library] ?? NEUTRAL;

/** A link that changes the reader's choices. It gets its address when it is about to be used. */
export function link(text, changes, properties = {}) {
  const update = ({ currentTarget }) => currentTarget.setAttribute("href", hashWith(changes));
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(changes);
  };
  return make("a", { href: "#", onpointerenter: update, onfocus: update, onclick, ...properties }, text);
}

export function detailsLink(row, text = valueText(row)) {
  return hovered(link(text, { result: row.id }, { className: `result ${row.outcome}` }), row);
}

/** Makes an element give a result's values when it is hovered. */
export function hovered(element, row) {
  element.onpointerover = () => element.setAttribute("title", summaryOf(row).join("\n"));
  return element;
}

export function named(row, name = row.contender) {
  return make(
    "span",
    { className: "name" },
    make("i", { className: "ink", style: `background: ${colourOf(row)}` }),
    name,
  );
}

/** A result's time or, if it has none, the value that was reported, each with its interval and a function to format it. */
export function measureOf(row) {
  if (row.median_s !== null) return { value: row.median_s, low: row.low_s, high: row.high_s, format: seconds };
  return {
    value: row.value,
    low: row.value_low,
    high: row.value_high,
    format: (value) => `${rounded(value)} ${row.unit}`,
  };
}

export function valueText(row) {
  const { value, format } = measureOf(row);
  return isOk(row) ? format(value) : row.status;
}

export function intervalText(row) {
  const { low, high, format } = measureOf(row);
  return range(low, high, format);
}

/** The lines that hovering over a result shows. */
export function summaryOf(row) {
  const interval = intervalText(row) && ` (${intervalText(row)})`;
  return [
    row.title,
    `${row.contender} on ${row.place}`,
    valueText(row) + interval,
    row.rate && `${rounded(row.rate)} ${row.rate_unit}`,
    row.noisy && `noisy: ${row.advice}`,
    row.reason,
  ].filter(Boolean);
}

export function caveatsOf(row) {
  const names = [
    row.noisy && "noisy",
    { reported: "self-reported", imported: "published", unchecked: "unchecked" }[row.outcome],
  ];
  return names.filter(Boolean).map((name) => make("span", { className: `tag ${name}` }, term(name)));
}

/** A column of ratios with their intervals. `of` gives an item's interval, or null. */
export function ratioColumn(title, of, heading) {
  const texts = (item) => (of(item)?.high > of(item)?.low ? ratios(of(item)) : [of(item) && rounded(of(item).middle)]);
  const ends = (item) => texts(item).slice(1).join(" to ");
  const middle = (item) => (of(item) ? `${texts(item)[0]}×` : NO_RESULT);
  const data = { [title]: "middle", [`${title}, low`]: "low", [`${title}, high`]: "high" };
  return {
    title,
    heading,
    text: (item) => middle(item) + (ends(item) && ` (${ends(item)})`),
    show: (item) => [middle(item), make("small", {}, ends(item))],
    data: Object.fromEntries(Object.entries(data).map(([name, end]) => [name, (item) => of(item)?.[end]])),
    isNumeric: true,
  };
}

/** A duel's speed-up, without an interval if a published value came with none. */
export function speedupOf(duel) {
  return duel && (duel.hasInterval ? duel.speedup : { middle: duel.speedup.middle });
}

/** A bar from `start` to `end`, with a whisker from `low` to `high`. All are shares of the track's length. */
export function bar({ start = 0, end, low, high }, colour = NEUTRAL, title = null) {
  const percent = (share) => 100 * Math.min(1, Math.max(0, share));
  const between = (...ends) => `left: ${percent(Math.min(...ends))}%; right: ${100 - percent(Math.max(...ends))}%`;
  return make(
    "div",
    { className: start ? "track centred" : "track", title, ariaHidden: "true" },
    make("div", { className: "bar ink", style: `${between(start, end)}; background: ${colour}` }),
    high > low && make("div", { className: "whisker", style: between(low, high) }),
  );
}

/** A bar that grows from the middle, on a logarithmic scale: to the right above 1, and to the left below. */
export function ratioBar({ middle, low, high }, colour, full = FULL_RATIO) {
  const share = (ratio) => 0.5 + Math.log(ratio) / Math.log(full) / 2;
  return bar({ start: 0.5, end: share(middle), low: share(low), high: share(high) }, colour, times(middle));
}
