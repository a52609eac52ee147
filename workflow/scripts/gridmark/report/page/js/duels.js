// Contenders, compared two at a time on the cases that both finished. It follows analysis/pairs.py and duels.py.

import { exponentiated, hasInterval } from "#ratios";
import { byText, least } from "#results";

// However wide its interval, a result that took this many times as long as another shares no lead.
const CLOSE = 1.15;

export const isClear = (duel) => duel.speedup.low > 1;

function reversed(duel) {
  const { first, second, speedup, faster, slower, ahead, behind } = duel;
  const inverse = { middle: 1 / speedup.middle, low: 1 / speedup.high, high: 1 / speedup.low };
  const counts = { faster: slower, slower: faster, ahead: behind, behind: ahead };
  return { ...duel, first: second, second: first, speedup: inverse, ...counts };
}

export const fasterFirst = (duel) => (duel.speedup.middle < 1 ? reversed(duel) : duel);

export class Duels {
  /** The rows that lead their case alone, and those that share its lead. */
  won = new Set();
  tied = new Set();
  #codes;
  #sums;

  /** Each of `cases` is a list of rows, of different contenders. `nameOf` gives a row's contender. */
  constructor(cases, nameOf, ratioOf) {
    const names = new Set();
    for (const rows of cases) for (const row of rows) names.add(nameOf(row));
    this.names = [...names].sort(byText);
    this.#codes = new Map(this.names.map((name, code) => [name, code]));
    this.#sums = this.names.map(() => []);
    for (const rows of cases) {
      if (rows.length > 1) this.#addCase(rows, nameOf, ratioOf);
    }
  }

  #addCase(rows, nameOf, ratioOf) {
    const entries = rows.map((row) => ({
      row,
      code: this.#codes.get(nameOf(row)),
      hasInterval: hasInterval(row),
      leads: true,
      isClose: true,
    }));
    entries.sort((a, b) => a.code - b.code);
    entries.forEach((first, position) => {
      for (let next = position + 1; next < entries.length; next++) {
        const second = entries[next];
        const speedup = ratioOf(second.row, first.row);
        this.#sums[first.code][second.code] ??= {
          cases: 0,
          middle: 0,
          low: 0,
          high: 0,
          faster: 0,
          slower: 0,
          ahead: 0,
          behind: 0,
          paired: 0,
          bare: 0,
        };
        const sums = this.#sums[first.code][second.code];
        sums.cases += 1;
        sums.middle += speedup.middle;
        sums.low += speedup.low;
        sums.high += speedup.high;
        sums.faster += speedup.low > 0;
        sums.slower += speedup.high < 0;
        sums.ahead += speedup.middle > 0;
        sums.behind += speedup.middle < 0;
        sums.paired += speedup.paired;
        sums.bare += !(first.hasInterval && second.hasInterval);
        first.leads &&= speedup.high >= 0;
        second.leads &&= speedup.low <= 0;
        first.isClose &&= speedup.middle >= -Math.log(CLOSE);
        second.isClose &&= speedup.middle <= Math.log(CLOSE);
      }
    });
    const leaders = entries.filter((entry) => entry.leads);
    if (leaders.length === 1) this.won.add(leaders[0].row);
    else for (const { row } of leaders.filter((entry) => entry.isClose)) this.tied.add(row);
  }

  /** How many times as fast the first is, and in how many cases clearly so. Null if they share no case. */
  between(first, second) {
    const [a, b] = [this.#codes.get(first), this.#codes.get(second)];
    const sums = this.#sums[Math.min(a, b)]?.[Math.max(a, b)];
    if (!sums) return null;
    if (a > b) return reversed(this.between(second, first));
    const { cases, faster, slower, ahead, behind, paired, bare } = sums;
    const speedup = exponentiated(sums, cases);
    return { first, second, cases, speedup, faster, slower, ahead, behind, paired, hasInterval: !bare };
  }

  of(name) {
    return this.names.map((other) => this.between(name, other)).filter(Boolean);
  }

  /**
   * Each is the contender with the fewest faster rivals among those left. Those with no duel come last.
   * Of several such, it is the one with the highest geometric mean speed-up over its rivals, and then by name.
   */
  ranked() {
    const duels = new Map(this.names.map((name) => [name, this.of(name)]));
    const rivals = (list) => (list.length ? list.filter((duel) => duel.speedup.middle < 1).length : this.names.length);
    const margin = (list) => list.reduce((sum, duel) => sum + Math.log(duel.speedup.middle) / list.length, 0);
    const margins = new Map(this.names.map((name) => [name, Math.round(1e9 * margin(duels.get(name)))]));
    const byMargin = this.names.toSorted((a, b) => margins.get(b) - margins.get(a));
    const fasterRivals = new Map(byMargin.map((name) => [name, rivals(duels.get(name))]));
    return this.names.map(() => {
      const best = least([...fasterRivals.keys()], (name) => fasterRivals.get(name));
      fasterRivals.delete(best);
      for (const { second, speedup } of duels.get(best)) {
        if (speedup.middle > 1 && fasterRivals.has(second)) fasterRivals.set(second, fasterRivals.get(second) - 1);
      }
      return best;
    });
  }

  /** Whether it has a duel, and loses none: clearly, by a wide margin, or in each of several cases. */
  isUnbeaten(name) {
    const duels = this.of(name);
    const loses = ({ speedup, behind, cases }) =>
      speedup.high < 1 || speedup.middle < 1 / CLOSE || (behind === cases && cases > 1);
    return duels.length > 0 && !duels.some(loses);
  }
}
