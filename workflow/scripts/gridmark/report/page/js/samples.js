// Unpacks one result's samples from the lists that data.py's `packed_samples` describes.

/** Each round has its `number`, the `calls` in a loop, and the `times` per call of its loops. */
export function roundsOf(row, buffer, rowCount, steps) {
  const firstRounds = new Int32Array(buffer, 0, rowCount + 1);
  const firstSamples = new Int32Array(buffer, firstRounds.byteLength, firstRounds.at(-1) + 1);
  const calls = new Int32Array(buffer, firstSamples.byteOffset + firstSamples.byteLength, firstRounds.at(-1));
  const samples = new Int16Array(buffer, calls.byteOffset + calls.byteLength);
  const first = firstRounds[row.index];
  return Array.from({ length: firstRounds[row.index + 1] - first }, (_, offset) => {
    const packed = samples.subarray(firstSamples[first + offset], firstSamples[first + offset + 1]);
    const times = Array.from(packed, (sample) => row.median_s * Math.exp(sample / steps));
    return { number: offset + 1, calls: calls[first + offset], times };
  });
}
