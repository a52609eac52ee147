// Each case, with a bar for each of its results.

import { bar, caveatsOf, colourOf, detailsLink, hovered, intervalText, measureOf, named, valueText } from "#cells";
import { make, note, paged } from "#dom";
import { counted, rounded, seconds } from "#format";
import { distinct, groups, isOk } from "#results";
import { tableDownloads } from "#table";
import { term } from "#terms";

const CASES_AT_ONCE = 12;
const LINES_AT_ONCE = 16;
const field = (name) => (row) => row[name];
const fields = (...names) => Object.fromEntries(names.map((name) => [name, field(name)]));
const DOWNLOADED = [
  { title: "Case", text: field("title"), data: fields("workload", "dtype", "case") },
  { title: "System", text: field("place"), data: fields("place") },
  { title: "Library", text: field("contender"), data: fields("contender", "library", "version", "fallback") },
  {
    title: "Result",
    text: valueText,
    data: fields("status", "outcome", "median_s", "low_s", "high_s", "adjusted_s", "device_s"),
    isNumeric: true,
  },
  {
    title: "95% interval",
    text: intervalText,
    data: fields("rate", "rate_unit", "value", "unit", "rounds", "noisy", "advice", "reason"),
    isNumeric: true,
  },
];

export function cases({ rows }) {
  const hasPlaces = distinct(rows, "place").length > 1;
  return [
    note(
      "Select a result for its samples, its provenance and the command that repeats it. Whiskers and small print are the ",
      term("interval", "95% interval"),
      ".",
    ),
    paged(groups(rows, "case_id"), CASES_AT_ONCE, "case", (results) => oneCase(results, hasPlaces)),
    make("div", { className: "foot" }, tableDownloads("results", rows, DOWNLOADED)),
  ];
}

function oneCase(results, hasPlaces) {
  // Results of an older method stand apart, below the others.
  const newest = Math.max(0, ...distinct(results, "method"));
  const age = (row) => newest - (row.method ?? newest);
  const done = results.filter(isOk).sort((a, b) => age(a) - age(b) || a.cost - b.cost);
  const measures = done.map(measureOf);
  const largest = Math.max(...measures.map(({ value }) => value));
  // A wild interval is cut short, or all bars would shrink to nothing.
  const limit = Math.min(1.5 * largest, Math.max(largest, ...measures.map(({ high }) => high)));
  const line = (row) => {
    const name = make("span", {}, named(row), hasPlaces && make("small", {}, row.place));
    if (!isOk(row)) return make("li", {}, name, make("span", { className: "why" }, detailsLink(row), " ", row.reason));
    const { value, low, high } = measureOf(row);
    return make(
      "li",
      {},
      name,
      hovered(bar({ end: value / limit, low: low / limit, high: high / limit }, colourOf(row)), row),
      make("span", { className: "number" }, detailsLink(row), make("small", {}, intervalText(row))),
      make("span", { className: "extras" }, extras(row), caveatsOf(row)),
    );
  };
  const direction =
    done.length > 0 && (done[0].median_s === null ? `${done[0].better} is better` : "time per call; shorter is better");
  return make(
    "div",
    { className: "case" },
    make("h3", {}, results[0].title, " ", make("small", {}, direction)),
    paged(
      [...done, ...results.filter((row) => !isOk(row))],
      LINES_AT_ONCE,
      "result",
      line,
      make("ul", { className: "bars" }),
    ),
  );
}

function extras(row) {
  const parts = [
    row.rate && `${rounded(row.rate)} ${row.rate_unit}`,
    row.adjusted_s && [`${seconds(row.adjusted_s)} `, term("adjusted")],
    row.device_s && [`${seconds(row.device_s)} `, term("device", "on the device")],
    row.rounds && row.outcome !== "imported" && term("round", counted(row.rounds, "round")),
  ];
  return parts.filter(Boolean).map((part) => make("span", {}, part));
}
