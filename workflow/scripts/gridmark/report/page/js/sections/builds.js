// Each library that was measured in several builds: every build against the first.

import { colourOf, link, ratioBar, ratioColumn, speedupOf } from "#cells";
import { isRankable } from "#contests";
import { make, note, paged } from "#dom";
import { ratioOf } from "#report";
import { byText, distinct, groups } from "#results";
import { duelOf, matched, newestOf, sideKey } from "#sides";
import { countColumn, table } from "#table";

const AT_ONCE = 6;

export function builds({ history }) {
  const libraries = groups(history.filter(isRankable), "place", "library").filter(
    (rows) => distinct(rows, "contender").length > 1,
  );
  const series = libraries
    .flatMap((rows) => groups(rows, "work"))
    .filter((rows) => distinct(rows, "contender").length > 1);
  return series.length
    ? paged(series, AT_ONCE, "table", oneLibrary)
    : note("Each library was measured in one build only.");
}

function oneLibrary(rows) {
  const [{ place, library, subject }] = rows;
  const inOrder = groups(
    rows.toSorted((a, b) => byText(a.measured_at, b.measured_at)),
    "contender",
  );
  const [first] = inOrder;
  const items = inOrder.map((build) => {
    const duel = duelOf(matched(newestOf(build), newestOf(first)), ratioOf);
    const [{ contender: name, measured_at: date }] = build;
    return build === first
      ? { name, date, cases: newestOf(first).length, speedup: { middle: 1 } }
      : { name, date, cases: duel?.cases ?? 0, speedup: speedupOf(duel) };
  });
  const widest =
    Math.max(1.2, ...items.flatMap(({ speedup }) => (speedup ? [speedup.middle, 1 / speedup.middle] : []))) ** 1.15;
  const comparing = (item) => ({ a: sideKey(place, item.name), b: sideKey(place, items[0].name), section: "compare" });
  const columns = [
    {
      title: "Build",
      text: (item) => item.name,
      show: (item) => (item === items[0] ? item.name : link(item.name, comparing(item))),
    },
    { title: "First measured", text: (item) => item.date },
    {
      title: "← slower · faster →",
      show: (item) => Boolean(item.speedup) && ratioBar(item.speedup, colourOf(rows[0]), widest),
      className: "picture middle",
    },
    ratioColumn("Speed against the first", (item) => item.speedup),
    countColumn("Shared cases", (item) => item.cases),
  ];
  const title = `${library}: ${subject} on ${place}`;
  return make("div", {}, make("h3", {}, title), table(`builds of ${title}`, items, columns));
}
