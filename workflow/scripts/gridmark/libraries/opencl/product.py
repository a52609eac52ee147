"""The data that gemm_cpu.py and gemm_gpu.py work with: the device, a GEMM in strides, and a kernel's launch."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from gridmark.workloads.case import Case
from gridmark.workloads.gemm import Gemm


class Hardware(NamedTuple):
    """The properties of a device that decide the default parameters."""

    units: int  # compute units
    vector_bytes: int
    local_bytes: int
    group_items: int  # the largest work-group


@dataclass(frozen=True)
class Product:
    """A GEMM in terms of strides. For example, `a_k` is the distance in elements between neighbours in A along k."""

    m: int
    n: int
    k: int
    a_m: int
    a_k: int
    b_k: int
    b_n: int
    c_m: int
    c_n: int
    batch: int
    dtype: str
    swapped: bool  # whether A and B are the case's B and A

    @classmethod
    def of(cls, case: Gemm) -> Self:
        """The case's product, transposed if necessary so that C is row-major."""
        rows, _, _ = case.row_major(None, None)
        m, n, k = rows.sizes
        strides = (*((1, m) if rows.a_t else (k, 1)), *((1, k) if rows.b_t else (n, 1)), n, 1)
        return cls(m, n, k, *strides, case.batch, case.dtype, swapped=case.layout == "column")

    @property
    def thin(self) -> "Product":
        """The same work with the shorter side of C as m, if need be as Cᵀ = Bᵀ · Aᵀ."""
        if self.m <= self.n:
            return self
        strides = (self.b_n, self.b_k, self.a_k, self.a_m, self.c_n, self.c_m)
        return Product(self.n, self.m, self.k, *strides, self.batch, self.dtype, not self.swapped)

    @property
    def b_along_k(self) -> bool:
        return self.b_k == 1 and self.k > 1

    @property
    def real(self) -> str:
        """The dtype of the sums."""
        return "float64" if self.dtype == "float64" else "float32"

    @property
    def real_bytes(self) -> int:
        return 8 if self.dtype == "float64" else 4


class Path(NamedTuple):
    """One code path of the GEMM: a kernel, its build options, and how to launch it."""

    files: tuple[str, ...]
    kernel: str
    defines: dict[str, int]
    product: Product
    part_k: int  # a longer k is split into parts of this length, which different work-groups compute
    groups: tuple[int, int]
    items: int = 1  # in a work-group
    block: tuple[int, ...] = ()
    scratch_bytes: int = 0


def products(shapes: list[tuple[int, int, int, bool]], dtype: Any) -> list[Case]:
    """Cases to tune on, from m, n, k and whether A is transposed."""
    return [Gemm(m=m, n=n, k=k, a_t=a_t, dtype=dtype) for m, n, k, a_t in shapes]


def pieces(length: int, piece: int) -> int:
    """How many pieces of this size cover the length: division, rounded up."""
    return -(-length // piece)


def share(length: int, parts: int, multiple: int = 1) -> int:
    """The size of one part when a length is split into `parts`, rounded up to a multiple of `multiple`."""
    return pieces(length, parts * multiple) * multiple
