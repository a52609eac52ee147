"""The colours and markers that have names."""

import math


def polygon(corners: int, inner: float | None = None, turn: float = 0, reach: float = 1.2) -> str:
    """The SVG path of a regular polygon of radius `reach`, rotated by `turn` of a full circle.

    With `inner` it is a star, whose inner corners lie at that fraction of the radius.
    """
    radii = [reach, reach * inner] * corners if inner else [reach] * corners
    points = []
    for index, radius in enumerate(radii):
        angle = 2 * math.pi * (index / len(radii) + turn)
        points.append(f"{radius * math.sin(angle):.2f},{-radius * math.cos(angle):.2f}")
    return f"M{'L'.join(points)}Z"


# The names that a suite and an adapter's `Look` can use.
# The first seven colours are Okabe and Ito's, which colour-blind readers can tell apart. The next five are Paul Tol's.
NAMED_COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "black": "#000000",
    "orange": "#E69F00",
    "pink": "#CC79A7",
    "sky": "#56B4E9",
    "wine": "#882255",
    "indigo": "#332288",
    "olive": "#999933",
    "grey": "#888888",
    "forest": "#117733",
    "teal": "#44AA99",
    "purple": "#AA4499",
    "brown": "#8C510A",
    "crimson": "#E4002B",
}
VEGA_MARKERS = ["circle", "square", "diamond", "cross", *(f"triangle-{way}" for way in ["up", "down", "left", "right"])]
NAMED_MARKERS = {
    **{name: name for name in VEGA_MARKERS},
    "saltire": polygon(4, 0.3, 1 / 8, 1.5),
    "star": polygon(5, 0.45, reach=1.4),
    "spark": polygon(4, 0.35, reach=1.5),
    "burst": polygon(7, 0.55, reach=1.35),
    "wye": polygon(3, 0.28, 1 / 2, 1.5),
    "tripod": polygon(3, 0.28, reach=1.5),
    "pentagon": polygon(5),
    "shield": polygon(5, turn=1 / 2),
    "hourglass": "M-1,-1H1L-1,1H1Z",
    "bow": "M-1,-1V1L1,-1V1Z",
    "dash": "M-1.3,-.4H1.3V.4H-1.3Z",
    "post": "M-.4,-1.3H.4V1.3H-.4Z",
    "dome": "M-1.2,.6A1.2,1.2 0 0 1 1.2,.6Z",
    "bowl": "M1.2,-.6A1.2,1.2 0 0 1 -1.2,-.6Z",
    "slash": "M.2,-1.1H1.2L-.2,1.1H-1.2Z",
    "backslash": "M-1.2,-1.1H-.2L1.2,1.1H.2Z",
    "trapezoid-up": "M-1.1,.8L-.5,-.8H.5L1.1,.8Z",
    "trapezoid-down": "M-1.1,-.8L-.5,.8H.5L1.1,-.8Z",
}
