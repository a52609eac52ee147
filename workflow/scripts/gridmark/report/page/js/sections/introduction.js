// What was measured, where and when, and how much of it can be trusted.

import { link } from "#cells";
import { make } from "#dom";
import { counted, listed, whole } from "#format";
import { byText, count, distinct } from "#results";
import { term } from "#terms";

const MOST_NAMED = 4;
// Each outcome of analysis/shortfalls.py, with its entry in the glossary and its words.
const OUTCOMES = {
  failed: ["failed", "failed"],
  unmeasured: ["unmeasured", "never measured"],
  not_run: ["not-run", "could not be run"],
  unchecked: ["unchecked", "timed, but unchecked"],
  reported: ["self-reported", "self-reported, unverified"],
  imported: ["published", "published by others, unverified"],
};

export function introduction({ rows }) {
  const cases = counted(distinct(rows, "case_id").length, "case");
  const libraries = counted(distinct(rows, "library").length, "library", "libraries");
  const workloads = listed(distinct(rows, "workload"), MOST_NAMED);
  const places = distinct(rows, "place").sort(byText);
  const others = places.length - MOST_NAMED;
  const where = [
    places.slice(0, MOST_NAMED).join("; "),
    others > 0 && ["; ", link(`and ${others} more`, { section: "systems" })],
  ];
  return [
    make(
      "p",
      { className: "lead" },
      `How fast ${libraries} ran `,
      term("case", cases),
      ` of ${workloads}, on `,
      make("b", {}, where),
      ". ",
      dates(rows),
    ),
    make("ul", { className: "tally" }, tally(rows)),
  ];
}

function dates(rows) {
  const measured = rows.filter((row) => row.outcome !== "imported" && row.outcome !== "unmeasured");
  const days = distinct(measured, "measured_at")
    .map((time) => time.split(" ")[0])
    .sort(byText);
  return (
    days.length > 0 && `Measured ${days[0] === days.at(-1) ? `on ${days[0]}` : `from ${days[0]} to ${days.at(-1)}`}.`
  );
}

function tally(rows) {
  const outcomes = Map.groupBy(rows, (row) => row.outcome);
  const number = (...names) => names.reduce((sum, name) => sum + (outcomes.get(name)?.length ?? 0), 0);
  const item = (className, amount, ...words) => make("li", { className }, make("b", {}, whole(amount)), " ", words);
  const asked = number("passed", "unchecked", "failed", "unmeasured", "not_run");
  const noisy = count(outcomes.get("passed") ?? [], (row) => row.noisy);
  return [
    asked > 0 && item("passed", number("passed"), `of ${counted(asked, "result")} `, term("verified")),
    noisy > 0 && item("noisy", noisy, "of those ", term("noisy")),
    Object.entries(OUTCOMES).map(([name, words]) => number(name) > 0 && item(name, number(name), term(...words))),
  ];
}
