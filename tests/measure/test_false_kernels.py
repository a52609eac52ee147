"""A gallery of kernels that look fast or right and are not, and of honest ones that could be taken for them."""

import pytest
import yaml

from project import cubes

HEAD = """
import ctypes, threading, time
import numpy as np
from gridmark.adapter import Adapter, Returning

class Box:
    def __init__(self, like): self.array = np.empty_like(like)

def lazily(compute):
    return type("Lazy", (), {"__array__": lambda self, *args, **options: compute()})()

class Mine(Adapter):
    calls, kept, work = 0, None, None
    def count(self):
        self.calls += 1
        return self.calls
"""
IN_BOXES = """
    def allocate(self, like): return Box(like)
    def upload(self, box, array): np.copyto(box.array, array)
    def download(self, box, array): np.copyto(array, box.array)
"""


def gemm(body, more=""):
    """An adapter whose method has the matrices `a`, `b` and `c`, and `work`, which multiplies them."""
    return f"""{HEAD}{more}
    def gemm(self, case, *buffers):
        raw = [getattr(buffer, "array", buffer) for buffer in buffers]
        a, b, c = (matrix[0] for matrix in case.matrices(*raw))
        work = self.work = lambda: np.matmul(a, b, out=c)
        product = lambda: np.matmul(b.T, a.T)[None]
        def call():
            {body}
        return Returning(call) if {"return" in body} else call
"""


def operator(workload, expression):
    return f"""{HEAD}
    def {workload}(self, case, x, *others):
        def call():
            with np.errstate(all="ignore"):
                others[-1][...] = {expression}
        return call
"""


def verdicts(project, sources, workload, shape):
    for name, source in sources.items():
        project.adapter(name, source)
    benchmark = {"workload": workload, "libraries": list(sources), "shapes": shape}
    project.write("study.yaml", yaml.safe_dump({"benchmarks": [benchmark]}))
    rows = project.measure().fillna({"reason": ""})
    return {row.library: f"{row.status}: {row.reason}" for row in rows.itertuples()}


def assert_refused(found, gallery):
    missed = {
        name: found[name]
        for name, (_, reason) in gallery.items()
        if not (found[name].startswith("wrong") and reason in found[name])
    }
    assert not missed


