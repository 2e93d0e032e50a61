"""The most vector arithmetic that one core can do."""

import numba
import numpy as np
from numba.extending import intrinsic
from timing import best_times

from tsactive.kernels.compiler import REGISTER_BYTES
from tsactive.kernels.vectors import Vectors

_WIDTH = REGISTER_BYTES // 8
# Independent chains, to hide latency: as many as the registers hold.
_PRODUCTS, _SUMS = (20, 10) if REGISTER_BYTES == 64 else (10, 5)


@intrinsic
def _spin(_, values, rounds):
    """Each round does as many fused multiply-adds as additions, all in registers."""

    def emit(context, builder, signature, arguments):
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        v = Vectors(builder, context.get_value_type(numba.float64), _WIDTH)
        places = [v.at(data, k, _WIDTH) for k in range(_PRODUCTS + _SUMS)]
        term = v.broadcast(data)

        def advance(_, chains):
            sums = chains[_PRODUCTS:]
            for _ in range(_PRODUCTS // _SUMS):
                sums = [builder.fadd(total, term) for total in sums]
            return [v.add_square(total, term) for total in chains[:_PRODUCTS]] + sums

        chains = v.loop(arguments[1].type(0), arguments[1], [v.load(at) for at in places], advance)
        for total, at in zip(chains, places, strict=True):
            v.store(total, at)

    return numba.void(values, numba.intp), emit


def peak_operations():
    """float64 operations a second, a fused multiply-add counting as one. float32 doubles it."""
    spin, rounds = numba.njit(lambda values, rounds: _spin(values, rounds)), 1_000_000
    (time,) = best_times([lambda: spin(np.ones((_PRODUCTS + _SUMS) * _WIDTH), rounds)], 4)
    return rounds * 2 * _PRODUCTS * _WIDTH / time
