"""The CPU and GPU forms of our kernels, with the properties of other devices.

The CPU form runs on the CPU's driver. The GPU form runs in Oclgrind, which reports races and bad accesses.
"""

import os
import pickle
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import cycle, product
from pathlib import Path

import pytest

from gridmark.libraries.opencl import gemm_cpu, gemm_gpu
from gridmark.libraries.opencl.product import Hardware, Product, pieces
from gridmark.plan.opencl_devices import loader_entries
from gridmark.workloads import WORKLOADS
from gridmark.workloads.gemm import Gemm
from project import need_system_package

H100 = Hardware(units=132, vector_bytes=16, local_bytes=48 << 10, group_items=1024)
WIDE = [17, 31, 33, 64, 65, 97, 130, 257, 300]
DEEP = [1, 2, 3, 7, 16, 17, 63, 255, 513, 1100]


def random_shape(rng, short):
    m, n = rng.sample([rng.choice(short), rng.choice(WIDE)], 2)
    flags = {"a_t": rng.random() < 0.5, "b_t": rng.random() < 0.5, "layout": rng.choice(["row", "column"])}
    scalars = rng.choice([{}, {"alpha": 2}, {"beta": 1}, {"alpha": -0.7, "beta": 0.4}])
    return {"m": m, "n": n, "k": rng.choice(DEEP), "batch": rng.choice([1, 1, 2])} | flags | scalars


def check(form, hardware, cases, **variables):
    command = [sys.executable, Path(__file__).with_name("run_kernels.py")]
    request = pickle.dumps((form, hardware, cases))
    run = subprocess.run(command, input=request, env=os.environ | variables, capture_output=True)
    assert not (run.stdout or run.returncode), (run.stdout + run.stderr).decode()


def check_in_oclgrind(cases, units):
    program = shutil.which("oclgrind")
    need_system_package(program, "oclgrind")
    check(
        "gpu",
        H100._replace(units=units)._asdict(),
        cases,
        OCL_ICD_VENDORS=str(Path(program).parents[1] / "lib/oclgrind/liboclgrind-rt-icd.so"),
        OCLGRIND_DATA_RACES="1",
        OCLGRIND_UNIFORM_WRITES="1",
        OCLGRIND_LOCAL_MEM_SIZE=str(H100.local_bytes),
        OCLGRIND_MAX_ERRORS="3",
        OCLGRIND_LOG="/dev/stdout",  # apart from its compiler's warnings
        PYOPENCL_NO_CACHE="1",
    )


