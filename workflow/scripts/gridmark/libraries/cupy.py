"""CuPy, running the same code as the adapter `numpy`."""

from importlib import import_module
from typing import Any

import numpy as np

from gridmark.adapter import SWEEP_BYTES, Adapter, Description, Target, Unavailable, Unsupported
from gridmark.drivers.gpu_runtimes import ordinal_of
from gridmark.libraries import CUDA, Facts, Look
from gridmark.libraries.numpy import ArrayAdapter
from gridmark.workloads.dtypes import Array
from gridmark.workloads.guards import GUARD_BYTES, guard_for

FACTS = Facts(variables=(*CUDA, "CUPY_"), look=Look("green", "tripod"))


class CuPyAdapter(Adapter):
    """Selects the card and manages its memory through CuPy. The adapter `cublas` builds on this too."""

    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if target.kind != "gpu":
            raise Unsupported("runs only on a GPU")
        try:
            import cupy
        except ModuleNotFoundError as error:
            raise Unavailable("CuPy is not installed; pip install the cupy-cuda wheel for your CUDA") from error
        self.xp, runtime = cupy, cupy.cuda.runtime
        if not cupy.cuda.is_available():
            raise Unsupported("CuPy finds no device")
        self.device = cupy.cuda.Device(ordinal_of(target, "hip" if runtime.is_hip else "cuda"))
        self.device.use()
        self.card = runtime.getDeviceProperties(self.device.id)
        self.wait, self.evict_caches = runtime.deviceSynchronize, self._sweep_caches

    def describe(self) -> Description:
        runtime = self.xp.cuda.runtime
        kernel = "ROCm" if runtime.is_hip else f"sm_{self.card['major']}{self.card['minor']}"
        driver = f"{'HIP' if runtime.is_hip else 'CUDA'} {runtime.driverGetVersion()}"
        return Description(self.xp.__version__, kernel, driver, kind="gpu")

    def allocate(self, like: Array) -> Any:
        raw = self.xp.empty(like.nbytes + 2 * GUARD_BYTES, "uint8")
        for guard in raw[:GUARD_BYTES], raw[-GUARD_BYTES:]:
            guard.set(guard_for(raw.data.ptr))
        return raw[GUARD_BYTES:-GUARD_BYTES].view(like.dtype).reshape(like.shape)

    def is_overrun(self, buffer: Any) -> bool:
        raw = buffer.base
        guard = guard_for(raw.data.ptr)
        return not all(np.array_equal(found.get(), guard) for found in (raw[:GUARD_BYTES], raw[-GUARD_BYTES:]))

    def upload(self, buffer: Any, array: Array) -> None:
        buffer.set(array)

    def download(self, buffer: Any, array: Array) -> None:
        buffer.get(out=array)

    def _sweep_caches(self) -> None:
        self.xp.zeros(SWEEP_BYTES, "uint8")
        self.xp.cuda.runtime.deviceSynchronize()


class CuPy(CuPyAdapter, ArrayAdapter):
    def csr(self, parts: tuple[Any, ...], shape: tuple[int, int]) -> Any:
        return import_module("cupyx.scipy.sparse").csr_matrix(parts, shape)
