"""Every built-in library, for real, on every kind of case."""

import os
import random

import pytest

from gridmark.libraries import LIBRARIES
from gridmark.libraries.opencl import choose_block
from gridmark.workloads.gemm import Gemm

# What pip alone supplies on every platform. CI has all, and must not skip any.
ALWAYS_THERE = {"numpy", "openblas", "opencl", "opencl-naive"}
AWKWARD = [1, 2, 5, 6, 7, 15, 16, 17, 63, 64, 65, 130, 255, 257, 530]


def awkward_shapes(seed, repeats):
    rng = random.Random(seed)
    return [
        dict(zip("mnk", rng.choices(AWKWARD, k=3), strict=True))
        | {"a_t": a_t, "b_t": b_t, "layout": layout, "batch": rng.choice([1, 3]), "dtype": dtype}
        for a_t in (False, True)
        for b_t in (False, True)
        for layout in ("row", "column")
        for dtype in ("float32", "float64")
        for _ in range(repeats)
    ]


@pytest.mark.parametrize("library", [*LIBRARIES, "opencl-gpu-form"])
def test_it_computes_gemm(project, library):
    project.define("opencl-gpu-form", adapter="opencl", form="gpu")
    project.suite([library], awkward_shapes(library, repeats=4 if library == "opencl" else 1))
    rows = project.measure()
    if set(rows["status"]) == {"unavailable"} and library not in ALWAYS_THERE and not os.environ.get("CI"):
        pytest.skip(rows["reason"][0])
    lacks = (rows["library"] == "onednn") & (rows["dtype"] == "float64")
    assert (rows["status"] == lacks.map({True: "unsupported", False: "ok"})).all(), rows["reason"].dropna().tolist()
    assert rows["version"].notna().all() and rows["kernel"].notna().all()


def test_opencl_has_a_throughput_mode(project):
    project.suite(["opencl"], [{"m": 32, "n": 32, "k": 32}], mode="throughput")
    assert project.measure()["status"].tolist() == ["ok"]
    assert all(visit["calls"] > 1 for visit in project.stored()["visits"][0])


def test_blocks_fit_the_packed_panels_and_keep_every_core_busy():
    rng = random.Random(4)
    for _ in range(200):
        case, cores = Gemm(m=rng.randint(1, 5000), n=rng.randint(1, 5000), k=1), rng.choice([1, 2, 6, 16])
        rows, columns = choose_block(case, 64, 512, cores)
        assert columns <= 512 and columns % 64 == 0 and rows % 6 == 0
        if min(case.sizes[:2]) > 1000:
            assert -(-case.m // rows) * -(-case.n // columns) >= 0.75 * cores
