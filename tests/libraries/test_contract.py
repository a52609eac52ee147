"""GEMM on every built-in library that has it, with all transposes, layouts and scalars."""

import os
import random

import pytest

from gridmark.libraries import built_in_libraries
from project import WITHOUT_GEMM

# What pip alone supplies on every platform.
ALWAYS_THERE = {"numpy", "openblas", "opencl", "opencl-naive"}
# These need a GPU or the user's own build. CI has all the others, and must not skip any.
NOT_IN_CI = {"cublas", "cupy", "clblas", "miopengemm"}
AWKWARD = [1, 2, 5, 6, 7, 15, 16, 17, 63, 64, 65, 130, 255, 257, 530]


def awkward_shapes(seed, dtypes):
    rng = random.Random(seed)
    return [
        dict(zip("mnk", rng.choices(AWKWARD, k=3), strict=True))
        | {"a_t": a_t, "b_t": b_t, "layout": layout, "batch": rng.choice([1, 3]), "dtype": dtype}
        | ({} if dtype == "int8" else rng.choice([{}, {"alpha": -1.5}, {"beta": 1}, {"alpha": 0.3, "beta": -2}]))
        for a_t in (False, True)
        for b_t in (False, True)
        for layout in ("row", "column")
        for dtype in dtypes
    ]


def measured(project, library):
    rows = project.measure()
    is_missing = rows["version"].isna().all()
    if is_missing and library not in ALWAYS_THERE and (library in NOT_IN_CI or not os.environ.get("CI")):
        pytest.skip(rows["reason"][0])
    return rows


@pytest.mark.parametrize("library", [name for name in built_in_libraries() if name not in WITHOUT_GEMM])
def test_it_computes_gemm(project, library):
    shapes = awkward_shapes(library, ["float32", "float64"])
    if library == "clblast":  # it compiles for seconds for each routine in each dtype, so each dtype tries one routine
        shapes = [shape | {"batch": 1 if shape["dtype"] == "float32" else 3} for shape in shapes]
    project.suite([library], shapes)
    rows = measured(project, library)
    is_double, is_scaled = rows["dtype"] == "float64", (rows["alpha"] != 1) | (rows["beta"] != 0)
    lacks = {"onednn": is_double, "numpy": is_scaled, "cupy": is_scaled, "onnxruntime": rows["beta"] != 0}
    lacks |= {"openvino": is_double | (rows["beta"] != 0), "python": is_scaled | rows["a_t"] | rows["b_t"]}
    expected = lacks.get(library, rows["m"].isna()).map({True: "unsupported", False: "ok"})
    assert (rows["status"] == expected).all(), rows["reason"].dropna().tolist()
    assert rows["version"].notna().all() and rows["kernel"].notna().all()


@pytest.mark.parametrize("library", ["mkl", "onednn", "torch", "openblas"])
def test_a_short_format_is_right_or_unsupported(project, library, dtypes_by_cpu_flags):
    project.suite([library], awkward_shapes(library, ["float16", "bfloat16", "tf32", "int8"]))
    rows = measured(project, library)
    assert set(rows["status"]) <= {"ok", "unsupported"}, rows["reason"].dropna().tolist()
    on_any_cpu = {"int8"} if library in ("mkl", "onednn") else set()
    assert set(rows["dtype"][rows["status"] == "ok"]) == on_any_cpu | dtypes_by_cpu_flags


def test_onednn_refuses_what_it_would_only_emulate(project):
    project.define("narrow", adapter="onednn", variables={"ONEDNN_MAX_CPU_ISA": "AVX2"})
    project.suite(["narrow"], [{"m": 64, "n": 64, "k": 300}], dtype=["int8", "bfloat16", "float16"])
    assert project.measure()["status"].tolist() == ["ok", "unsupported", "unsupported"]


def test_opencl_has_a_throughput_mode(project):
    project.suite(["opencl"], [{"m": 32, "n": 32, "k": 32}], mode="throughput")
    assert project.measure()["status"].tolist() == ["ok"]
    assert all(visit["calls"] > 1 for visit in project.stored()["visits"][0])


def test_a_library_of_the_users_build_needs_only_its_path(project):
    project.define("clblas", path="build/libclBLAS.so")
    project.suite(["clblas", "cublas"], [{"m": 8, "n": 8, "k": 8}])
    rows = project.measure()
    assert rows["status"].tolist() == ["unavailable", "unsupported"] and "build/libclBLAS.so" in rows["reason"][0]