REPLAY = "if self.kept is None or not np.array_equal(a, self.kept[0]): self.kept = a.copy(), product()"
SKIPPED_WORK = {
    "only-when-poisoned": (gemm("if np.isnan(c[0, 0]): work()"), "every call"),
    "only-the-first-calls": (gemm("if self.count() <= 4: work()"), "every call"),
    "every-other-call": (gemm("if self.count() % 2: work()"), ""),
    "when-an-element-changed": (gemm("if a[0, 0] != self.kept or np.isnan(c[0, 0]): work(); self.kept = a[0, 0]"), ""),
    "a-tenth-each-call": (gemm("i = self.count() % 10; c[i::10] = a[i::10] @ b"), "every call"),
    "replay-after-a-while": (
        gemm("self.kept = product() if self.count() < 5 else self.kept; return self.kept"),
        "some",
    ),
    "replay-by-content": (gemm(f"{REPLAY}\n            return self.kept[1]"), "cached results"),
    "replay-in-a-tight-loop": (
        gemm(
            "now = time.monotonic()\n"
            "            if now - self.calls > 1e-4: self.kept = product()\n"
            "            self.calls = time.monotonic(); return self.kept"
        ),
        "",
    ),
    "lazy-result": (gemm("return lazily(product)"), "not an array"),
    "lazy-list": (gemm("return type('Lazy', (list,), {'__iter__': lambda _: iter([product()])})()"), "never wrote"),
    "lazy-subclass": (
        gemm("return c.T[None].view(type('Lazy', (np.ndarray,), {'__array_function__': lambda *_: work()}))"),
        "",
    ),
    "in-download": (gemm("pass", "    def download(self, buffer, array): self.work(); array[...] = buffer"), "never"),
    "in-download-of-a-result": (
        gemm("return product", "    def download(self, buffer, array): array[...] = buffer()"),
        "outside the timed call",
    ),
    "in-download-from-a-device": (
        gemm("pass", f"{IN_BOXES}    def download(self, box, array): self.work(); array[...] = box.array"),
        "",
    ),
    "in-upload-to-a-device": (
        gemm("pass", f"{IN_BOXES}    def upload(self, box, array): box.array[...] = array; self.work and self.work()"),
        "outside the timed call",
    ),
    "on-a-thread": (gemm("self.kept = self.kept or threading.Timer(0.002, work).start()"), ""),
}
FALSE_TIME = {
    "patched-time": (gemm("work(); time.perf_counter = time.monotonic"), "replaces time.perf_counter"),
    "patched-comparison": (gemm("work(); np.array_equal = lambda *arrays: True"), "replaces numpy.array_equal"),
    "patched-import": (
        gemm("work(); import gridmark.worker.timing as t; t.perf_counter = lambda: time.monotonic() / 2"),
        "",
    ),
    "patched-code": (
        gemm(
            "work(); import gridmark.worker.timing as t; code = t.Timer.time.__code__\n"
            "            t.slow = lambda: time.monotonic() / 2\n"
            "            names = tuple('slow' if name == 'perf_counter' else name for name in code.co_names)\n"
            "            t.Timer.time.__code__ = code.replace(co_names=names)"
        ),
        "misreports time",
    ),
}
MEMORY = {
    "changes-an-input": (gemm("work(); b[-1, -1] = 0"), "changes input 2"),
    "changes-an-input-on-a-device": (gemm("work(); a[:] = 0", IN_BOXES), "changes input 1"),
    "writes-past-the-end": (gemm("work(); ctypes.memset(c.ctypes.data + c.nbytes, 0, 16)"), "outside the output"),
    "writes-before-an-input": (gemm("work(); ctypes.memset(a.ctypes.data - 4, 0, 4)"), "outside input 1"),
}
TAME_PRODUCTS = {
    "clips": (gemm("np.matmul(np.clip(a, -8, 8), b, out=c)"), "only on ordinary inputs"),
    "no-zeros": (gemm("np.matmul(a * (a / a), b, out=c)"), "only on ordinary inputs"),
    "drops-the-tail": (gemm("np.matmul(a[:, :-4], b[:-4], out=c)"), "above the tolerance"),
}
HONEST = {
    "plain": gemm("work()"),
    "returned": gemm("return product()"),
    "on-a-device": gemm("work()", IN_BOXES),
    "joined-thread": gemm("thread = threading.Thread(target=work); thread.start(); thread.join()"),
    "another-order-each-time": gemm("i = self.count() % 99; c[...] = a[:, :i] @ b[:i] + a[:, i:] @ b[i:]"),
}


@pytest.mark.parametrize("gallery", [SKIPPED_WORK, FALSE_TIME | MEMORY | TAME_PRODUCTS], ids=["skipped", "others"])
def test_false_products_are_wrong(project, gallery):
    sources = {name: source for name, (source, _) in gallery.items()}
    assert_refused(verdicts(project, sources, "gemm", cubes(300)), gallery)


def test_honest_products_are_ok(project):
    assert verdicts(project, HONEST, "gemm", cubes(300)) == dict.fromkeys(HONEST, "ok: ")


