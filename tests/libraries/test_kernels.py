"""The CPU and GPU forms of our GEMM. They run on the CPU's driver, with the properties of other devices."""

import random
from dataclasses import replace

import pytest

from gridmark.libraries.opencl import gemm_cpu, gemm_gpu
from gridmark.libraries.opencl.product import Hardware, Product, pieces
from gridmark.workloads.gemm import Gemm

pytestmark = pytest.mark.all_cpus

# The float16 kernels compute in float32, so they also run on a driver without cl_khr_fp16.
PRETENDING = """
from gridmark.libraries.opencl import OpenCl

class Pretending(OpenCl):
    def __init__(self, target, form, hardware):
        super().__init__(target, form)
        self.hardware = self.hardware._replace(**hardware)
        self.dtypes = ["float32", "float64", "float16"]
"""
WIDE = [17, 31, 33, 64, 65, 97, 130, 257, 300]
DEEP = [1, 2, 3, 7, 16, 17, 63, 255, 513, 1100]


def random_shape(rng, short):
    m, n = rng.sample([rng.choice(short), rng.choice(WIDE)], 2)
    flags = {"a_t": rng.random() < 0.5, "b_t": rng.random() < 0.5, "layout": rng.choice(["row", "column"])}
    scalars = rng.choice([{}, {"alpha": 2}, {"beta": 1}, {"alpha": -0.7, "beta": 0.4}])
    return {"m": m, "n": n, "k": rng.choice(DEEP), "batch": rng.choice([1, 1, 2])} | flags | scalars


@pytest.mark.parametrize(
    ("form", "dtype", "hardware", "count"),
    [
        ("cpu", "float32", {}, 150),
        ("cpu", "float64", {"units": 7, "vector_bytes": 32, "local_bytes": 32 << 10}, 40),
        ("cpu", "float16", {"units": 3, "vector_bytes": 16}, 20),
        ("gpu", "float32", {"units": 1, "group_items": 256, "local_bytes": 48 << 10}, 12),
        ("gpu", "float64", {"units": 80, "group_items": 64, "local_bytes": 32 << 10}, 6),
        ("gpu", "float16", {"units": 4, "group_items": 256, "local_bytes": 32 << 10}, 4),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_path_is_right_on_awkward_sizes(project, form, dtype, hardware, count):
    rng = random.Random(f"{form} {dtype}")
    thin = [1, 2, 3, 4, 5, 7, 8, 9, 13, 16] if form == "cpu" else [1, 3]
    shapes = [random_shape(rng, WIDE if index % 2 else thin) for index in range(count)]
    # These reach the paths for a split k, and for sizes that are multiples of four.
    shapes += [{"m": 60, "n": 3, "k": 40_000, "beta": 1}, {"m": 3, "n": 1, "k": 300_001, "a_t": True}]
    shapes += [{"m": 256, "n": 252, "k": 516, "beta": 1}]
    project.adapter("pretending", PRETENDING, form=form, hardware=hardware)
    project.suite(["pretending"], shapes, dtype=dtype)
    rows = project.measure()
    assert set(rows["status"]) == {"ok"}, rows[rows["status"] != "ok"][["case", "reason"]].values.tolist()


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


def test_the_gpu_form_fits_a_work_group_and_fills_the_device_with_any_tuning():
    rng = random.Random(5)
    for _ in range(2000):
        product, hardware, tuned = random_setting(rng, gemm_gpu)
        assert gemm_gpu.choose(product, hardware, tuned).items <= hardware.group_items
        deep = gemm_gpu.choose(replace(product, k=10**6), hardware, tuned)
        assert 2 * deep.groups[0] * deep.groups[1] * product.batch * pieces(10**6, deep.part_k) >= hardware.units
