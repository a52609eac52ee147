// How many times as long one result takes as another, in logarithms.
//
// Python's analysis/ratios.py decides. data.py stores its answer for every two results where that is more than the
// quotient of their separate intervals, as it is for libraries that took turns. Only that quotient is computed here.

/** `buffer` holds the lists that data.py's `stored_ratios` describes. Returns a function of two rows. */
export function ratiosOf(buffer, rows) {
  const starts = new Int32Array(buffer, 0, rows.length + 1);
  const size = starts.at(-1);
  const seconds = new Int32Array(buffer, starts.byteLength, size);
  const values = new Float32Array(buffer, starts.byteLength + seconds.byteLength);
  const logCosts = Float64Array.from(rows, (row) => Math.log(row.cost));
  const halfWidths = Float64Array.from(rows, (row) => Math.log(row.cost_high / row.cost));

  function position(first, second) {
    let low = starts[first];
    let high = starts[first + 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (seconds[middle] === second) return middle;
      if (seconds[middle] < second) low = middle + 1;
      else high = middle;
    }
    return -1;
  }

  return ({ index: over }, { index: under }) => {
    const at = position(Math.min(over, under), Math.max(over, under));
    if (at < 0) {
      const middle = logCosts[over] - logCosts[under];
      const half = Math.sqrt(halfWidths[over] ** 2 + halfWidths[under] ** 2);
      return { middle, low: middle - half, high: middle + half, paired: false };
    }
    const middle = values[at];
    const low = values[size + at];
    const high = values[2 * size + at];
    const paired = values[3 * size + at] > 0;
    return over < under ? { middle, low, high, paired } : { middle: -middle, low: -high, high: -low, paired };
  };
}

/** An interval in logarithms, or the sum of `count` of them, as a geometric mean. */
export function exponentiated({ middle, low, high }, count = 1) {
  return { middle: Math.exp(middle / count), low: Math.exp(low / count), high: Math.exp(high / count) };
}

export const hasInterval = (row) => row.cost_low < row.cost_high;
