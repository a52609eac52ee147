"""Building the kernels in kernels/ for a case, and choosing how many work-items run them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyopencl as cl

from gridmark.adapter import Tuning
from gridmark.libraries.opencl.product import Hardware, pieces, share
from gridmark.libraries.opencl_base import Argument, OpenClAdapter
from gridmark.workloads import Case

# On a CPU, waking another core pays off for about this much data.
BYTES_PER_CORE = 1 << 20
# An output this large would not stay in any cache, so it is written with non-temporal stores.
STREAMED_BYTES = 8 << 20


@dataclass(frozen=True)
class Launcher:
    """What the functions of this package need to turn one case into kernel calls."""

    adapter: OpenClAdapter
    sources: Mapping[str, str]  # by file name
    form: str  # cpu or gpu
    hardware: Hardware
    tuning: Tuning
    case: Case

    @property
    def is_cpu(self) -> bool:
        return self.form == "cpu"

    @property
    def lanes(self) -> int:
        """The SIMD lanes of a vector in the case's dtype."""
        return self.hardware.vector_bytes // np.dtype(self.case.dtype).itemsize

    @property
    def group_items(self) -> int:
        """The size of an operator's work-group."""
        return 1 if self.is_cpu else min(128, self.hardware.group_items)

    @property
    def cores(self) -> int:
        """How many CPU cores the case is large enough to use."""
        work_bytes = max(self.case.bytes_moved, self.case.flops // 16)
        return min(self.hardware.units, pieces(work_bytes, BYTES_PER_CORE))

    def kernel(self, files: Sequence[str], name: str, dtype: str, **defines: int) -> cl.Kernel:
        source = "".join(self.sources[file] for file in ["common.cl", *files])
        return self.adapter.build(source, name, dtype, **defines)

    def operator(
        self, file: str, name: str, arguments: Sequence[Argument], steps: int, **defines: int
    ) -> "partial[cl.Event]":
        """The call of a kernel that is written with loops.cl. A GPU runs one work-item for each of its `steps`."""
        case = self.case
        files = ["loops.cl", "functions.cl", file] if case.dtype == "float32" else ["loops.cl", file]
        defines |= {"CPU": self.is_cpu, "GROUP": self.group_items, "STREAM": case.output.nbytes >= STREAMED_BYTES}
        kernel = self.kernel(files, name, case.dtype, WIDTH=self.lanes, **defines)
        items = min(steps, self.cores) if self.is_cpu else share(steps, 1, self.group_items)
        return self.adapter.kernel_call(kernel, arguments, (items,), (self.group_items,))
