"""The GPU form of our GEMM: which path a product takes, and the size of its tiles."""

from gridmark.adapter import Search
from gridmark.libraries.opencl.product import Hardware, Path, Product, pieces, products, share

TILE = ("items_m", "items_n", "vectors_m", "vectors_n")
# Tiles for a small C, where full tiles would be too few to fill the device, or mostly empty.
SMALLER_TILES = [(16, 8, 1, 2), (8, 8, 1, 1)]
# Copying one element to local memory costs about as much as this many multiply-adds.
STAGING_COST = 32
# A part of k has at least this many steps, so that adding up the parts stays cheap.
SHORTEST_PART = 256


def defaults(hardware: Hardware) -> dict[str, int]:
    return {
        # With 8 × 8 sums per work-item, the registers of a compute unit hold two work-groups.
        **dict(zip(TILE, (16, 16 if hardware.group_items >= 256 else 8, 2, 2), strict=True)),
        "depth": 8,
        # k is split if there would be fewer work-groups per compute unit than this.
        "filling": 2,
        "thin_rows": 8,
        "thin_items": min(256, hardware.group_items),
    }


def searches(hardware: Hardware, dtype: str) -> list[Search]:
    def search(shapes: list[tuple[int, int, int, bool]], *steps: list[dict[str, int]]) -> Search:
        return Search(dtype, products(shapes, dtype), defaults(hardware), list(steps))

    side = 256 * round((2 * hardware.units) ** 0.5)  # eight full tiles for each compute unit
    tiles = [(16, 16, 2, 2), (16, 8, 2, 2), (8, 8, 2, 2), (16, 8, 2, 4), (8, 16, 4, 2), (16, 16, 1, 2), (16, 16, 2, 4)]
    return [
        search(
            [(side, side, side, False), (side - 3, side + 5, 601, True)],
            [dict(zip(TILE, tile, strict=True)) for tile in tiles if tile[0] * tile[1] <= hardware.group_items],
            [{"depth": depth} for depth in (4, 8, 16, 32)],
        ),
        search(
            [(side, 1, side, False), (side + 1, 3, side, True), (side, 12, side, False), (200, 100, 4 * side, False)],
            [{"filling": groups} for groups in (1, 2, 4, 8)],
            [{"thin_items": items} for items in (64, 128, 256, 512) if items <= hardware.group_items],
            [{"thin_rows": rows} for rows in (4, 8, 16)],
        ),
    ]


def choose(product: Product, hardware: Hardware, tuned: dict[str, int]) -> Path:
    thin = product.thin
    return _thin(thin, hardware, tuned) if thin.m <= tuned["thin_rows"] else _tiled(product, hardware, tuned)


def _tiled(product: Product, hardware: Hardware, tuned: dict[str, int]) -> Path:
    m, n, k = product.m, product.n, product.k

    def extents(tile: tuple[int, ...]) -> tuple[int, int]:
        return 4 * tile[0] * tile[2], 4 * tile[1] * tile[3]

    def groups(tile: tuple[int, ...]) -> tuple[int, int]:
        rows, columns = extents(tile)
        return pieces(n, columns), pieces(m, rows)

    def cost(tile: tuple[int, ...]) -> int:
        (rows, columns), (across, down) = extents(tile), groups(tile)
        part_k = _part_k(product, across * down, hardware, tuned)
        waves = pieces(across * down * product.batch * pieces(k, part_k), hardware.units)
        return waves * part_k * (rows * columns + STAGING_COST * (rows + columns))

    tiles: list[tuple[int, ...]] = [tuple(tuned[name] for name in TILE), *SMALLER_TILES]
    tile = min((candidate for candidate in tiles if candidate[0] * candidate[1] <= hardware.group_items), key=cost)
    step_bytes = 2 * (sum(extents(tile)) + 8) * product.real_bytes
    depth = min(tuned["depth"], max(4, hardware.local_bytes // step_bytes // 4 * 4))
    a_along_k, (across, down) = product.a_k == 1 and k > 1, groups(tile)
    lines = [k if a_along_k else m, k if product.b_along_k else n, n]
    return Path(
        ("gemm_gpu.cl", "gemm_gpu_tiled.cl"),
        "gemm",
        {name.upper(): value for name, value in zip(TILE, tile, strict=True)}
        | {"WIDTH": 4, "DEPTH": depth, "A_ALONG_K": a_along_k, "B_ALONG_K": product.b_along_k}
        | {"ALIGNED": all(line % 4 == 0 for line in lines)},
        product,
        _part_k(product, across * down, hardware, tuned),
        (across, down),
        items=tile[0] * tile[1],
    )


def _thin(product: Product, hardware: Hardware, tuned: dict[str, int]) -> Path:
    items = tuned["thin_items"]
    while items * product.m * 4 * product.real_bytes > hardware.local_bytes:
        items //= 2
    # For coalesced reads, 32 neighbouring work-items lie along the axis on which B is contiguous.
    together = min(32, items)
    items_k = together if product.b_along_k else items // together
    groups = pieces(product.n, items // items_k * (1 if product.b_along_k else 4))
    is_aligned = product.k % 4 == 0 if product.b_along_k else product.n % 4 == 0
    return Path(
        ("gemm_gpu.cl", "gemm_gpu_thin.cl"),
        "dots" if product.b_along_k else "rows",
        {"WIDTH": 4, "ROWS": product.m, "ITEMS_K": items_k, "ITEMS_N": items // items_k, "ALIGNED": is_aligned},
        product,
        _part_k(product, groups, hardware, tuned),
        (groups, 1),
        items=items,
    )


def _part_k(product: Product, groups: int, hardware: Hardware, tuned: dict[str, int]) -> int:
    parts = min(tuned["filling"] * hardware.units // (groups * product.batch), product.k // SHORTEST_PART)
    return share(product.k, max(1, parts), 32)
