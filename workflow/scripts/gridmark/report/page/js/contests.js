// Who leads among the rows that the filters leave. It follows analysis/contests.py, and a test compares the two.

import { Duels, isClear } from "#duels";
import { exponentiated } from "#ratios";
import { byText, count, distinct, groups, isOk, least } from "#results";

const ALL_SYSTEMS = "all systems";

export const isRankable = (row) => isOk(row) && row.cost > 0;

/** For each workload and dtype: a contest in each place, then one across systems. */
export function contests(rows, ratioOf) {
  const ranked = rows.filter((row) => row.is_current && isRankable(row));
  return groups(ranked, "work").flatMap((alike) => {
    const places = groups(alike, "place").sort(([a], [b]) => byText(a.place, b.place));
    const local = places.map((here) => new Contest(here, here[0].place, "contender", ratioOf));
    // Most tests with units of their own have one program each, and so nothing to rank.
    const withRivals = local.filter((contest) => contest.hasTimes || contest.cases.length < contest.rows.length);
    return [...withRivals, ...(places.length > 1 ? acrossSystems(places.flatMap(fastestOf), ratioOf) : [])];
  });
}

/** The fastest row of each case. */
export function fastestOf(rows) {
  return groups(rows, "case_id").map((rivals) => least(rivals, (row) => row.cost));
}

/** One contest for each version of gridmark's method, the newest first. Published results join each. */
function acrossSystems(fastest, ratioOf) {
  const methods = distinct(fastest, "method").sort((a, b) => b - a);
  return (methods.length ? methods : [0]).flatMap((method) => {
    const alike = fastest.filter((row) => (row.method ?? method) === method);
    const place = methods.length > 1 ? `${ALL_SYSTEMS}, method ${method}` : ALL_SYSTEMS;
    return distinct(alike, "system").length > 1 ? [new Contest(alike, place, "place", ratioOf)] : [];
  });
}

/** Its conclusions are worked out when they are first shown. `contender` is the column that names the contenders. */
class Contest {
  #ratioOf;
  #known = {};

  constructor(rows, place, contender, ratioOf) {
    const [{ subject, has_times: hasTimes }] = rows;
    Object.assign(this, { rows, place, contender, subject, hasTimes: Boolean(hasTimes) });
    this.isAcrossSystems = contender === "place";
    this.cases = groups(rows, "case_id");
    this.#ratioOf = ratioOf;
  }

  #once(name, compute) {
    this.#known[name] ??= compute();
    return this.#known[name];
  }

  get duels() {
    return this.#once("duels", () => new Duels(this.cases, (row) => row[this.contender], this.#ratioOf));
  }

  get ranked() {
    return this.#once("ranked", () => this.duels.ranked());
  }

  get answer() {
    return this.#once("answer", () => this.#answer());
  }

  get standings() {
    return this.#once("standings", () => this.#standings());
  }

  /** The cases that every contender finished. */
  get sharedCases() {
    return this.#once("shared", () => this.cases.filter((rows) => rows.length === this.ranked.length));
  }

  get isScored() {
    return Boolean(this.rows[0].is_scored) && this.sharedCases.length > 0;
  }

  /** The baseline library's contender. Of several builds, it is the one with the most results. */
  get baseline() {
    const [{ baseline }] = this.rows;
    const builds = groups(
      this.rows.filter((row) => row.library === baseline),
      "contender",
    );
    builds.sort((a, b) => b.length - a.length || byText(a[0].contender, b[0].contender));
    return this.isAcrossSystems ? null : (builds[0]?.[0].contender ?? null);
  }

  #answer() {
    const [first, ...others] = this.ranked;
    const duels = others.map((other) => this.duels.between(first, other)).filter(Boolean);
    const unmatched = others.filter((other) => !this.duels.between(first, other));
    const answer = (outcome, leaders = []) => ({ outcome, leaders, duel: duels[0] ?? null, unmatched });
    if (!duels.length) return answer(others.length ? "disjoint" : "alone");
    const unbeaten = this.ranked.filter((name) => this.duels.isUnbeaten(name));
    if (unbeaten.length === 1 && unbeaten[0] === first && duels.every(isClear)) return answer("winner", unbeaten);
    const allMet = unbeaten.every((a) => unbeaten.every((b) => a === b || this.duels.between(a, b)));
    return unbeaten.length > 1 && allMet ? answer("tie", unbeaten) : answer("undecided");
  }

  #standings() {
    const { duels, ranked, baseline, contender } = this;
    const byName = (rows) => Map.groupBy(rows, (row) => row[contender]);
    const [finished, shared] = [byName(this.rows), byName(this.sharedCases.flat())];
    return ranked.map((name) => {
      const rows = finished.get(name);
      return {
        name,
        rows,
        wins: count(rows, (row) => duels.won.has(row)),
        ties: count(rows, (row) => duels.tied.has(row)),
        againstFirst: duels.between(name, ranked[0]),
        againstBaseline: baseline && duels.between(name, baseline),
        meanTime: this.hasTimes && shared.size ? meanCost(shared.get(name)) : null,
        best: least(rows, (row) => -row.rate),
        noisy: count(rows, (row) => row.noisy),
      };
    });
  }
}

function meanCost(rows) {
  const sum = (column) => rows.reduce((total, row) => total + Math.log(row[column]), 0);
  return exponentiated({ middle: sum("cost"), low: sum("cost_low"), high: sum("cost_high") }, rows.length);
}
