"""gridmark's own kernels for convolution and pooling."""

from collections.abc import Sequence
from functools import partial
from math import prod

import pyopencl as cl

from gridmark.adapter import Call, Unsupported
from gridmark.drivers.shared_libraries import in_turn
from gridmark.libraries.opencl_operators import OwnOperators
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import Pool
from gridmark.workloads.windows import Axis

Placed = tuple[cl.Buffer, int]


class OwnWindows(OwnOperators):
    def convolution(self, case: Convolution, *buffers: cl.Buffer) -> Call:
        """Each image is unfolded into columns, which a GEMM multiplies; or the reverse."""
        if len(case.axes) == 3 or (case.layout == "nhwc" and case.groups > 1):
            raise Unsupported("our kernels convolve in one or two dimensions, and in groups only in NCHW")
        (image, weights, feature_map), shapes, made = case.by_role(*buffers), case.shapes, case.roles[2]
        places, filters, depth = (
            prod(shapes["map"][2:]),
            shapes["weights"][0] // case.groups,
            prod(shapes["weights"][1:]),
        )
        is_direct, size = all(axis.is_pointwise for axis in case.axes), case.groups * depth * places
        columns = image if is_direct else self.scratch("columns", 4 * size)
        defines = _window(case.layout, shapes["image"], case.axes)

        calls = []
        for index in range(case.n):
            start = index * prod(shapes["image"][1:])
            in_columns, in_weights = (columns, start * is_direct), (weights, 0)
            in_map = (feature_map, index * prod(shapes["map"][1:]))
            product, (a, b, c) = _as_product(case, filters, places, depth, index, in_columns, in_weights, in_map)
            steps = [self.gemm(product, a[0], b[0], c[0], (a[1], b[1], c[1]))]
            if made == "image" and not is_direct:
                steps += [
                    self._run("windows.cl", "fold", [start, image, columns], prod(shapes["image"][1:]), **defines)
                ]
            elif not is_direct:
                steps.insert(0, self._run("windows.cl", "unfold", [start, image, columns], size, **defines))
            calls += steps
        return in_turn(calls)

    def pool(self, case: Pool, x: cl.Buffer, y: cl.Buffer) -> Call:
        defines = _window(case.layout, case.sizes, case.axes) | {"IS_MAX": case.workload == "max_pool"}
        return self._run("windows.cl", "pool", [x, y], prod(case.output.shape), **defines)


def _as_product(
    case: Convolution, filters: int, places: int, depth: int, index: int, columns: Placed, weights: Placed, made: Placed
) -> tuple[Gemm, tuple[Placed, Placed, Placed]]:
    """The GEMM for the image `index`, and its A, B and C. NHWC transposes the columns and the map."""
    flipped, role = case.layout == "nhwc", case.roles[2]
    product = partial(Gemm, batch=case.groups, layout="column" if flipped else "row")
    if role == "map":
        return product(m=filters, n=places, k=depth, a_t=flipped), (weights, columns, made)
    if role == "image":
        return product(m=depth, n=places, k=filters, a_t=not flipped), (weights, made, columns)
    summed = product(m=filters, n=depth, k=places, a_t=flipped, b_t=not flipped, layout="row", beta=min(index, 1))
    return summed, (made, columns, weights)


def _window(layout: str, image: Sequence[int], axes: Sequence[Axis]) -> dict[str, int]:
    defines = {"NHWC": layout == "nhwc", "N": image[0], "C": image[1]}
    for letter, axis in zip("YX", [Axis(1, 1), *axes][-2:], strict=True):
        sizes = axis._asdict() | {"places": axis.places}
        defines |= {f"{letter}_{name.upper()}": value for name, value in sizes.items()}
    return defines
