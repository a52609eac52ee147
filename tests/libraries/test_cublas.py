"""The cuBLAS adapter without a GPU: a fake CuPy follows cuBLAS's column-major rules on host memory."""

import ctypes
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gridmark.adapter import Target, Unsupported
from gridmark.base.card_ids import CardId
from gridmark.libraries.cublas import CuBlas
from gridmark.workloads.dtypes import decoded, encoded
from gridmark.workloads.gemm import Gemm

STORED = {0: "float32", 1: "float64", 2: "float16", 3: "int8", 10: "int32", 14: "uint16"}
SCALARS = {68: "float32", 77: "float32", 70: "float64", 72: "int32"}


def at(address, dtype, shape=(), strides=()):
    size = np.dtype(dtype).itemsize
    memory = (
        ctypes.c_char * (size * (1 + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))))
    ).from_address(address)
    return np.ndarray(shape, dtype, memory, strides=[size * stride for stride in strides])


class Blas:
    def __init__(self):
        self.computes = []

    def setMathMode(self, handle, mode):
        self.mode = mode

    def gemmEx(self, handle, ta, tb, m, n, k, alpha, *rest):
        a, b, beta, c, ending = rest[:3], rest[3:6], rest[6], rest[7:10], rest[10:]
        self.gemmStridedBatchedEx(handle, ta, tb, m, n, k, alpha, *a, 0, *b, 0, beta, *c, 0, 1, *ending)

    def gemmStridedBatchedEx(self, handle, ta, tb, m, n, k, alpha, *rest):
        beta, (batch, compute, _) = rest[8], rest[13:]

        def matrix(address, kind, leading, stride, rows, columns, transposed):
            return at(
                address,
                STORED[kind],
                (batch, rows, columns),
                (stride, leading, 1) if transposed else (stride, 1, leading),
            )

        a, b, c = matrix(*rest[:4], m, k, ta), matrix(*rest[4:8], k, n, tb), matrix(*rest[9:13], m, n, 0)
        alpha, beta = (float(at(address, SCALARS[compute])) for address in (alpha, beta))
        c[:] = encoded(alpha * (decoded(a) @ decoded(b)) + (beta * decoded(c) if beta else 0), c.dtype)
        self.computes.append(compute)


@pytest.fixture
def cupy(monkeypatch):
    cards = [{"major": major, "minor": 0} for major in (7, 9)]
    fake = SimpleNamespace(blas=Blas(), used=[])
    fake.cuda = SimpleNamespace(
        runtime=SimpleNamespace(is_hip=False, getDeviceProperties=cards.__getitem__, deviceSynchronize=tuple),
        is_available=lambda: True,
        Device=lambda index: SimpleNamespace(id=index, use=lambda: fake.used.append(index), cublas_handle=1),
    )
    ids = [CardId(None, bus) for bus in ("0000:5e", "0000:3b")]
    monkeypatch.setattr("gridmark.libraries.cupy.ordinal_of", lambda target, runtime: target.among(ids))
    monkeypatch.setitem(sys.modules, "cupy", fake)
    monkeypatch.setitem(sys.modules, "cupy_backends.cuda.libs", SimpleNamespace(cublas=fake.blas))
    return fake


def test_the_card_is_found_by_its_bus_and_gives_the_dtypes(cupy, monkeypatch):
    assert "tf32" in CuBlas(Target("gpu", 1, pci_bus="0000:3b")).dtypes
    assert "bfloat16" not in CuBlas(Target("gpu", 1, pci_bus="0000:5e")).dtypes
    assert cupy.used == [1, 0]
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")
    assert "tf32" not in CuBlas(Target("gpu", 1, pci_bus="0000:3b")).dtypes
    for bus in ["0000:01", None]:
        with pytest.raises(Unsupported, match="is this card"):
            CuBlas(Target("gpu", 1, pci_bus=bus))


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "tf32", "int8"])
def test_the_arguments_describe_the_case_and_tf32_is_only_on_when_asked_for(cupy, dtype):
    rng, adapter = np.random.default_rng(1), CuBlas(Target("gpu", 1, pci_bus="0000:3b"))
    for bits in range(16):
        flags = {"a_t": bool(bits & 1), "b_t": bool(bits & 2), "layout": "row" if bits & 4 else "column"}
        scalars = {} if dtype == "int8" else {"alpha": 0.5, "beta": bits % 3}
        case = Gemm(m=5, n=7, k=11, batch=3 if bits & 8 else 1, dtype=dtype, **flags, **scalars)
        *inputs, output = arrays = [np.empty(operand.shape, operand.dtype) for operand in [*case.inputs, case.output]]
        case.fill(inputs, rng)
        call = adapter.gemm(case, *(SimpleNamespace(data=SimpleNamespace(ptr=array.ctypes.data)) for array in arrays))
        case.reset(output)
        call()
        assert case.reference(inputs, rng)(output) <= case.tolerance, case
    assert (77 in cupy.blas.computes) == (dtype == "tf32") and not cupy.blas.mode & 3
