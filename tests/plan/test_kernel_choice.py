import json

import pytest

from gridmark.adapter import Description
from gridmark.machine import host
from gridmark.plan.kernels import better_kernel, fallback_of
from project import cubes

AVX2, AVX512 = ["sse4_2", "avx", "avx2"], ["sse4_2", "avx", "avx2", "avx512f", "avx512vl"]


@pytest.mark.parametrize(
    ("kernel", "flags", "fallback"),
    [
        ("Haswell", AVX512, "AVX2, not AVX-512"),
        ("Haswell", AVX2, None),
        ("Prescott", AVX2, "SSE, not AVX2"),
        ("cpu_isa_avx2_vnni", AVX512, "AVX2, not AVX-512"),
        ("cpu-skylake-avx512-AMD EPYC", AVX512, None),
        ("Intel(R) Architecture processors", AVX2, "generic code, not AVX2"),
        ("generic", ["asimd"], "generic code, not NEON"),
        ("neoversen1", ["asimd"], None),
        ("CPUExecutionProvider", AVX512, None),
        (None, AVX512, None),
    ],
)
def test_a_fallback_is_named_against_the_cpus_best(kernel, flags, fallback):
    assert fallback_of(Description(kernel=kernel), flags) == fallback


def test_a_kernel_is_chosen_only_where_the_user_has_not():
    blis = Description("BLIS 2.0", "generic")
    assert better_kernel(blis, AVX2, {}) == {"BLIS_ARCH_TYPE": "haswell"}
    assert better_kernel(blis, AVX2, {"BLIS_ARCH_TYPE": "generic"}) == {}


@pytest.mark.skipif("avx2" not in host.hardware()["instruction_sets"], reason="needs AVX2")
def test_libraries_run_their_best_kernel_whatever_the_shell_says(project, monkeypatch, one_round):
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    project.define("old", adapter="cblas", vendor="openblas", variables={"OPENBLAS_CORETYPE": "Nehalem"})
    project.suite(["openblas", "blis", "old"], cubes(8))
    rows = project.measure().set_index("library")
    assert set(rows["status"]) == {"ok"} and rows["fallback"].dropna().index.tolist() == ["old"]
    assert rows.loc["old", "fallback"].startswith("SSE, not AVX") and rows.loc["blis", "kernel"] != "generic"
    assert (
        "OPENBLAS_CORETYPE"
        not in json.loads(project.stored().set_index("library")["provenance"]["openblas"])["variables"]
    )
