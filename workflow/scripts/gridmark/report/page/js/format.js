// Numbers, times and ratios as text. These follow base/numbers.py, and a test compares the two.

export const NO_RESULT = "–";

const formats = new Map();

function fixed(value, decimals) {
  const digits = Math.min(20, decimals);
  if (!formats.has(digits)) {
    formats.set(digits, new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }));
  }
  return formats.get(digits).format(value);
}

export const whole = (count) => fixed(count, 0);

export function rounded(value, digits = 3) {
  if (!Number.isFinite(value)) return NO_RESULT;
  const short = Number(value.toPrecision(digits));
  return fixed(short, Math.max(0, digits - 1 - Math.floor(Math.log10(Math.abs(short) || 1))));
}

/** The unit to show this many seconds in: its length in seconds, and its symbol. */
export function timeUnit(value) {
  if (value >= 1) return [1, "s"];
  return value >= 1e-3 ? [1e-3, "ms"] : [1e-6, "µs"];
}

export function seconds(value) {
  const [scale, unit] = timeUnit(value);
  return Number.isFinite(value) ? `${rounded(value / scale)} ${unit}` : NO_RESULT;
}

export function times(ratio) {
  return Number.isFinite(ratio) ? `${rounded(ratio, ratio >= 0.995 ? 3 : 2)}×` : NO_RESULT;
}

/** A ratio and its interval's ends, with enough digits to show on which side of 1 each end lies. */
export function ratios({ middle, low, high }) {
  const isTold = (digits) => [low, high].every((end) => end === 1 || Number(end.toPrecision(digits)) !== 1);
  const digits = [3, 4, 5].find(isTold) ?? 6;
  return [middle, low, high].map((value) => rounded(value, digits));
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${whole(count)} ${count === 1 ? noun : plural}`;
}

/** Joins names as "a, b and c". Beyond `most`, the rest are only counted. */
export function listed(names, most = Infinity) {
  const parts = names.length > most ? [...names.slice(0, most - 1), counted(names.length - most + 1, "other")] : names;
  return parts.length > 1 ? `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}` : parts.join("");
}

/** Both ends of an interval, since ± would misstate a lopsided one. Empty if there is no interval. */
export function range(low, high, format = rounded) {
  if (!(high > low)) return "";
  const [from, to] = [format(low), format(high)];
  const unit = to.match(/ .*/)?.[0] ?? "";
  return `${unit && from.endsWith(unit) ? from.slice(0, -unit.length) : from} to ${to}`;
}

/** A column's value. Its unit is at the end of its name, as in prepare_s and peak_memory_bytes. */
export function withUnit(column, value) {
  if (column === "error") return value.toExponential(1);
  if (column.endsWith("_bytes")) return `${rounded(value / 2 ** 20)} MiB`;
  if (column.endsWith("_s") && !column.endsWith("_per_s")) return seconds(value);
  return Number.isInteger(value) ? whole(value) : rounded(value);
}
