"""Reads gemm_optimization's JSON. Each value is the total time of all calls on one shape."""

from collections.abc import Iterator
from typing import Any

from gridmark.config.values import read_size, read_truth
from gridmark.formats.published import Machine, Published, date_of, number
from gridmark.workloads.gemm import Gemm

TOOL = "gemm_optimization"
LIBRARY_NAMES = {"miopen": "miopengemm", **{name: f"gemm_optimization {name}" for name in ["base", "clnet", "revised"]}}


def read(document: dict[str, Any]) -> Iterator[Published]:
    card = Machine(device := document["device"].strip(), {"os": str(document.get("OS", ""))})
    settings: dict[str, Any] = {"alpha": float(document.get("alpha", 1)), "beta": float(document.get("beta", 0))}
    settings["mode"] = "throughput" if read_truth(document.get("parallel") or 0) else "latency"
    for shape in document["data"]:
        m, n, k = (read_size(shape[name]) for name in "MNK")
        case, calls = Gemm(m=m, n=n, k=k, **settings), shape["times"]
        # A row may have a target that the file's list lacks.
        for target in [name for name in shape if name in document["targets"] or isinstance(shape[name], list)]:
            library = LIBRARY_NAMES.get(target.casefold(), target.casefold())
            yield Published(
                # The file names a GPU, but MKL ran on the host's CPU.
                machine=Machine(f"CPU beside {device}", card.facts) if library == "mkl" else card,
                library=library,
                work=case,
                date=date_of(document.get("date")),
                unit=f"ms for {read_size(calls)} calls",
                seconds_per_unit=1e-3 / read_size(calls),
                value=None if "error" in shape[target] else number(shape[target][0]),
                failure=("crashed", "its source reports an error"),
            )
