"""Measure gridmark's bias: its time for an OpenBLAS GEMM divided by a bare loop's. About 4 minutes.

The two are interleaved, because the machine's drift is larger than the bias.
"""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq

from gridmark.drivers.shared_libraries import find
from study import gridmark, scratch_study, timed

SIZES = [80, 128, 200, 320, 512, 1024, 2048]
TURNS = 11
BARE_LOOP = """
import ctypes, json, sys, time, numpy as np
gemm, times = ctypes.CDLL(sys.argv[1]).cblas_sgemm, []
for size in json.loads(sys.argv[2]):
    memory = np.random.default_rng(size).random(3 * size * size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    a, b, c = (ctypes.c_void_p(memory[start + i * size * size :].ctypes.data) for i in range(3))
    arguments = (102, 111, 111, size, size, size, ctypes.c_float(1), a, size, b, size, ctypes.c_float(0), c, size)
    def loop(calls):
        start = time.perf_counter()
        for _ in range(calls):
            gemm(*arguments)
        return (time.perf_counter() - start) / calls
    loop(3)
    times.append(loop(int(0.5 / loop(3))))
json.dump(times, open("bare.json", "w"))
"""


def main() -> None:
    folder, ratios = scratch_study(["openblas"], SIZES), []
    for _ in range(TURNS):
        shutil.rmtree(folder / "results", ignore_errors=True)
        gridmark(folder, "measure", "--config", "budget=0.5")
        ours = pq.read_table(folder / "results/store").sort_by("flops")["call_s"].to_numpy()
        timed(["-c", BARE_LOOP, find("openblas", "run this through ./run"), json.dumps(SIZES)], folder)
        ratios.append(ours / json.loads((folder / "bare.json").read_text()))
    for size, seconds, ratio in zip(SIZES, ours, np.median(ratios, axis=0), strict=True):
        print(f"{size}^3, {seconds * 1e6:9.1f} µs: {ratio - 1:+.1%}")


if __name__ == "__main__":
    main()
