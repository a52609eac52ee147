"""The CPU form of our GEMM: which path a product takes, and how it is cut into blocks."""

from math import lcm

from gridmark.adapter import Search
from gridmark.libraries.opencl.product import Hardware, Path, Product, pieces, products, share

# Packing one element costs about as much as this many multiply-adds.
PACKING_COST = 24
# Waking another core takes about as long as this many multiply-adds.
WAKE_UP_COST = 600_000
# The most steps along k that are packed at a time when A has few rows.
SHALLOW = 128
# The most bytes of sums that the kernel `rows` keeps at a time. They fit any L1 cache.
SUMS_BYTES = 16 << 10
# The most bytes of A that the kernel `dots` copies at a time. They fit any L2 cache.
COPIED_BYTES = 128 << 10


def defaults(hardware: Hardware) -> dict[str, int]:
    return {
        # With the operands, a tile of 6 × 4 vectors fills AVX-512's 32 registers, and one of 6 × 2 fills 16.
        "tile_rows": 6,
        "tile_vectors": 4 if hardware.vector_bytes == 64 else 2,
        # Steps along k between updates of C: as many as leave room for two panels or more.
        "depth": 1024 if hardware.local_bytes >= 1 << 20 else 512,
        # CPU drivers report about one L2 cache as local memory. Packed B takes half.
        "panel_kib": min(hardware.local_bytes >> 11, 512),
        # The most rows of A for the kernels `rows` and `dots`, which do not pack B.
        "thin_rows": 24,
        "thin_dots": 16,
        # How many rows of B those kernels read at once, and how many such steps they prefetch.
        "streams": 8 if hardware.vector_bytes == 64 else 4,
        "ahead": 1,
    }


def searches(hardware: Hardware, dtype: str) -> list[Search]:
    def search(shapes: list[tuple[int, int, int, bool]], *steps: list[dict[str, int]]) -> Search:
        return Search(dtype, products(shapes, dtype), defaults(hardware), list(steps))

    tiles = [(6, 4), (5, 5), (8, 3), (12, 2)] if hardware.vector_bytes == 64 else [(6, 2), (4, 3), (8, 2), (6, 4)]
    return [
        search(
            [(900, 1100, 1000, False), (333, 601, 1501, True)],
            [{"depth": depth} for depth in (256, 512, 768, 1024, 1536)],
            [{"panel_kib": hardware.local_bytes * eighths >> 13} for eighths in (1, 2, 4, 6)],
            [{"tile_rows": rows, "tile_vectors": vectors} for rows, vectors in tiles],
        ),
        search(
            [(1500, 1, 1300, False), (1301, 3, 1500, True), (2500, 12, 900, False), (900, 24, 2500, False)],
            [{"ahead": steps} for steps in (0, 1, 2)],
            [{"streams": streams} for streams in (4, 8, 12)],
            [{"thin_rows": rows} for rows in (8, 16, 24, 32)],
        ),
    ]


def choose(product: Product, hardware: Hardware, tuned: dict[str, int]) -> Path:
    thin = product.thin
    most_rows = tuned["thin_dots" if thin.b_along_k else "thin_rows"]
    if thin.b_along_k and thin is not product:  # the general path would not pack the large matrix either
        most_rows //= 2
    if thin.m > most_rows:
        return _packed(product, hardware, tuned)
    return _thin(thin, hardware, tuned)


def _packed(product: Product, hardware: Hardware, tuned: dict[str, int]) -> Path:
    width = hardware.vector_bytes // product.real_bytes
    rows, vectors = tuned["tile_rows"], tuned["tile_vectors"]
    if product.n <= width * vectors // 2:  # a tile half as wide and twice as high still fills the registers
        rows, vectors = rows * 2, vectors // 2
    packed_rows = 0 if product.a_k == 1 and product.dtype == product.real else lcm(width, rows)

    panel_vectors = (tuned["panel_kib"] << 10) // hardware.vector_bytes
    room = hardware.local_bytes // hardware.vector_bytes - rows * vectors
    deepest = min(tuned["depth"], room // (vectors + packed_rows // width))
    if product.m <= SHALLOW // 2 and not product.b_along_k:  # packing dominates, and is quicker on long rows
        deepest = min(deepest, SHALLOW)
    depth = share(product.k, pieces(product.k, deepest))
    panels = max(1, min(panel_vectors, room - depth * packed_rows // width) // (depth * vectors))
    block_m, block_n = _block(product, rows, width * vectors, panels, hardware.units)

    scratch_vectors = rows * vectors + depth * (packed_rows + block_n) // width
    return Path(
        ("gemm_cpu.cl", "gemm_cpu_packed.cl"),
        "gemm",
        {"WIDTH": width, "MR": rows, "NV": vectors, "MC": packed_rows},
        product,
        product.k,
        (pieces(product.n, block_n), pieces(product.m, block_m)),
        block=(block_m, block_n, depth),
        scratch_bytes=scratch_vectors * hardware.vector_bytes,
    )


def _block(product: Product, tile_m: int, tile_n: int, most_panels: int, cores: int) -> tuple[int, int]:
    """The rows and columns of C for one work-group that let the busiest core finish soonest."""

    def cost(block: tuple[int, int]) -> float:
        rows, columns = block
        blocks = pieces(product.m, rows) * pieces(product.n, columns) * product.batch
        block_cost = product.k * (rows * columns + PACKING_COST * (rows + columns))
        return pieces(blocks, cores) * block_cost + (WAKE_UP_COST if blocks > 1 else 0)

    fewest = pieces(product.n, tile_n * most_panels)
    heights = {share(product.m, parts, tile_m) for parts in range(1, cores + 1)}
    widths = {share(product.n, parts, tile_n) for parts in range(fewest, fewest + cores)}
    return min(((rows, columns) for rows in sorted(heights) for columns in sorted(widths)), key=cost)


def _thin(product: Product, hardware: Hardware, tuned: dict[str, int]) -> Path:
    m, n, k = product.m, product.n, product.k
    width, streams = hardware.vector_bytes // product.real_bytes, tuned["streams"]
    # Reading an element of B costs about as much as eight multiply-adds.
    cores = pieces(min(hardware.units, 1 + (m + 8) * n * k * product.batch // WAKE_UP_COST), product.batch)
    group_rows = share(m, pieces(m, 4))
    if product.b_along_k:
        parts = cores if n < 8 * cores else 1
        block_n = share(n, cores // parts, streams // 2)
        copied_rows, room = share(m, 1, group_rows), min(COPIED_BYTES, hardware.local_bytes)
        depth = min(pieces(k, width), room // (copied_rows * hardware.vector_bytes)) * width
        scratch_vectors = copied_rows * depth // width
    else:
        widest = max(1, SUMS_BYTES // (m * 2 * hardware.vector_bytes)) * 2 * width
        # Cores that share k each read whole rows of B, but their sums must then be added up.
        parts = cores if n <= widest and k >= 8 * n else 1
        block_n, depth = share(n, share(pieces(n, widest), 1, cores // parts), 2 * width), k
        scratch_vectors = m * (block_n // width + pieces(streams, width))
    return Path(
        ("gemm_cpu.cl", "gemm_cpu_thin.cl"),
        "dots" if product.b_along_k else "rows",
        {"WIDTH": width, "STREAMS": streams, "AHEAD": tuned["ahead"], "ROWS": group_rows if product.b_along_k else 1},
        product,
        share(k, parts),
        (pieces(n, block_n), 1),
        block=(m, block_n, depth),
        scratch_bytes=scratch_vectors * hardware.vector_bytes,
    )
