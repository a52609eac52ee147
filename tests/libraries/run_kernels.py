"""Makes one call of our OpenCL kernels for each case that it is sent, and exits with the ones that came out wrong.

It is a process of its own, since a process can load only one OpenCL driver. Buffers have no guard bytes, so that
Oclgrind sees an access just past their end.
"""

import pickle
import sys

import numpy as np
import pyopencl as cl

from gridmark.adapter import Target, Unsupported
from gridmark.libraries.opencl import OpenCl, gemm_gpu
from gridmark.worker.loading import method_for


def error_of(adapter, case):
    rng = np.random.default_rng(0)
    *inputs, output = arrays = [np.empty(operand.shape, operand.dtype) for operand in [*case.inputs, case.output]]
    case.fill(inputs, rng)
    case.reset(output)
    buffers = [cl.Buffer(adapter.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
    adapter.begin(case)
    method_for(adapter, case)(case, *buffers)()
    adapter.download(buffers[-1], output)
    return case.reference(inputs, rng)(output)


def main(form, hardware, cases):
    """A case may come with the one tile of the GPU form that it is to use."""
    adapter, tiles_for, wrong = OpenCl(Target("cpu", 1, "position:0"), form), gemm_gpu.tiles_for, []
    adapter.hardware = adapter.hardware._replace(**hardware)
    for case, tile in cases:
        gemm_gpu.tiles_for = (lambda *_, tile=tile: [tile]) if tile else tiles_for
        try:
            if not (error := error_of(adapter, case)) <= case.tolerance:
                wrong.append(f"{case.id} {tile or ''}: the error is {error}")
        except Unsupported as refusal:
            wrong.append(f"{case.id}: {refusal}")
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main(*pickle.load(sys.stdin.buffer))
