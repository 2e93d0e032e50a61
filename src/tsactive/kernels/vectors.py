"""Vector arithmetic in LLVM's terms, which it lowers to whatever the processor has."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

Value = Any  # an llvmlite value


class Vectors:
    """Emits operations on vectors of `width` numbers. Positions count numbers, not bytes."""

    def __init__(self, builder: ir.IRBuilder, scalar: ir.Type, width: int) -> None:
        self.builder, self.scalar, self.width = builder, scalar, width
        self.type = ir.VectorType(scalar, width)
        self.bits = {"double": 64, "float": 32, "i8": 8}[str(scalar)]

    def constant(self, number: float) -> Value:
        return ir.Constant(self.type, [number] * self.width)

    def at(self, pointer: Value, position: Value | int, stride: int = 1) -> Value:
        """The address of float `position * stride` after `pointer`."""
        index = cgutils.intp_t(position) if isinstance(position, int) else position
        return self.builder.gep(pointer, [self.builder.mul(index, index.type(stride))])

    def load(self, pointer: Value) -> Value:
        return self.builder.load(self._cast(pointer), align=self.bits // 8)

    def store(self, vector: Value, pointer: Value) -> None:
        self.builder.store(vector, self._cast(pointer), align=self.bits // 8)

    def broadcast(self, pointer: Value) -> Value:
        return self._repeat(self.builder.load(pointer))

    def opaque(self, number: int) -> Value:
        """A constant hidden from the optimiser, which would simplify operations on it away."""
        word = cgutils.int32_t
        hidden = self.builder.asm(ir.FunctionType(word, [word]), "", "=r,0", [word(number)], False)
        return self._repeat(self.builder.sitofp(hidden, self.scalar))

    def shuffle(self, a: Value, b: Value, picks: list[int]) -> Value:
        mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(picks)), picks)
        return self.builder.shuffle_vector(a, b, mask)

    def transpose(self, square: list[Value]) -> list[Value]:
        """Transpose `width` vectors: as many perfect shuffles as the width has bits."""
        half = self.width // 2
        low = [i + side * self.width for i in range(half) for side in (0, 1)]
        high = [pick + half for pick in low]
        for _ in range(half.bit_length()):
            pairs = zip(square[:half], square[half:], strict=True)
            square = [self.shuffle(a, b, picks) for a, b in pairs for picks in (low, high)]
        return square

    def minimum(self, a: Value, b: Value) -> Value:
        return self.builder.select(self.builder.fcmp_ordered("<", a, b), a, b)

    def add_square(self, total: Value | None, term: Value) -> Value:
        """`total + term * term`, fused where the processor can."""
        if total is None:
            return self.builder.fmul(term, term)
        return self.call("fmuladd", term, term, total)

    def call(self, operation: str, *vectors: Value) -> Value:
        """One of LLVM's lane-wise operations, such as "sqrt"."""
        name = f"llvm.{operation}.v{self.width}f{self.bits}"
        kind = ir.FunctionType(self.type, [self.type] * len(vectors))
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, vectors)

    def loop(
        self,
        start: Value,
        stop: Value,
        carried: Sequence[Value],
        body: Callable[[Value, list[Value]], Sequence[Value]],
    ) -> list[Value]:
        """`for i in range(start, stop): carried = body(i, carried)`, kept in registers."""
        slots = [cgutils.alloca_once_value(self.builder, value) for value in carried]
        with cgutils.for_range(self.builder, stop, start) as loop:
            updated = body(loop.index, [self.builder.load(slot) for slot in slots])
            for value, slot in zip(updated, slots, strict=True):
                self.builder.store(value, slot)
        return [self.builder.load(slot) for slot in slots]

    def _repeat(self, scalar: Value) -> Value:
        first = self.builder.insert_element(self.type(ir.Undefined), scalar, cgutils.int32_t(0))
        return self.shuffle(first, first, [0] * self.width)

    def _cast(self, pointer: Value) -> Value:
        return self.builder.bitcast(pointer, self.type.as_pointer())
