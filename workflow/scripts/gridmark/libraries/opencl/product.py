"""A GEMM as the kernels see it, and how one is to be launched."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from gridmark.workloads.case import Case
from gridmark.workloads.gemm import Gemm


class Hardware(NamedTuple):
    """The properties of a device that the defaults come from."""

    units: int
    vector_bytes: int
    local_bytes: int
    group_items: int


@dataclass(frozen=True)
class Product:
    """Each matrix has two strides, named after it and the index that they step."""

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
    swapped: bool  # whether its A is the case's B

    @classmethod
    def of(cls, case: Gemm) -> Self:
        """With a row-major C."""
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
    """A kernel, and how to launch it."""

    files: tuple[str, ...]
    kernel: str
    defines: dict[str, int]
    product: Product
    part_k: int  # a k that is longer is split between work-groups
    groups: tuple[int, int]
    items: int = 1  # in a work-group
    block: tuple[int, ...] = ()
    scratch_bytes: int = 0


def products(shapes: list[tuple[int, int, int, bool]], dtype: Any) -> list[Case]:
    """Cases to tune on, from m, n, k and whether A is transposed."""
    return [Gemm(m=m, n=n, k=k, a_t=a_t, dtype=dtype) for m, n, k, a_t in shapes]


def pieces(length: int, piece: int) -> int:
    return -(-length // piece)


def share(length: int, parts: int, multiple: int = 1) -> int:
    """The smallest multiple that covers a length in so many parts."""
    return pieces(length, parts * multiple) * multiple
