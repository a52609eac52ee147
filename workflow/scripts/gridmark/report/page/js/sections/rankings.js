// A table for each contest.

import { bar, colourOf, link, named, ratioColumn, speedupOf } from "#cells";
import { make, note, paged } from "#dom";
import { counted, NO_RESULT, range, rounded, seconds, whole } from "#format";
import { sideKey } from "#sides";
import { countColumn, table } from "#table";
import { term } from "#terms";

const AT_ONCE = 8;
const SAME = { middle: 1 };

export function rankings({ contests }) {
  if (!contests.length) return note("No results can be ranked.");
  const explanation = note(
    "Two contenders are compared only on the cases that both finished, by the ",
    term("mean", "geometric mean"),
    " of their ratios. Small print is the ",
    term("interval", "95% interval"),
    ". Select a name to compare it case by case.",
  );
  return [explanation, paged(contests, AT_ONCE, "ranking", ranking)];
}

/** The choices that set two of a contest's contenders against each other. */
export function comparing(contest, first, second) {
  const key = (name) => (contest.isAcrossSystems ? sideKey(name) : sideKey(contest.place, name));
  return { a: key(first), b: key(second), section: "compare" };
}

/** A contender's speed over that of the first in the ranking. */
export function relativeSpeed(contest, standing) {
  return standing.name === contest.ranked[0] && contest.answer.duel ? SAME : speedupOf(standing.againstFirst);
}

export function speedBar(contest, standing, standings) {
  const speed = relativeSpeed(contest, standing);
  if (!speed) return "";
  const longest = Math.max(
    1,
    ...standings.map(
      ({ againstFirst }) => Math.min(1.25 * againstFirst?.speedup.middle, againstFirst?.speedup.high) || 1,
    ),
  );
  const shares = { end: speed.middle / longest, low: speed.low / longest, high: speed.high / longest };
  return bar(shares, contest.isAcrossSystems ? undefined : colourOf(standing.rows[0]));
}

export function contenderName(contest, { name, rows }) {
  const text = contest.answer.leaders.includes(name) ? make("b", {}, name) : name;
  return contest.isAcrossSystems ? text : named(rows[0], text);
}

function ranking(contest) {
  const { standings, baseline, ranked, answer } = contest;
  const [first] = ranked;
  const name = (standing) => {
    const rival = standing.name === first ? answer.duel?.second : first;
    const text = contenderName(contest, standing);
    return rival ? link(text, comparing(contest, standing.name, rival), { className: "plain" }) : text;
  };
  const shared = (standing) => (standing.name === first ? null : (standing.againstFirst?.cases ?? 0));
  const overBaseline = (standing) => (standing.name === baseline ? SAME : speedupOf(standing.againstBaseline));
  const columns = [
    { title: contest.isAcrossSystems ? "System" : "Library", text: (standing) => standing.name, show: name },
    answer.duel && { title: "", show: (standing) => speedBar(contest, standing, standings), className: "picture" },
    answer.duel && ratioColumn("Speed against the first", (standing) => relativeSpeed(contest, standing)),
    answer.duel && {
      ...countColumn("Shared cases", shared),
      text: (standing) => (standing.name === first ? NO_RESULT : whole(shared(standing))),
    },
    answer.duel &&
      baseline &&
      baseline !== first &&
      ratioColumn(`Against ${baseline}`, overBaseline, ["Against the ", term("baseline"), `, ${baseline}`]),
    answer.duel && countColumn("Won", (standing) => standing.wins, term("won", "Won")),
    answer.duel && countColumn("Tied", (standing) => standing.ties, term("tied", "Tied")),
    countColumn("Finished", (standing) => standing.rows.length),
    countColumn("Noisy", (standing) => standing.noisy, term("noisy", "Noisy")),
    standings[0].meanTime && meanColumn(contest),
    contest.hasTimes && bestColumn(standings[0].best.rate_unit),
  ];
  const title = `${contest.subject} on ${contest.place}`;
  return make(
    "div",
    { className: "ranking" },
    make("h3", {}, title, " ", make("small", {}, counted(contest.cases.length, "case"))),
    table(`ranking ${title}`, standings, columns),
  );
}

/** Routines are scored in calls per second. */
function meanColumn(contest) {
  const inverse = ({ middle, low, high }) => ({ middle: 1 / middle, low: 1 / high, high: 1 / low });
  const [title, unit, format, convert] = contest.isScored
    ? ["Score", "calls/s", rounded, inverse]
    : ["Mean time", "s", seconds, (mean) => mean];
  const of = (standing) => convert(standing.meanTime);
  const ends = (standing) => range(of(standing).low, of(standing).high, format);
  return {
    title: `${title} on ${counted(contest.sharedCases.length, "case")}`,
    heading: [
      term(contest.isScored ? "score" : "mean-time", title),
      ` on ${counted(contest.sharedCases.length, "case")}`,
    ],
    text: (standing) => format(of(standing).middle) + (ends(standing) && ` (${ends(standing)})`),
    show: (standing) => [format(of(standing).middle), make("small", {}, ends(standing))],
    data: Object.fromEntries(
      ["middle", "low", "high"].map((end) => [`${title}, ${end} (${unit})`, (standing) => of(standing)[end]]),
    ),
    isNumeric: true,
  };
}

function bestColumn(unit) {
  const title = `Best ${unit}`;
  return {
    title,
    text: (standing) => rounded(standing.best.rate),
    data: { [title]: (standing) => standing.best.rate },
    isNumeric: true,
  };
}
