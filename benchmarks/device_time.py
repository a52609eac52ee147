"""Compare `device_s` with nvbench and triton.testing.do_bench, all timing the same PyTorch calls on an NVIDIA card.

It needs the package cuda-bench, and about three minutes.
"""

import argparse
import json
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from tempfile import mkdtemp
from time import perf_counter

import numpy as np
import pandas as pd
import yaml

from gridmark.adapter import Returning, Target
from gridmark.drivers.gpu_runtimes import cards
from gridmark.workloads import case_from

CASES = [
    {"workload": "relu", "rows": 256, "columns": 256},
    {"workload": "relu", "rows": 4096, "columns": 4096},
    {"workload": "softmax", "rows": 1024, "columns": 1024},
    {"workload": "gemm", "m": 256, "n": 256, "k": 256},
    {"workload": "gemm", "m": 1024, "n": 1024, "k": 1024},
    {"workload": "gemm", "m": 2048, "n": 2048, "k": 2048, "dtype": "float16"},
]
# do_bench always empties the cache, as nvbench does for its "GPU time". nvbench's "batch GPU time" leaves it warm.
NVBENCH_TIMES = {"cold": "nv/cold/time/gpu/mean", "warm": "nv/batch/time/gpu/mean"}


def calls():
    """The calls that gridmark's adapter makes, on inputs of the same kind."""
    from gridmark.libraries.torch import Torch

    card = cards("cuda")[0]
    adapter = Torch(Target("gpu", 1, pci_bus=card["pci_bus"], uuid=card["uuid"], runtime="cuda"))
    for case in map(case_from, CASES):
        arrays = [np.zeros(operand.shape, operand.dtype) for operand in [*case.inputs, case.output]]
        case.fill(arrays[:-1], np.random.default_rng())
        adapter.begin(case)
        buffers = list(map(adapter.allocate, arrays))
        for buffer, array in zip(buffers, arrays, strict=True):
            adapter.upload(buffer, array)
        call = getattr(adapter, case.workload)(case, *buffers)
        yield call.call if isinstance(call, Returning) else call


def with_gridmark(folder: Path) -> tuple[dict[str, np.ndarray], float]:
    """Each column's times, and the run's wall time."""
    folder.mkdir()
    suite = [case | {"libraries": "torch", "cache": list(NVBENCH_TIMES)} for case in CASES]
    (folder / "suite.yaml").write_text(yaml.safe_dump({"benchmarks": suite}))
    command = [
        sys.executable,
        "-m",
        "gridmark",
        "measure",
        "--config",
        "suite=suite.yaml",
        "device=gpu0",
        "budget=0.15",
    ]
    start = perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    wall_s = perf_counter() - start
    rows = pd.concat(map(pd.read_parquet, folder.glob("results/store/*/*.parquet"))).set_index("case_id")
    times = {}
    for cache in NVBENCH_TIMES:
        chosen = rows.loc[[case_from(case | {"cache": cache}).id for case in CASES]]
        times[cache] = np.array([pd.DataFrame(list(visits))["device_s"].median() for visits in chosen["visits"]])
        times[f"{cache}, host"] = chosen["call_s"].to_numpy()
    return times, wall_s


def do_bench(seconds: float) -> None:
    from triton.testing import do_bench

    print(json.dumps([do_bench(call, rep=1e3 * seconds, return_mode="median") / 1e3 for call in calls()]))


def nvbench(path: str) -> None:
    import torch
    from cuda import bench

    def register(call):
        def benchmark(state):
            with torch.cuda.stream(torch.cuda.ExternalStream(state.get_stream().addressof())):
                call()  # loading a kernel while nvbench blocks the stream would deadlock
                torch.cuda.synchronize()
                state.exec(lambda launch: call(), batched=True)

        bench.register(benchmark)

    for call in calls():
        register(call)
    bench.run_all_benchmarks(["nvbench", "--devices", "0", "--timeout", "1", "--json", path])


def with_nvbench(path: Path) -> dict[str, np.ndarray]:
    in_new_process("--nvbench", path)
    states = (benchmark["states"][0] for benchmark in json.loads(path.read_text())["benchmarks"])
    found = [{summary["tag"]: summary.get("data") for summary in state["summaries"]} for state in states]
    return {cache: np.array([float(row[tag][0]["value"]) for row in found]) for cache, tag in NVBENCH_TIMES.items()}


def in_new_process(*arguments: object) -> str:
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def differences(runs: list[np.ndarray]) -> str:
    between = 100 * np.abs([first / second - 1 for first, second in combinations(runs, 2)])
    return f"median {np.median(between):.2f}%, mean {between.mean():.2f}%, most {between.max():.2f}%"


def compare(reruns: int) -> None:
    folder, ours, triton = Path(mkdtemp()), [], []
    peer = with_nvbench(folder / "nvbench.json")
    start_up_s = 0.0
    for rerun in range(reruns):
        times, wall_s = with_gridmark(folder / str(rerun))
        ours.append(times)
        # gridmark has measured each case twice, warm and cold, so do_bench gets half of its time, start-up included.
        start, each_s = perf_counter(), max(0.1, (wall_s / 2 - start_up_s) / len(CASES))
        triton.append(np.array(json.loads(in_new_process("--do-bench", each_s))))
        start_up_s = (triton_s := perf_counter() - start) - each_s * len(CASES)
        print(
            f"gridmark {wall_s:.1f} s for {2 * len(CASES)} cases, do_bench {triton_s:.1f} s for {len(CASES)}",
            flush=True,
        )
    middle = {name: np.median([run[name] for run in ours], axis=0) for name in ours[0]}
    for cache in NVBENCH_TIMES:
        print(f"{cache} cache, µs: host's clock, device_s, nvbench, difference" + ", do_bench" * (cache == "cold"))
        for index, case in enumerate(map(case_from, CASES)):
            host, device, other = (
                1e6 * times[index] for times in (middle[f"{cache}, host"], middle[cache], peer[cache])
            )
            last = f"{1e6 * np.median(triton, axis=0)[index]:8.2f}" if cache == "cold" else ""
            print(f"  {case.id:45} {host:8.2f} {device:8.2f} {other:8.2f} {device / other - 1:+7.1%} {last}")
    if reruns > 1:
        for cache in NVBENCH_TIMES:
            print(f"reruns of device_s, {cache}, differ by", differences([run[cache] for run in ours]))
        print("reruns of do_bench differ by      ", differences(triton))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reruns", type=int, default=4)
    parser.add_argument("--do-bench", type=float, help=argparse.SUPPRESS)
    parser.add_argument("--nvbench", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.do_bench:
        do_bench(options.do_bench)
    elif options.nvbench:
        nvbench(options.nvbench)
    else:
        compare(options.reruns)


if __name__ == "__main__":
    main()
