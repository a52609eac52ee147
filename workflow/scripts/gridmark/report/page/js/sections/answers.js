// The answer of each contest, and what is missing from them.

import { link } from "#cells";
import { make, note, paged, withCode } from "#dom";
import { counted, listed, rounded } from "#format";
import { distinct, groups } from "#results";
import { comparing, contenderName, relativeSpeed, speedBar } from "#sections/rankings";
import { shortfalls } from "#shortfalls";
import { term, withTerm } from "#terms";
import { headline, WIDE_TIE } from "#wording";

const CARDS_AT_ONCE = 12;
const LINES_AT_ONCE = 6;
const BARS = 4;
const VERDICTS = {
  winner: "Clear winner",
  tie: "Too close to call",
  wide: "Too noisy to call",
  bare: "Ahead, no interval",
  undecided: "Undecided",
  disjoint: "No shared case",
  alone: "No rival",
};

export function answers({ rows, contests }) {
  return [
    contests.length
      ? paged(contests, CARDS_AT_ONCE, "answer", card, make("div", { className: "cards" }))
      : note("No results can be ranked."),
    missing(rows),
    noise(rows),
  ];
}

function card(contest) {
  const { answer, standings } = contest;
  const compared = standings.filter((standing) => relativeSpeed(contest, standing));
  const line = (standing) => [
    make("span", {}, contenderName(contest, standing)),
    speedBar(contest, standing, standings),
    make("span", { className: "number" }, `${rounded(relativeSpeed(contest, standing).middle)}×`),
  ];
  const isBare = answer.duel && !answer.duel.hasInterval;
  const isWide = answer.outcome === "tie" && answer.duel.speedup.high > WIDE_TIE;
  const kind = isBare && answer.outcome === "winner" ? "bare" : isWide ? "wide" : answer.outcome;
  return make(
    "article",
    { className: "card" },
    make(
      "div",
      { className: "top" },
      make("h3", {}, contest.subject),
      make("span", { className: `tag ${kind}` }, term(kind, VERDICTS[kind])),
    ),
    note(contest.place),
    make("p", { className: "headline" }, withTerm(headline(contest), "interval", "95% interval")),
    compared.length > 0 &&
      make(
        "div",
        { className: "podium" },
        make("small", {}, "Speed against the first"),
        compared.slice(0, BARS).map(line),
      ),
    answer.duel &&
      note(
        compared.length > BARS && `${compared.length - BARS} more in the `,
        compared.length > BARS && [link("rankings", { section: "rankings" }), " · "],
        link("Case by case", comparing(contest, answer.duel.first, answer.duel.second)),
      ),
  );
}

function missing(rows) {
  const all = shortfalls(rows);
  const urgent = all.filter(([{ outcome }]) => outcome !== "not_run");
  const line = (alike) => {
    const [row] = alike;
    const status = make(
      "span",
      { className: row.outcome },
      term(row.status, row.outcome === "unmeasured" ? "never measured" : row.status),
    );
    const names = listed(
      alike.map(({ title }) => title),
      3,
    );
    return make(
      "li",
      {},
      make("b", {}, row.contender),
      ` on ${row.place}: ${counted(alike.length, "case")} `,
      status,
      `: ${names}. `,
      row.outcome !== "unmeasured" && make("span", { className: "note" }, withCode(row.reason)),
    );
  };
  const cannot = all.filter(([{ outcome }]) => outcome === "not_run").flat().length;
  const coverage = link("Coverage", { section: "coverage" });
  return [
    urgent.length > 0 &&
      make(
        "div",
        { className: "callout failed", id: "missing" },
        make("h3", {}, "Missing from these answers"),
        list(urgent, "group", line),
        note(coverage, " lists every case."),
      ),
    !urgent.length &&
      cannot > 0 &&
      note(`${counted(cannot, "result")} could not be run here; `, coverage, " says why."),
  ];
}

function noise(rows) {
  const causes = groups(
    rows.filter((row) => row.noisy && row.advice),
    "advice",
  ).sort((a, b) => b.length - a.length);
  const line = (alike) =>
    make(
      "li",
      {},
      `${counted(alike.length, "result")} of ${listed(distinct(alike, "contender"), 4)}: `,
      withCode(alike[0].advice),
    );
  return (
    causes.length > 0 &&
    make(
      "div",
      { className: "callout noisy" },
      make("h3", {}, "What to do about the ", term("noisy"), " results"),
      list(causes, "cause", line),
    )
  );
}

function list(items, noun, draw) {
  return paged(items, LINES_AT_ONCE, noun, draw, make("ul"));
}
