"""The sizes past which a file is refused, before it can exhaust the memory or the stack."""

from assay_shared.errors import InputError

MAX_BYTES = 2 * 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 200_000_000
MAX_NESTING = 64
# Text packs to a third or so; only a file of repeats unpacks to a hundred times its size.
MAX_EXPANSION = 100
ALWAYS_UNPACKED_BYTES = 256 * 2**20


def unpacked_limit(packed_bytes: int) -> int:
    return min(MAX_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed_bytes))


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"It holds more than the limit of {limit // 2**20:,} MiB. Use a sample of its rows."
        )


def row_limit(columns: int) -> int:
    return min(MAX_ROWS, MAX_CELLS // max(columns, 1))


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows > row_limit(columns):
        raise InputError(
            f"It goes past the limits of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells. Keep only the rows and columns that you need."
        )
