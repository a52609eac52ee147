"""The GPU form of our GEMM: which path a product takes, and the size of its tiles."""

from functools import partial
from math import prod
from typing import NamedTuple

from gridmark.adapter import Search
from gridmark.libraries.opencl.product import Hardware, Path, Product, pieces, products, share


class Tile(NamedTuple):
    """The build options of gemm_gpu_tiled.cl that shape a work-group."""

    items_m: int
    items_n: int
    vectors_m: int
    vectors_n: int
    depth: int  # at least four for each slice
    slices: int = 1

    @property
    def rows(self) -> int:
        return 4 * self.items_m * self.vectors_m

    @property
    def columns(self) -> int:
        return 4 * self.items_n * self.vectors_n

    @property
    def items(self) -> int:
        return self.items_m * self.items_n * self.slices

    @property
    def local_elements(self) -> int:
        """Two stages with their skew, or the sums of all slices."""
        staged = self.depth * (self.rows + self.columns) + 2 * max(32, self.depth)
        return max(2 * staged, self.slices * self.rows * self.columns if self.slices > 1 else 0)


# The parameters of the tile for a large C, which `gridmark tune` searches.
TILE = ("items_m", "items_n", "vectors_m", "vectors_n")
# Tiles for a small or narrow C, where full tiles would be too few to fill the device, or mostly empty.
SMALLER_TILES = [
    Tile(8, 8, 2, 2, depth=16, slices=2),
    Tile(8, 8, 1, 1, depth=32, slices=2),
    Tile(4, 16, 2, 1, depth=32, slices=4),
    Tile(4, 16, 1, 1, depth=32, slices=2),
    Tile(16, 4, 1, 1, depth=32, slices=2),
]
# A compiler may need a few bytes of local memory besides the kernel's arrays. NVIDIA's does.
RESERVED_BYTES = 64
# Copying one element to local memory costs about as much as this many multiply-adds.
STAGING_COST = 32
# A part of k has at least this many steps, so that adding up the parts stays cheap.
SHORTEST_PART = 128


def defaults(hardware: Hardware) -> dict[str, int]:
    return {
        # With 8 × 8 sums a work-item takes about 170 registers, so a compute unit holds three groups of 128.
        **dict(zip(TILE, (8, 16 if hardware.group_items >= 128 else 8, 2, 2), strict=True)),
        "depth": 16,
        # k is split if there would be fewer work-groups per compute unit than this.
        "filling": 3,
        "thin_rows": 8,
        "thin_items": min(256, hardware.group_items),
    }


def searches(hardware: Hardware, dtype: str) -> list[Search]:
    def search(shapes: list[tuple[int, int, int, bool]], *steps: list[dict[str, int]]) -> Search:
        return Search(dtype, products(shapes, dtype), defaults(hardware), list(steps))

    side = 256 * round((2 * hardware.units) ** 0.5)  # eight full tiles for each compute unit
    tiles = [(8, 16, 2, 2), (16, 16, 2, 2), (8, 8, 2, 2), (16, 8, 2, 4), (8, 16, 4, 2), (16, 16, 1, 2), (16, 16, 2, 4)]
    return [
        search(
            [(side, side, side, False), (side - 3, side + 5, 601, True)],
            [dict(zip(TILE, tile, strict=True)) for tile in tiles if tile[0] * tile[1] <= hardware.group_items],
            [{"depth": depth} for depth in (4, 8, 16, 32)],
        ),
        search(
            [(side, 1, side, False), (side + 1, 3, side, True), (side, 12, side, False), (200, 100, 4 * side, False)],
            [{"filling": groups} for groups in (1, 2, 3, 4, 8)],
            [{"thin_items": items} for items in (64, 128, 256, 512) if items <= hardware.group_items],
            [{"thin_rows": rows} for rows in (4, 8, 16)],
        ),
    ]


def choose(product: Product, hardware: Hardware, tuned: dict[str, int]) -> Path:
    room = (hardware.local_bytes - RESERVED_BYTES) // product.real_bytes
    if (thin := product.thin).m <= tuned["thin_rows"]:
        items = tuned["thin_items"]
        while items * thin.m * 4 > room:
            items //= 2
        path = partial(_thin, thin, items, min(32, items))
        return path(_parts(path(1), hardware, tuned))

    def cost(tile: Tile) -> int:
        whole = _tiled(product, tile, 1)
        parts = _parts(whole, hardware, tuned)
        waves = pieces(prod(whole.groups) * product.batch * parts, hardware.units)
        return waves * pieces(product.k, parts) * (tile.rows * tile.columns + STAGING_COST * (tile.rows + tile.columns))

    tile = min(tiles_for(hardware, tuned, room), key=cost)
    return _tiled(product, tile, _parts(_tiled(product, tile, 1), hardware, tuned))


def tiles_for(hardware: Hardware, tuned: dict[str, int], room: int) -> list[Tile]:
    """The tiles to choose from, cut down to fit a work-group that has `room` elements of local memory."""
    tiles = []
    for tile in [Tile._make([*(tuned[name] for name in TILE), tuned["depth"], 1]), *SMALLER_TILES]:
        while tile.depth > 4 and (tile.local_elements > room or tile.items > hardware.group_items):
            tile = tile._replace(depth=tile.depth // 2, slices=pieces(tile.slices, 2))
        if tile.local_elements <= room and tile.items <= hardware.group_items:
            tiles.append(tile)
    return tiles


def _parts(whole: Path, hardware: Hardware, tuned: dict[str, int]) -> int:
    groups = prod(whole.groups) * whole.product.batch
    return max(1, min(tuned["filling"] * hardware.units // groups, whole.product.k // SHORTEST_PART))


def _tiled(product: Product, tile: Tile, parts: int) -> Path:
    m, n, k = product.m, product.n, product.k
    a_along_k = product.a_k == 1 and k > 1
    lines = {"A": k if a_along_k else m, "B": k if product.b_along_k else n, "C": n}
    return Path(
        ("gemm_gpu.cl", "gemm_gpu_tiled.cl"),
        "gemm",
        {name.upper(): value for name, value in tile._asdict().items()}
        | {"WIDTH": 4, "A_ALONG_K": a_along_k, "B_ALONG_K": product.b_along_k}
        | {f"{matrix}_ALIGNED": length % 4 == 0 for matrix, length in lines.items()},
        product,
        share(k, parts, tile.depth),
        (pieces(n, tile.columns), pieces(m, tile.rows)),
        items=tile.items,
    )


def _thin(product: Product, items: int, together: int, parts: int) -> Path:
    """For coalesced reads, `together` neighbouring work-items lie along the axis on which B is contiguous."""
    items_k = together if product.b_along_k else items // together
    is_aligned = (product.k if product.b_along_k else product.n) % 4 == 0
    return Path(
        ("gemm_gpu.cl", "gemm_gpu_thin.cl"),
        "dots" if product.b_along_k else "rows",
        {"WIDTH": 4, "ROWS": product.m, "ITEMS_K": items_k, "ITEMS_N": items // items_k, "ALIGNED": is_aligned},
        product,
        share(product.k, parts, 32),
        (pieces(product.n, items // items_k * (1 if product.b_along_k else 4)), 1),
        items=items,
    )
