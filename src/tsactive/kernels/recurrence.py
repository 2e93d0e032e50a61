"""The DTW recurrence, written once and emitted for each width, channel count and band.

    D[i, j] = |query[i] - target[j]|² + min(D[i-1, j-1], D[i, j-1], D[i-1, j])

A cell waits for its left neighbour, so one pair does not vectorise. Many pairs do: each lane of
a vector holds another target. One sweep advances `ROWS` rows across the columns with the left
and diagonal cells in registers, and only the last row goes through memory.
"""

from itertools import product
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tsactive.kernels.compiler import HAS_FMA, REGISTER_BYTES
from tsactive.kernels.vectors import Value, Vectors

ROWS = 4
BLOCK_BYTES = 2 * REGISTER_BYTES
_UNROLLED_CHANNELS = (1, 2, 3)


def _emit_sweep(
    v: Vectors, unrolled: int | None, banded: bool, row: Value, block: Value, strip: Value,
    band: Value, channels: Value, start: Value, stop: Value, origin: Value,
) -> None:  # fmt: skip
    builder, index = v.builder, cgutils.intp_t
    channels = index(unrolled) if unrolled else channels
    minus_one = v.opaque(-1)

    def column(j: Value, before: list[Value]) -> list[Value]:
        """`before[r]` is the previous column's cell one row above row r."""
        targets = v.at(block, builder.mul(j, channels), v.width)

        def add_channel(c: Value | int, r: int, total: Value | None) -> Value:
            query = v.broadcast(v.at(v.at(strip, c, ROWS), r))
            target = v.load(v.at(targets, c, v.width))
            # The adders also take the minima, so one subtraction goes to the idler multipliers.
            if HAS_FMA and c == 0:
                return v.add_square(total, v.call("fmuladd", minus_one, query, target))
            return v.add_square(total, builder.fsub(target, query))

        def add_to_all(c: Value | int, costs: list[Any]) -> list[Value]:
            return [add_channel(c, r, cost) for r, cost in enumerate(costs)]

        costs: list[Any] = [
            v.load(v.at(band, builder.sub(j, index(r)), v.width)) if banded else None
            for r in range(ROWS)
        ]
        if not unrolled:
            costs = v.loop(index(1), channels, add_to_all(0, costs), add_to_all)
        elif unrolled > 1:
            for c in range(unrolled):
                costs = add_to_all(c, costs)

        cells = [v.load(v.at(row, j, v.width))]
        for r, cost in enumerate(costs):
            diagonal, left, up = before[r], before[r + 1], cells[-1]
            if unrolled == 1:
                # So little work is bound by the wait for `left`, which therefore joins last.
                # The square goes straight onto the cell, which saves an addition.
                least = v.minimum(left, v.minimum(diagonal, up))
                cells.append(add_channel(0, r, builder.fadd(least, cost) if banded else least))
            else:
                cells.append(builder.fadd(v.minimum(v.minimum(diagonal, left), up), cost))
        v.store(cells[-1], v.at(row, j, v.width))
        return cells

    zero, infinity = v.constant(0), v.constant(float("inf"))
    edge = [
        builder.select(builder.icmp_signed("==", origin, index(r)), zero, infinity)
        for r in range(ROWS + 1)
    ]
    inside = builder.icmp_signed(">", start, index(0))
    previous = builder.select(inside, builder.sub(start, index(1)), start)
    edge[0] = builder.select(inside, v.load(v.at(row, previous, v.width)), edge[0])
    v.loop(start, stop, edge, column)


@intrinsic
def sweep(
    _: Any, row: Any, block: Any, strips: Any, band: Any, strip_at: Any, band_at: Any,
    lanes: Any, channels: Any, banded: Any, start: Any, stop: Any, origin: Any,
) -> Any:  # fmt: skip
    """Advance `row`, (column, lane), by `ROWS` rows over the columns `start` to `stop`.

    `block` is the targets as (time, channel, lane), and `strips[strip_at:]` the query's next
    steps as (channel, ROWS). If `banded`, vector `j - r` of `band[band_at:]` is added to the cost
    of row r and column j. The path begins in row `origin`, which is negative in later sweeps.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        row, block, strips, band = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:4], arguments[:4], strict=True)
        )
        strip_at, band_at, lanes, channels, banded, *span = arguments[4:]
        strip, band = builder.gep(strips, [strip_at]), builder.gep(band, [band_at])
        dtype = signature.args[0].dtype
        widths = (BLOCK_BYTES * 8 // dtype.bitwidth, 1)

        done = builder.append_basic_block("swept")
        for width, unrolled, has_band in product(
            widths, (*_UNROLLED_CHANNELS, None), (False, True)
        ):
            wanted = [(lanes, width), (banded, has_band), *[(channels, unrolled)] * bool(unrolled)]
            fits = cgutils.true_bit
            for value, number in wanted:
                fits = builder.and_(fits, builder.icmp_signed("==", value, value.type(number)))
            with builder.if_then(fits):
                vectors = Vectors(builder, context.get_value_type(dtype), width)
                _emit_sweep(vectors, unrolled, has_band, row, block, strip, band, channels, *span)
                builder.branch(done)
        builder.branch(done)
        builder.position_at_end(done)

    whole = types.intp
    return types.void(row, block, strips, band, *[whole] * 4, types.boolean, *[whole] * 3), emit


@intrinsic
def square_roots(_: Any, squares: Any, at: Any, roots: Any) -> Any:
    """Fill `roots` with the square roots of the `BLOCK_BYTES` at `squares[at:]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        squares, roots = (
            context.make_array(signature.args[k])(context, builder, arguments[k]).data
            for k in (0, 2)
        )
        dtype = signature.args[0].dtype
        v = Vectors(builder, context.get_value_type(dtype), BLOCK_BYTES * 8 // dtype.bitwidth)
        v.store(v.call("sqrt", v.load(v.at(squares, arguments[1]))), roots)

    return types.void(squares, types.intp, roots), emit
