// What can be compared: a system with its fastest library in each case, or one build of a library on a system.

import { fastestOf, isRankable } from "#contests";
import { Duels } from "#duels";
import { byText, groups } from "#results";

/** A side's name in the address. */
export const sideKey = (place, contender) => (contender ? `${contender} @ ${place}` : place);

/** Each side has its `key`, `place`, `contender` (empty for a whole system) and a function `rows`, one for each case. */
export function sidesOf(rows) {
  const places = groups(rows.filter(isRankable), "place").sort(([a], [b]) => byText(a.place, b.place));
  return places.flatMap((here) => {
    const [{ place }] = here;
    const builds = groups(here, "contender").sort(([a], [b]) => byText(a.contender, b.contender));
    const current = here.filter((row) => row.is_current);
    const side = (contender, rowsOf) => ({ key: sideKey(place, contender), place, contender, rows: rowsOf });
    const system = places.length > 1 && current.length ? [side("", () => fastestOf(current))] : [];
    return [...system, ...builds.map((build) => side(build[0].contender, () => newestOf(build)))];
  });
}

/** For each case, the current row or else the newest. */
export function newestOf(rows) {
  const later = (a, b) => ((b.is_current - a.is_current || byText(b.measured_at, a.measured_at)) > 0 ? b : a);
  return groups(rows, "case_id").map((alike) => alike.reduce(later));
}

/** The rows of the cases that both lists have, two by two. */
export function matched(first, second) {
  const others = new Map(second.map((row) => [row.case_id, row]));
  return first.filter((row) => others.has(row.case_id)).map((row) => [row, others.get(row.case_id)]);
}

/** The duel over these pairs of rows. A row that is on both sides, as a system's fastest may be, says nothing. */
export function duelOf(pairs, ratioOf, [first, second] = ["a", "b"]) {
  const distinctPairs = pairs.filter(([a, b]) => a !== b);
  const firsts = new Set(distinctPairs.map(([row]) => row));
  return new Duels(distinctPairs, (row) => (firsts.has(row) ? first : second), ratioOf).between(first, second);
}

/** Results of different versions of gridmark's method were not timed alike. */
export const isSameMethod = ([a, b]) => (a.method ?? b.method) === (b.method ?? a.method);
