"""Compare our OpenCL GEMM with other OpenCL libraries and with OpenBLAS or cuBLAS, interleaved.

Define clblas, miopengemm and clblast-tuned in --configfile to include them; they need your own build or tuning.
About 40 minutes on two cores. The results stay in FOLDER, so a rerun measures only what changed.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from gridmark.home import HOME
from gridmark.results import load_summary
from gridmark.workloads.gemm import Gemm
from study import gridmark

PEERS = ["clblast", "clblast-tuned", "clblas", "miopengemm"]
RANDOM_SHAPES, SEED = 30, 2027
# On a CPU, MIOpenGEMM would take longer on the larger shapes than all the other libraries together.
MIOPENGEMM_FLOPS = 10**10


def measured(
    name: str, shapes: list[dict[str, int]], options: argparse.Namespace, libraries: list[str]
) -> pd.DataFrame:
    small = [shape for shape in shapes if options.device != "cpu" or Gemm(**shape).flops <= MIOPENGEMM_FLOPS]
    others = [name for name in libraries if name != "miopengemm"]
    parts = [(libraries, small), (others, shapes)]
    suite = {"benchmarks": [{"workload": "gemm", "libraries": names, "shapes": own} for names, own in parts]}
    (options.folder / f"{name}.yaml").write_text(yaml.safe_dump(suite))
    settings = [f"suite={name}.yaml", f"device={options.device}", "timeout=600"]
    files = [f"--configfile={options.configfile.absolute()}"] if options.configfile else []
    gridmark(options.folder, "measure", *files, "--config", *settings)
    rows = load_summary(options.folder / "results").query("device == @options.device")
    return rows[rows["case_id"].isin(Gemm(**shape).id for shape in shapes)]


def describe(title: str, ratios: pd.Series) -> None:
    if not (ratios := ratios.dropna()).empty:
        mean, worst = np.exp(np.log(ratios).mean()), f"{ratios.min():.2f} at {ratios.idxmin()}"
        print(
            f"  {title:42}{mean:7.2f}  on {len(ratios)} shapes, below 1 on {(ratios < 1).sum()}; the least is {worst}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--configfile", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--every", type=int, default=1, help="measure only every nth shape")
    parser.add_argument("--most-mib", type=float, default=np.inf, help="leave out shapes whose matrices take more")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    defined = yaml.safe_load(options.configfile.read_text())["libraries"] if options.configfile else {}
    peers = [name for name in PEERS if name == "clblast" or name in defined]
    best, clock = ("openblas", "median_s") if options.device == "cpu" else ("cublas", "device_s")

    sizes = np.exp(np.random.default_rng(SEED).uniform(np.log(64), np.log(2048), (RANDOM_SHAPES, 3)))
    deepbench = pd.read_csv(HOME / "config/shapes/deepbench_gemm.csv").astype({"a_t": bool, "b_t": bool})
    if options.device == "cpu":  # the training shapes would take hours. No other is transposed
        deepbench = deepbench.query("set != 'training'").drop(columns=["a_t", "b_t"])
    sets = {
        "random": [dict(zip("mnk", row, strict=True)) for row in sizes.round().astype(int).tolist()],
        "deepbench": deepbench.drop(columns="set").to_dict("records"),
    }
    for name, shapes in sets.items():
        fitting = [shape for shape in shapes if Gemm(**shape).nbytes <= options.most_mib * 2**20]
        rows = measured(name, fitting[:: options.every], options, ["opencl", best, *peers])
        speeds = 1 / rows.pivot(index="case", columns="library", values=clock)
        ours, is_large = speeds["opencl"], rows.groupby("case")[["m", "n", "k"]].min().min(axis=1) >= 512
        print(f"{name}: our speed over that of")
        for peer in [*peers, best]:
            describe(peer, ours / speeds[peer])
        describe("the best OpenCL peer of each shape", ours / speeds[peers].max(axis=1))
        describe(f"{best}, where all sizes are 512 or more", (ours / speeds[best])[is_large.astype(bool)])
        print(rows[rows["status"] != "ok"].groupby(["library", "status"]).size().to_string(), flush=True)


if __name__ == "__main__":
    main()
