// Conclusions as sentences. They follow report/wording.py, and a test compares the two letter for letter.

import { counted, listed, ratios, whole } from "#format";

const MOST_NAMES = 4;
// A tie whose interval reaches beyond this ratio shows noise, not equality.
export const WIDE_TIE = 1.25;

/** Who is fastest, by how much, how surely and on how many cases. */
export function headline({ answer, ranked, cases }) {
  const { outcome, leaders, duel, unmatched } = answer;
  const [first] = ranked;
  if (outcome === "alone") return `Only ${first} has results, so there is nothing to compare.`;
  if (!duel) return `No winner: ${listed(ranked, MOST_NAMES)} share no case.`;
  const howMuch = comparison(duel, cases.length);
  const doubt = duel.speedup.high > WIDE_TIE ? " That is too noisy to call them equal." : "";
  const verdicts = {
    winner: `${first} is fastest: ${howMuch}.`,
    tie: `${listed(leaders, MOST_NAMES)} tie. ${first} is ${howMuch}.${doubt}`,
    undecided: `No clear winner: they are too close or noisy, or finished different cases. ${first} is ${howMuch}.`,
  };
  const apart = unmatched.length ? ` ${first} shares no case with ${listed(unmatched, MOST_NAMES)}.` : "";
  return verdicts[outcome] + exceptions(duel) + apart;
}

/** The same for any two. The faster must be the duel's first. */
export function duelSentence(duel) {
  const verdict = duel.speedup.low > 1 ? "" : "No clear difference. ";
  return `${verdict}${duel.first} is ${comparison(duel, duel.cases)}.${exceptions(duel)}`;
}

function comparison(duel, cases) {
  const [middle, low, high] = ratios(duel.speedup);
  const certainty = duel.hasInterval ? `95% interval ${low} to ${high}` : "a published value has no interval";
  const shared = duel.cases === cases ? counted(cases, "case") : `the ${counted(duel.cases, "case")} that they share`;
  return `${middle}× as fast as ${duel.second} (${certainty}) over ${shared}`;
}

function exceptions({ second, slower, hasInterval }) {
  return slower ? ` ${second} is ${hasInterval ? "clearly " : ""}faster in ${whole(slower)} of them.` : "";
}
