"""A colour and a marker for each library. The markers differ too, so that a figure reads in grey."""

import math
from collections.abc import Iterable
from itertools import count

import altair as alt

from gridmark.base.digests import digest


def _polygon(corners: int, inner: float | None = None, turn: float = 0, reach: float = 1.2) -> str:
    """An SVG path. With `inner` it is a star, whose waist has that share of its reach."""
    radii = [reach, reach * inner] * corners if inner else [reach] * corners
    angles = (2 * math.pi * (index / len(radii) + turn) for index in count())
    return (
        "M"
        + "L".join(f"{r * math.sin(a):.2f},{-r * math.cos(a):.2f}" for r, a in zip(radii, angles, strict=False))
        + "Z"
    )


CROSS, STAR, SPARK = _polygon(4, 0.3, 1 / 8, 1.5), _polygon(5, 0.45, reach=1.4), _polygon(4, 0.35, reach=1.5)
WYE, TRIPOD = _polygon(3, 0.28, 1 / 2, 1.5), _polygon(3, 0.28, reach=1.5)
HOURGLASS, BOW = "M-1,-1H1L-1,1H1Z", "M-1,-1V1L1,-1V1Z"
DASH, POST = "M-1.3,-.4H1.3V.4H-1.3Z", "M-.4,-1.3H.4V1.3H-.4Z"
DOME, BOWL = "M-1.2,.6A1.2,1.2 0 0 1 1.2,.6Z", "M1.2,-.6A1.2,1.2 0 0 1 -1.2,-.6Z"
SLASH, BACKSLASH = "M.2,-1.1H1.2L-.2,1.1H-1.2Z", "M-1.2,-1.1H-.2L1.2,1.1H.2Z"
KITE, ARCH = "M0,-1.5L.6,0L0,1.5L-.6,0Z", "M-1.1,1V-1H1.1V1H.45V-.3H-.45V1Z"
BRACKET = "M1,-1.1H-1V1.1H1V.45H-.3V-.45H1Z"
# Okabe and Ito's colours, which stay apart for colour-blind readers; then some of Paul Tol's.
BLUE, BLACK, SKY, GREEN, ORANGE, RED, PINK = "#0072B2", "#000000", "#56B4E9", "#009E73", "#E69F00", "#D55E00", "#CC79A7"
WINE, GREY, INDIGO, OLIVE, FOREST = "#882255", "#888888", "#332288", "#999933", "#117733"
COLOURS = [BLUE, RED, GREEN, BLACK, ORANGE, PINK, SKY, WINE, INDIGO, OLIVE, GREY, FOREST]
PLAIN_MARKERS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", CROSS, STAR]
# Libraries that share a colour seldom share a figure.
BUILT_IN = {
    "numpy": (BLUE, "circle"),
    "openblas": (BLACK, "square"),
    "mkl": (SKY, "triangle-up"),
    "blis": (GREEN, "diamond"),
    "onednn": (WINE, "triangle-down"),
    "clblast": (ORANGE, "cross"),
    "opencl": (RED, "triangle-right"),
    "opencl-naive": (GREY, "triangle-left"),
    "torch": (PINK, STAR),
    "clblas": (INDIGO, HOURGLASS),
    "miopengemm": (OLIVE, BOW),
    "cublas": (FOREST, WYE),
    "cupy": (GREEN, TRIPOD),
    "onnxruntime": (INDIGO, CROSS),
    "openvino": (OLIVE, DOME),
    "python": (ORANGE, DASH),
    "ncnn": (ORANGE, SPARK),
    "ncnn-vulkan": (RED, BOWL),
    "mnn": (GREEN, POST),
    "litert": (SKY, SLASH),
    "opencv": (BLACK, BACKSLASH),
    "tinygrad": (GREY, _polygon(5)),
    "scikit-learn": (ORANGE, _polygon(7, 0.55, reach=1.35)),
    "mlpack": (WINE, "M-1.1,.8L-.5,-.8H.5L1.1,.8Z"),
    "rnnoise": (FOREST, "M-1.1,-.8L-.5,.8H.5L1.1,-.8Z"),
}
SPARE_MARKERS = [_polygon(6, 0.5, reach=1.4), ARCH, _polygon(5, 0.45, 1 / 2, 1.4), KITE]
SPARE_MARKERS += ["M-1,-1V1H1Z", "M-1,-1H1V1Z", "M-1,1H1V-1Z", "M-1,1V-1H1Z", "M-1,-1H1V-.3H.35V1H-.35V-.3H-1Z"]
SPARE_MARKERS += ["M-1,-1H-.3V.3H1V1H-1Z", "M-1.2,-1L0,0L1.2,-1L0,1.2Z", "M-1.2,1L0,0L1.2,1L0,-1.2Z", BRACKET]


class Looks:
    """Any other library's look comes from its name, and moves on only if an earlier name has taken it."""

    def __init__(self, libraries: Iterable[str]) -> None:
        self.looks = dict(BUILT_IN)
        for name in sorted(set(libraries) - BUILT_IN.keys()):
            start, taken = int(digest(name), 16), [marker for _, marker in self.looks.values()]
            places = range(start, start + len(SPARE_MARKERS))
            place = min(places, key=lambda each: taken.count(SPARE_MARKERS[each % len(SPARE_MARKERS)]))
            self.looks[name] = COLOURS[place % len(COLOURS)], SPARE_MARKERS[place % len(SPARE_MARKERS)]

    def in_order(self, libraries: Iterable[str]) -> list[str]:
        shown = set(libraries)
        return [name for name in self.looks if name in shown]

    def channels(self, libraries: Iterable[str]) -> tuple[alt.Color, alt.Shape]:
        shown = self.in_order(libraries)
        return channels("library", shown, *zip(*map(self.looks.__getitem__, shown), strict=True))


def channels(
    field: str, names: list[str], colours: Iterable[str], markers: Iterable[str]
) -> tuple[alt.Color, alt.Shape]:
    colour, marker = (alt.Scale(domain=names, range=list(each)) for each in (colours, markers))
    return alt.Color(f"{field}:N", title=None, scale=colour), alt.Shape(f"{field}:N", title=None, scale=marker)
