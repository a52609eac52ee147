"""NumPy, on whichever BLAS it was built with, and SciPy for sparse matrices."""

import ctypes
import sys
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from gridmark.adapter import Adapter, Call, Description, Returning, Unsupported
from gridmark.drivers.blas import describe_blas
from gridmark.libraries import NUMPY, Facts, Look
from gridmark.workloads import Case
from gridmark.workloads.elementwise import Dropout, Minimum
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import BatchNorm
from gridmark.workloads.language_layers import RMS_EPSILON
from gridmark.workloads.products import Attention
from gridmark.workloads.reductions import LayerNorm
from gridmark.workloads.routines import ROUTINES, Routine
from gridmark.workloads.sparse import SparseGemm

FACTS = Facts(variables=NUMPY, look=Look("blue", "circle"))


class ArrayAdapter(Adapter):
    """The workloads on NumPy's interface, which CuPy shares. Results go into existing arrays wherever possible."""

    xp: Any  # the module: numpy or cupy
    dtypes = ("float32", "float64", "int32")

    def csr(self, parts: tuple[Any, ...], shape: tuple[int, int]) -> Any:
        raise NotImplementedError

    def gemm(self, case: Gemm, a: Any, b: Any, c: Any) -> Call:
        if case.is_scaled:
            raise Unsupported("matmul has no alpha or beta")
        case, a, b = case.row_major(a, b)
        a, b, c = case.matrices(a, b, c)
        return partial(self.xp.matmul, a, b, out=c)

    def fully_connected(self, case: Case, x: Any, weights: Any, y: Any) -> Call:
        return partial(self.xp.matmul, x, weights.T, out=y)

    def sparse_gemm(self, case: SparseGemm, b: Any, *rest: Any) -> Call | Returning:
        *a, c = rest
        if case.storage == "dense":
            return partial(self.xp.matmul, a[0], b, out=c)
        return Returning(partial(self.csr(tuple(a), (case.m, case.k)).__matmul__, b))

    def routine(self, case: Routine, x: Any, y: Any) -> Returning:
        return Returning(partial(ROUTINES[case.routine], self.xp, x))

    def copy(self, case: Case, x: Any, y: Any) -> Call:
        return partial(self.xp.copyto, y, x)

    def index(self, case: Case, x: Any, y: Any) -> Call:
        copy = self.xp.copyto
        return lambda: copy(y, x[0])

    def split(self, case: Case, x: Any, y: Any) -> Call:
        copy, parts, rows = self.xp.copyto, list(y), y.shape[1]
        return lambda: [copy(part, x[index * rows : (index + 1) * rows]) for index, part in enumerate(parts)]

    def relu(self, case: Case, x: Any, y: Any) -> Call:
        return partial(self.xp.maximum, x, 0, out=y)

    def minimum(self, case: Minimum, x: Any, y: Any) -> Call:
        return partial(self.xp.minimum, x, case.LIMIT, out=y)

    def tanh(self, case: Case, x: Any, y: Any) -> Call:
        return partial(self.xp.tanh, x, y)

    def sigmoid(self, case: Case, x: Any, y: Any) -> Call:
        xp = self.xp
        return lambda: xp.divide(1, xp.add(xp.exp(xp.negative(x, y), y), 1, y), y)

    def cube(self, case: Case, x: Any, y: Any) -> Call:
        multiply = self.xp.multiply  # many times quicker than `power`
        return lambda: multiply(multiply(x, x, y), x, y)

    def bias_add(self, case: Case, x: Any, bias: Any, y: Any) -> Call:
        return partial(self.xp.add, x, bias, y)

    def add_n(self, case: Case, a: Any, b: Any, c: Any, d: Any, y: Any) -> Call:
        add = self.xp.add
        return lambda: add(add(add(a, b, y), c, y), d, y)

    def sigmoid_product(self, case: Case, a: Any, b: Any, c: Any, p: Any, q: Any, y: Any) -> Call:
        xp, spare = self.xp, self.xp.empty_like(y)

        def call() -> None:
            for x, factor, out in (a, p, y), (b, q, spare):
                xp.add(xp.exp(xp.multiply(x, -factor, out), out), 1, out)
            xp.add(xp.divide(1, xp.multiply(y, spare, y), y), c, y)

        return call

    def dropout(self, case: Dropout, x: Any, y: Any) -> Call:
        xp, random = self.xp, self.xp.random.default_rng().random
        return lambda: xp.multiply(xp.multiply(x, random(dtype=y.dtype, out=y) < case.KEEP, y), 1 / case.KEEP, y)

    def sum(self, case: Case, x: Any, y: Any) -> Call:
        return partial(x.sum, out=y.reshape(()))

    def row_sum(self, case: Case, x: Any, y: Any) -> Call:
        return partial(x.sum, axis=1, out=y)

    def bias_add_grad(self, case: Case, x: Any, y: Any) -> Call:
        return partial(x.sum, axis=0, out=y)

    def argmin(self, case: Case, x: Any, y: Any) -> Call:
        return partial(x.argmin, axis=0, out=y)

    def softmax(self, case: Case, x: Any, y: Any) -> Call:
        xp = self.xp

        def call() -> None:
            xp.exp(xp.subtract(x, x.max(axis=-1, keepdims=True), y), y)
            xp.multiply(y, 1 / y.sum(axis=-1, keepdims=True), y)

        return call

    def attention(self, case: Attention, q: Any, k: Any, v: Any, y: Any) -> Call:
        """One head at a time, so that only one matrix of scores is in memory."""
        xp, scores = self.xp, self.xp.empty((case.queries, case.keys), y.dtype)
        hidden = xp.triu(xp.full_like(scores, -np.inf), 1) if case.causal else None
        softmax, scale, group = self.softmax(case, scores, scores), case.head_size**-0.5, case.group

        def call() -> None:
            for head in range(len(q)):
                xp.matmul(q[head] * scale, k[head // group].T, out=scores)
                if case.causal:
                    xp.add(scores, hidden, scores)
                softmax()
                xp.matmul(scores, v[head // group], out=y[head])

        return call

    def layer_norm(self, case: LayerNorm, x: Any, scale: Any, shift: Any, y: Any) -> Call:
        xp = self.xp

        def call() -> None:
            xp.subtract(x, x.mean(axis=1, keepdims=True), y)
            spread = xp.sqrt(xp.einsum("rc,rc->r", y, y) / case.columns + case.EPSILON)
            xp.add(xp.multiply(xp.multiply(y, 1 / spread[:, None], y), scale, y), shift, y)

        return call

    def rms_norm(self, case: Case, x: Any, weight: Any, y: Any) -> Call:
        xp = self.xp

        def call() -> None:
            size = xp.sqrt(xp.einsum("rc,rc->r", x, x) / x.shape[1] + RMS_EPSILON)
            xp.multiply(xp.multiply(x, 1 / size[:, None], y), weight, y)

        return call

    def swiglu(self, case: Case, gate: Any, up: Any, y: Any) -> Call:
        xp = self.xp
        return lambda: xp.multiply(xp.divide(gate, xp.add(xp.exp(xp.negative(gate, y), y), 1, y), y), up, y)

    def rope(self, case: Case, x: Any, cos: Any, sin: Any, y: Any) -> Call:
        xp = self.xp
        first, second = xp.split(x, 2, axis=-1)
        y_first, y_second = xp.split(y, 2, axis=-1)
        spare = xp.empty_like(first)

        def call() -> None:
            xp.subtract(xp.multiply(first, cos, y_first), xp.multiply(second, sin, spare), y_first)
            xp.add(xp.multiply(second, cos, y_second), xp.multiply(first, sin, spare), y_second)

        return call

    def batch_norm(self, case: BatchNorm, x: Any, scale: Any, shift: Any, mean: Any, variance: Any, y: Any) -> Call:
        xp, shape = self.xp, (-1, 1, 1) if case.layout == "nchw" else (-1,)
        factor = scale / xp.sqrt(variance + case.EPSILON)
        factor, term = factor.reshape(shape), (shift - mean * factor).reshape(shape)
        return lambda: xp.add(xp.multiply(x, factor, y), term, y)

    def matmul_sum(self, case: Case, a: Any, b: Any, c: Any, d: Any, y: Any) -> Call:
        xp, spare = self.xp, self.xp.empty_like(y)
        return lambda: xp.add(xp.matmul(a, b, out=y), xp.matmul(c, d, out=spare), y)

    def sine_model(self, case: Case, a: Any, b: Any, c: Any, d: Any, p: Any, q: Any, y: Any) -> Call:
        xp, (first, second) = self.xp, (self.xp.empty_like(y) for _ in range(2))

        def call() -> None:
            xp.sin(xp.add(xp.matmul(a, xp.add(b, p, first), out=second), c, second), second)
            xp.cos(xp.matmul(a, xp.add(d, q, first), out=y), y)
            xp.subtract(y, xp.matmul(second, a, out=first), y)

        return call


class NumPy(ArrayAdapter):
    xp = np

    def describe(self) -> Description:
        # Looking up a symbol in NumPy's core also searches the libraries that it links to.
        core = next(
            module
            for name, module in sys.modules.items()
            if name.endswith("core._multiarray_umath") and str(module.__file__).endswith(".so")
        )
        blas = describe_blas(ctypes.CDLL(core.__file__))
        return replace(blas, version=f"{np.__version__} on {blas.version or 'an unknown BLAS'}{_scipy()}")

    def csr(self, parts: tuple[Any, ...], shape: tuple[int, int]) -> Any:
        return import_module("scipy.sparse").csr_array(parts, shape)


def _scipy() -> str:
    """SciPy's version, from the name of its dist-info folder. Importing SciPy would add 0.1 s to every round."""
    spec = find_spec("scipy")
    records = Path(spec.origin).parents[1].glob("scipy-*.dist-info") if spec and spec.origin else []
    return "".join(f", SciPy {record.stem.partition('-')[2]}" for record in records)