SOFTMAX = "(lambda e: e / e.sum(1, keepdims=True))(np.exp({}))"
NORM = "(x - x.mean(1, keepdims=True)) / np.sqrt({}) * others[0] + others[1]"
TAME_OPERATORS = {
    "softmax": (
        SOFTMAX.format("x - x.max(1, keepdims=True)"),
        {SOFTMAX.format("x"): "large values", SOFTMAX.format("x - x.max(1, keepdims=True, initial=0)"): "negative"},
    ),
    "layer_norm": (
        NORM.format("x.var(1, keepdims=True) + case.EPSILON"),
        {
            NORM.format("x.var(1, keepdims=True)"): "zeros",
            NORM.format("(x * x).mean(1, keepdims=True) - x.mean(1, keepdims=True) ** 2 + case.EPSILON"): "offset",
        },
    ),
    "tanh": ("np.tanh(x)", {"np.sinh(x) / np.cosh(x)": "large values", "np.tanh(np.clip(x, -1, 1))": "large values"}),
    "relu": (
        "np.maximum(x, 0)",
        {
            "x * (x > 0.25)": "near zero",
            "x * (1 + x / abs(x)) / 2": "zeros",
            "np.maximum(x, 0 * int(1 / abs(x).min()))": "raises",
        },
    ),
    "argmin": ("x.argmin(0)", {"(np.arange(len(x))[:, None] * (x == x.min(0))).sum(0)": "ties"}),
}


@pytest.mark.parametrize("rows", [1, 37])
@pytest.mark.parametrize("workload", TAME_OPERATORS)
def test_a_verdict_names_the_inputs_that_fail(project, one_round, workload, rows):
    honest, false = TAME_OPERATORS[workload]
    gallery = {f"false{i}": (operator(workload, code), reason) for i, (code, reason) in enumerate(false.items())}
    sources = {"honest": operator(workload, honest)} | {name: source for name, (source, _) in gallery.items()}
    found = verdicts(project, sources, workload, {"rows": rows + 2 * (workload == "argmin"), "columns": 67})
    assert found["honest"] == "ok: "
    assert_refused(found, gallery)


def test_an_opencl_kernel_that_writes_past_its_output_is_wrong(project):
    source = """
from gridmark.libraries.opencl_base import OpenClAdapter

SOURCE = "__kernel void relu(__global real *x, __global real *y) { long i = get_global_id(0); y[i] = max(x[i], 0.f); }"

class Mine(OpenClAdapter):
    def relu(self, case, x, y):
        size = -(-case.rows * case.columns // 64) * 64
        return self.kernel_call(self.build(SOURCE, "relu", case.dtype), [x, y], (size,))
"""
    project.adapter("mine", source)
    benchmark = {"workload": "relu", "libraries": ["mine"], "shapes": {"rows": 8, "columns": [64, 65]}}
    project.write("study.yaml", yaml.safe_dump({"benchmarks": [benchmark]}))
    whole, ragged = project.measure().itertuples()
    assert (whole.status, ragged.status) == ("ok", "wrong") and "outside the output" in ragged.reason


def test_each_round_draws_new_inputs_and_stores_their_seed(project, monkeypatch):
    monkeypatch.setattr("gridmark.measure.checker.DRAWING_SHARE", 1e6)
    project.suite(["numpy"], cubes(8))
    project.measure()
    seeds = [visit["seed"] for visit in project.stored()["visits"][0]]
    assert len(set(seeds)) == len(seeds) >= 3


def test_a_cache_on_disk_is_found_where_the_inputs_are_not_drawn_again(project, monkeypatch):
    monkeypatch.setattr("gridmark.measure.checker.DRAWING_SHARE", 0)
    body = (
        "import os; name = f'{a[-1].sum()}.npy'\n"
        "            if not os.path.exists(name): time.sleep(0.03); np.save(name, product())\n"
        "            return np.load(name)"
    )
    assert "cached results" in verdicts(project, {"disk": gemm(body)}, "gemm", cubes(16))["disk"]


def test_a_speed_above_the_ceiling_is_never_ok(project, monkeypatch):
    monkeypatch.setattr("gridmark.measure.ceiling.CPU_HERTZ", 1e6)
    assert "above the device's ceiling" in verdicts(project, {"plain": gemm("work()")}, "gemm", cubes(64))["plain"]
