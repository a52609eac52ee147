"""Launching the kernels for convolution and pooling."""

from collections.abc import Sequence
from functools import partial
from math import prod

import pyopencl as cl

from gridmark.adapter import Call, Unsupported
from gridmark.drivers.shared_libraries import in_turn
from gridmark.libraries.opencl.gemm import gemm_call
from gridmark.libraries.opencl.launcher import Launcher
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import Pool
from gridmark.workloads.windows import Axis

# A buffer, and the element at which a matrix begins in it.
Matrix = tuple[cl.Buffer, int]


def convolution(launcher: Launcher, case: Convolution, *buffers: cl.Buffer) -> Call:
    """For each image, im2col and then a GEMM. Where the image is the output, a GEMM and then col2im."""
    if len(case.axes) == 3 or (case.layout == "nhwc" and case.groups > 1):
        raise Unsupported("our kernels convolve in one or two dimensions, and in groups only in NCHW")
    image, weights, feature_map = case.by_role(*buffers)
    shapes = case.shapes
    image_size, map_size = prod(shapes["image"][1:]), prod(shapes["map"][1:])
    columns_size = case.groups * prod(shapes["weights"][1:]) * prod(shapes["map"][2:])
    # The image of a pointwise convolution already is its matrix of columns.
    is_pointwise = all(axis.is_pointwise for axis in case.axes)
    columns = image if is_pointwise else launcher.adapter.scratch("columns", 4 * columns_size)
    window_call, defines = partial(launcher.operator, "windows.cl"), _window(case.layout, shapes["image"], case.axes)

    calls: list[Call] = []
    for index in range(case.n):
        start = index * image_size
        in_columns, in_map = (columns, start if is_pointwise else 0), (feature_map, index * map_size)
        product, (a, b, c) = _as_gemm(case, index, in_columns, (weights, 0), in_map)
        multiply = gemm_call(launcher, product, a[0], b[0], c[0], (a[1], b[1], c[1]))
        if is_pointwise:
            calls.append(multiply)
        elif case.roles[2] == "image":
            calls += [multiply, window_call("fold", [start, image, columns], image_size, **defines)]
        else:
            calls += [window_call("unfold", [start, image, columns], columns_size, **defines), multiply]
    return in_turn(calls)


def pool(launcher: Launcher, case: Pool, x: cl.Buffer, y: cl.Buffer) -> Call:
    defines = _window(case.layout, case.sizes, case.axes) | {"IS_MAX": case.workload == "max_pool"}
    return launcher.operator("windows.cl", "pool", [x, y], prod(case.output.shape), **defines)


def _as_gemm(
    case: Convolution, index: int, columns: Matrix, weights: Matrix, feature_map: Matrix
) -> tuple[Gemm, tuple[Matrix, Matrix, Matrix]]:
    """The GEMM for the image `index`, and its A, B and C. In NHWC the columns and the feature map are transposed."""
    shapes, is_nhwc, output_role = case.shapes, case.layout == "nhwc", case.roles[2]
    filters, depth, places = shapes["weights"][0] // case.groups, prod(shapes["weights"][1:]), prod(shapes["map"][2:])
    product = partial(Gemm, batch=case.groups, layout="column" if is_nhwc else "row")
    if output_role == "map":
        return product(m=filters, n=places, k=depth, a_t=is_nhwc), (weights, columns, feature_map)
    if output_role == "image":
        return product(m=depth, n=places, k=filters, a_t=not is_nhwc), (weights, feature_map, columns)
    # The gradient of the weights is a sum over the images, so every image after the first adds to it.
    summed = product(m=filters, n=depth, k=places, a_t=is_nhwc, b_t=not is_nhwc, layout="row", beta=min(index, 1))
    return summed, (feature_map, columns, weights)


def _window(layout: str, image: Sequence[int], axes: Sequence[Axis]) -> dict[str, int]:
    """The build options of windows.cl. A one-dimensional window gets a Y axis of length 1."""
    defines = {"NHWC": layout == "nhwc", "N": image[0], "C": image[1]}
    for letter, axis in zip("YX", [Axis(1, 1), *axes][-2:], strict=True):
        sizes = axis._asdict() | {"places": axis.places}
        defines |= {f"{letter}_{name.upper()}": value for name, value in sizes.items()}
    return defines