# The float16 kernels compute in float32, so they also run on a driver without cl_khr_fp16.
@pytest.mark.parametrize(
    ("dtype", "hardware", "count"),
    [
        ("float32", {"units": 2}, 150),
        ("float64", {"units": 7, "vector_bytes": 32, "local_bytes": 32 << 10}, 40),
        ("float16", {"units": 3, "vector_bytes": 16}, 20),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cpu_form_is_right_on_awkward_sizes(dtype, hardware, count):
    rng = random.Random(dtype)
    # Each number of rows up to four is a program of its own, so only float32 tries them all.
    thin = [1, 2, 3, 4, 5, 7, 8, 9, 13, 16] if dtype == "float32" else [3, 5, 9]
    shapes = [random_shape(rng, WIDE if index % 2 else thin) for index in range(count)]
    shapes += [{"m": 60, "n": 3, "k": 40_000, "beta": 1}, {"m": 3, "n": 3, "k": 300_001, "a_t": True}]  # k is split
    cases = [(Gemm(**shape, dtype=dtype), None) for shape in shapes]
    check("cpu", hardware, cases, OCL_ICD_VENDORS=loader_entries()[0])


@pytest.mark.system_packages
def test_every_tile_of_the_gpu_form_is_right_and_has_no_race_or_bad_access():
    """Tiles take the transposes in turn. Sizes leave a tile's edge and its first stage partly empty."""
    tiles, rng = gemm_gpu.tiles_for(H100, gemm_gpu.defaults(H100), H100.local_bytes // 4), random.Random(1)
    cases = []
    for tile, (a_t, b_t), spare in zip(tiles, cycle(product([False, True], repeat=2)), cycle([4, 3, 4])):
        sizes = {"m": tile.rows - spare, "n": tile.columns - spare, "k": tile.depth + spare}
        scalars = rng.choice([{}, {"alpha": -0.7, "beta": 0.4}])
        cases.append((Gemm(**sizes, **scalars, a_t=a_t, b_t=b_t, layout="row"), tile))
    check_in_oclgrind(cases, units=1)


@pytest.mark.system_packages
def test_the_gpu_form_is_right_on_thin_split_and_batched_products_in_each_dtype():
    shapes = [
        {"m": 3, "n": 70, "k": 37, "batch": 2, "beta": 1},
        {"m": 1, "n": 8, "k": 2100},
        {"m": 9, "n": 2, "k": 132, "layout": "row", "dtype": "float16"},
        {"m": 5, "n": 1, "k": 2101, "layout": "row", "dtype": "float64"},
        {"m": 36, "n": 2, "k": 40, "dtype": "float16", "alpha": 2},
        {"m": 12, "n": 12, "k": 520, "dtype": "float16", "beta": 1},
        {"m": 37, "n": 18, "k": 1, "batch": 2, "dtype": "float64"},
    ]
    check_in_oclgrind([(Gemm(**shape), None) for shape in shapes], units=8)


@pytest.mark.system_packages
def test_the_gpu_forms_operators_are_right_and_have_no_race_or_bad_access():
    on_matrices = "relu sigmoid tanh gelu cube add_n sigmoid_product minimum bias_add dropout softmax sum row_sum"
    shapes = [(name, {"rows": 4, "columns": 531}) for name in [*on_matrices.split(), "index", "split"]]
    shapes += [(name, {"rows": 70, "columns": 9}) for name in ["argmin", "bias_add_grad"]]
    window = {"n": 2, "c": 3, "h": 5, "w": 4, "filter_h": 3, "filter_w": 2, "stride_h": 2, "pad_h": 1}
    shapes += [("max_pool", window), ("average_pool", window | {"layout": "nhwc"})]
    shapes += [("conv2d", window | {"k": 2, "phase": "backward_data"}), ("conv2d", window | {"k": 2, "layout": "nhwc"})]
    shapes += [("sine_model", {"size": 5}), ("fma", {"size": 21})]
    cases = [(WORKLOADS[name](**shape), None) for name, shape in shapes]
    check_in_oclgrind(cases, units=2)


def random_setting(rng, form):
    hardware = Hardware(
        units=rng.choice([1, 2, 6, 64, 132]),
        vector_bytes=rng.choice([16, 32, 64]),
        local_bytes=rng.choice([32 << 10, 48 << 10, 256 << 10, 2 << 20]),
        group_items=rng.choice([64, 256, 1024]),
    )
    dtype = rng.choice(["float32", "float64", "float16"])
    sizes = {name: int(30_000 ** rng.random()) for name in "mnk"}
    case = Gemm(**sizes, a_t=rng.random() < 0.5, b_t=rng.random() < 0.5, batch=rng.choice([1, 5]), dtype=dtype)
    tuned = form.defaults(hardware)
    for step in (step for search in form.searches(hardware, dtype) for step in search.steps if step):
        tuned |= rng.choice([{}, rng.choice(step)])
    return Product.of(case), hardware, tuned


def test_the_cpu_form_covers_c_and_fits_local_memory_with_any_tuning():
    rng = random.Random(4)
    for _ in range(2000):
        product, hardware, tuned = random_setting(rng, gemm_cpu)
        path = gemm_cpu.choose(product, hardware, tuned)
        assert 0 < path.scratch_bytes <= hardware.local_bytes and min(path.block) > 0, (product, hardware, tuned)
        assert path.groups == (pieces(path.product.n, path.block[1]), pieces(path.product.m, path.block[0]))
        if min(product.m, product.n, product.k) > 2000:
            assert path.groups[0] * path.groups[1] * product.batch >= 0.75 * hardware.units


def local_elements(path):
    if path.kernel == "gemm":
        return gemm_gpu.Tile(*(path.defines[name.upper()] for name in gemm_gpu.Tile._fields)).local_elements
    return path.defines["ROWS"] * path.items * (4 if path.kernel == "rows" else 1)


def test_the_gpu_form_fits_a_work_group_and_fills_the_device_with_any_tuning():
    rng = random.Random(5)
    for _ in range(2000):
        product, hardware, tuned = random_setting(rng, gemm_gpu)
        path = gemm_gpu.choose(product, hardware, tuned)
        assert path.items <= hardware.group_items
        assert local_elements(path) * product.real_bytes < hardware.local_bytes, "NVIDIA's compiler needs a few bytes"
        deep = gemm_gpu.choose(replace(product, k=10**6), hardware, tuned)
        assert 2 * deep.groups[0] * deep.groups[1] * product.batch * pieces(10**6, deep.part_k) >= hardware.units
