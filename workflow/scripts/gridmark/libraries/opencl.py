"""gridmark's own OpenCL kernels, in one form for CPUs and one for GPUs."""

from dataclasses import replace
from math import ceil

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call, Description, Target
from gridmark.libraries.opencl_base import OpenClAdapter, gemm_arguments, read_kernel
from gridmark.workloads.gemm import Gemm

# Rows of the register tile. Six rows of four vectors, with the operands, fill 32 registers; of two, 16.
TILE_ROWS = 6
# Steps along k between updates of C. Six rows of A this long take a fraction of any L1 cache.
DEPTH = 256
# Packing one element costs about as much as this many multiply-adds.
PACKING_COST = 24


class OpenCl(OpenClAdapter):
    def __init__(self, target: Target, form: str | None = None) -> None:
        super().__init__(target)
        self.form = form or target.kind
        self.source = read_kernel(f"opencl_gemm_{self.form}.cl")

    def describe(self) -> Description:
        device = super().describe()
        return replace(device, kernel=f"{self.form} form on {device.kernel}")

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        case, a, b = case.row_major(a, b)
        form = self._gemm_on_cpu if self.form == "cpu" else self._gemm_on_gpu
        return form(case, gemm_arguments(case, a, b, c))

    def _gemm_on_cpu(self, case: Gemm, arguments: list[cl.Buffer | int]) -> Call:
        itemsize = np.dtype(case.dtype).itemsize
        vector_bytes = max(16, self.device.native_vector_width_float * 4)
        width, vectors = vector_bytes // itemsize, 4 if vector_bytes == 64 else 2
        tile_columns = width * vectors
        # CPU drivers report about one L2 cache as local memory. Packed B takes half, up to 512 KiB.
        panel_bytes = min(self.device.local_mem_size // 2, 512 << 10)
        most_columns = max(1, panel_bytes // (DEPTH * itemsize * tile_columns)) * tile_columns
        kernel = self.build(
            self.source, "gemm", case.dtype, WIDTH=width, MR=TILE_ROWS, NV=vectors, KC=DEPTH, NC=most_columns
        )
        rows, columns = choose_block(case, tile_columns, most_columns, self.device.max_compute_units)
        blocks = (ceil(case.n / columns), ceil(case.m / rows), case.batch)
        return self.launch(kernel, [*arguments, rows, columns], blocks, (1, 1, 1))

    def _gemm_on_gpu(self, case: Gemm, arguments: list[cl.Buffer | int]) -> Call:
        side, each = 16 if self.device.max_work_group_size >= 256 else 8, 4
        kernel = self.build(self.source, "gemm", case.dtype, SIDE=side, EACH=each, DEPTH=16)
        items = (ceil(case.n / (side * each)) * side, ceil(case.m / (side * each)) * side, case.batch)
        return self.launch(kernel, arguments, items, (side, side, 1))


def choose_block(case: Gemm, tile_columns: int, most_columns: int, cores: int) -> tuple[int, int]:
    """The rows and columns of C for one work-item that let the busiest core finish soonest."""

    def cost(block: tuple[int, int]) -> int:
        rows, columns = block
        blocks = ceil(case.m / rows) * ceil(case.n / columns) * case.batch
        return ceil(blocks / cores) * (rows * columns + PACKING_COST * (rows + columns))

    fewest = ceil(case.n / most_columns)
    heights = {ceil(case.m / parts / TILE_ROWS) * TILE_ROWS for parts in range(1, cores + 1)}
    widths = {ceil(case.n / parts / tile_columns) * tile_columns for parts in range(fewest, fewest + cores)}
    return min(((rows, columns) for rows in sorted(heights) for columns in sorted(widths)), key=cost)
