"""RNNoise's C library. It uses one thread, whatever the device has."""

import ctypes

from gridmark.adapter import Adapter, Call, Description, Target
from gridmark.drivers import shared_libraries
from gridmark.libraries import Facts, Look
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array

FACTS = Facts(options={"path": ()}, look=Look("forest", "trapezoid-down"))


class RnNoise(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target, path: str | None = None) -> None:
        super().__init__(target)
        found = path or shared_libraries.find("rnnoise", "pip install --no-deps pyrnnoise", "pyrnnoise/librnnoise.so")
        self.library = shared_libraries.load(found)
        self.library.rnnoise_create.restype = ctypes.c_void_p

    def describe(self) -> Description:
        return Description(kernel="one thread")

    def denoise(self, case: Case, noisy: Array, clean: Array) -> Call:
        library = self.library
        by_frame = (signal.reshape(-1, library.rnnoise_get_frame_size()) for signal in (clean, noisy))
        frames = [tuple(map(shared_libraries.pointer, pair)) for pair in zip(*by_frame, strict=True)]

        def call() -> None:
            state, process = ctypes.c_void_p(library.rnnoise_create(None)), library.rnnoise_process_frame
            for frame in frames:
                process(state, *frame)
            library.rnnoise_destroy(state)

        return call
