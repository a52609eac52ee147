// Any two systems, libraries or builds, case by case.

import { choices, choose } from "#address";
import { caveatsOf, colourOf, detailsLink, measureOf, ratioBar, ratioColumn, valueText } from "#cells";
import { button, make, note } from "#dom";
import { fasterFirst } from "#duels";
import { counted } from "#format";
import { exponentiated, hasInterval } from "#ratios";
import { ratioOf } from "#report";
import { groups } from "#results";
import { comparing } from "#sections/rankings";
import { duelOf, isSameMethod, matched, sidesOf } from "#sides";
import { table } from "#table";
import { term } from "#terms";
import { duelSentence } from "#wording";

export function comparison({ history, contests }) {
  const sides = sidesOf(history);
  if (sides.length < 2) return note("This needs results of two systems, libraries or builds.");
  const [a, b] = chosenSides(sides, contests);
  const change = (changes) => choose({ a: a.key, b: b.key, ...changes });
  const controls = make(
    "div",
    { className: "sides" },
    menu("a", sides, a, change),
    button("⇄ Swap", () => change({ a: b.key, b: a.key }), { id: "swap" }),
    menu("b", sides, b, change),
  );
  return [controls, a === b ? note("Choose two different sides.") : caseByCase(a, b)];
}

/** Those in the address, if the filters leave them; otherwise the two that the first answer is about. */
function chosenSides(sides, contests) {
  const contest = contests.find((one) => one.answer.duel);
  const usual = contest ? comparing(contest, contest.answer.duel.first, contest.answer.duel.second) : {};
  const named = (key) => sides.find((side) => side.key === key);
  const [a, b] = [named(choices().a), named(choices().b)];
  const other = (taken) => [named(usual.a), named(usual.b), ...sides].find((side) => side && side !== taken);
  const first = a ?? other(b);
  return [first, b ?? other(first)];
}

function menu(name, sides, chosen, change) {
  const places = groups(sides, "place");
  const text = (side) =>
    !side.contender
      ? `${side.place}: its fastest library`
      : places.length > 1
        ? `${side.contender} on ${side.place}`
        : side.contender;
  const option = (side) => make("option", { value: side.key, selected: side === chosen }, text(side));
  const options = places.map((here) => make("optgroup", { label: here[0].place }, here.map(option)));
  const onchange = ({ target }) => change({ [name]: target.value });
  return make(
    "label",
    {},
    make("b", {}, name.toUpperCase()),
    make("select", { id: `side-${name}`, onchange }, options),
  );
}

function caseByCase(a, b) {
  const [nameA, nameB] = [a, b].map((side) =>
    !side.contender ? side.place : a.place === b.place ? side.contender : `${side.contender} on ${side.place}`,
  );
  const [rowsA, rowsB] = [a.rows(), b.rows()];
  const shared = matched(rowsA, rowsB);
  const pairs = shared.filter(isSameMethod);
  const alone = [
    [nameA, rowsA],
    [nameB, rowsB],
  ].filter(([, rows]) => rows.length > shared.length);
  const leftOut = [
    alone.map(([name, rows]) => `Only ${name} finished ${counted(rows.length - shared.length, "case")}. `),
    pairs.length < shared.length && [
      `${counted(shared.length - pairs.length, "case")} left out: the two were timed by different `,
      term("method", "methods"),
      ".",
    ],
  ];
  if (!pairs.length)
    return [make("p", { className: "headline" }, "They share no case that can be compared."), note(leftOut)];
  const verdicts = [...Map.groupBy(pairs, ([row]) => row.subject)].map(([subject, alike]) => {
    const duel = duelOf(alike, ratioOf, [nameA, nameB]);
    return make(
      "li",
      {},
      make("b", {}, subject),
      ": ",
      duel ? duelSentence(fasterFirst(duel)) : "the two are the same results.",
    );
  });
  return [
    make("ul", { className: "verdicts" }, verdicts),
    note(leftOut),
    pairTable(pairs, nameA, nameB, !a.contender || !b.contender),
  ];
}

function pairTable(pairs, nameA, nameB, namesLibraries) {
  const items = pairs.map(([a, b]) => {
    const ratio = a === b ? { middle: 0 } : ratioOf(b, a);
    const { middle, low, high } = exponentiated(ratio);
    const speedup = hasInterval(a) && hasInterval(b) && a !== b ? { middle, low, high } : { middle };
    return { a, b, speedup, paired: ratio.paired, faster: low > 1 ? "A" : high < 1 ? "B" : "" };
  });
  const widest = items.reduce((most, { speedup }) => Math.max(most, speedup.middle, 1 / speedup.middle), 1.2) ** 1.15;
  const side = (key, name) => {
    const title = `${key.toUpperCase()}: ${name}`;
    const library = (item) => namesLibraries && make("small", {}, item[key].contender);
    return {
      title,
      text: (item) => valueText(item[key]),
      show: (item) => [caveatsOf(item[key]).slice(0, item[key].noisy), " ", detailsLink(item[key]), library(item)],
      data: {
        [title]: (item) => measureOf(item[key]).value,
        [`${key.toUpperCase()} library`]: (item) => item[key].contender,
      },
      isNumeric: true,
    };
  };
  const picture = (item) =>
    ratioBar(item.speedup, item.faster ? colourOf(item[item.faster.toLowerCase()]) : undefined, widest);
  const columns = [
    {
      title: "Case",
      text: (item) => item.a.title,
      data: { Case: (item) => item.a.title, Unit: (item) => (item.a.median_s === null ? item.a.unit : "s") },
    },
    side("a", nameA),
    side("b", nameB),
    ratioColumn("A's speed over B's", (item) => item.speedup),
    { title: "← B faster · A faster →", show: picture, className: "picture middle" },
    { title: "Faster", heading: term("won", "Faster"), text: (item) => item.faster || "tie" },
    items.some((item) => item.paired) && {
      title: "Paired",
      heading: term("paired", "Paired"),
      text: (item) => (item.paired ? "yes" : "no"),
    },
  ];
  return table(`${nameA} against ${nameB}`, items, columns, { noun: "case" });
}
