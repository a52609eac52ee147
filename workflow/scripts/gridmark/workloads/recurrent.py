"""One recurrent layer over a sequence, from a zero state. Gates are defined and ordered as in PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from math import gcd, prod, sqrt
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import DTYPES, Array, decoded, fill_randomly
from gridmark.workloads.operators import Floats, closeness, sigmoid, tolerance

GATES = {"vanilla": 1, "lstm": 4, "gru": 3}
# The batch is made of this many distinct sequences, repeated. The reference is computed only for those.
DISTINCT = 3

# One step's backward pass. It maps the gradients of the new state and cell to those of the input projection, the
# recurrent projection, the previous state (the direct path only) and the previous cell.
Backwards = Callable[[Array, Array], tuple[Array, Array, Array, Array]]


@dataclass(frozen=True, kw_only=True)
class Rnn(Case):
    """The inputs are x, the input weights, the recurrent weights, the bias and, for `backward`, the gradient of y.

    For `backward`, the output holds the gradients of the first four inputs, and the forward pass is not timed.
    """

    workload: ClassVar[str] = "rnn"

    dtype: Floats = "float32"
    phase: Literal["forward", "backward"] = "forward"
    cell: Literal["vanilla", "lstm", "gru"] = "lstm"
    batch: int = 1
    timesteps: int
    features: int
    hidden: int
    bidirectional: bool = False

    @property
    def directions(self) -> int:
        return 1 + self.bidirectional

    @property
    def gates(self) -> int:
        return GATES[self.cell]

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.batch, self.timesteps, self.features, self.hidden

    @property
    def traits(self) -> list[str]:
        return [
            self.cell,
            "bidirectional" if self.bidirectional else "",
            "backward" if self.phase == "backward" else "",
        ]

    @property
    def flops(self) -> int:
        weights = self.directions * self.gates * self.hidden * (self.features + self.hidden)
        return (2 if self.phase == "forward" else 4) * self.timesteps * self.batch * weights

    @property
    def inputs(self) -> tuple[Operand, ...]:
        dtype, units = DTYPES[self.dtype].inputs, (self.directions, self.gates * self.hidden)
        # Small weights keep rounding errors from growing. A vanilla cell's backward pass needs smaller ones, to keep
        # each ReLU away from zero, where a rounding error would switch its gradient on or off.
        gain = 0.06 if (self.cell, self.phase) == ("vanilla", "backward") else 0.6
        layer = (
            Operand((self.timesteps, self.batch, self.features), dtype, constant=self.phase == "backward"),
            Operand((*units, self.features), dtype, scale=gain / sqrt(self.features), constant=True),
            Operand((*units, self.hidden), dtype, scale=gain / sqrt(self.hidden), constant=True),
            Operand(units, dtype, constant=True),
        )
        return layer if self.phase == "forward" else (*layer, self._y)

    @property
    def output(self) -> Operand:
        if self.phase == "forward":
            return self._y
        return Operand((sum(prod(operand.shape) for operand in self.inputs[:4]),), self._y.dtype)

    def parts(self, output: Array) -> list[Array]:
        """Backward: the gradient of x, then for each direction those of its weights and bias."""
        if self.phase == "forward":
            return [output]
        x, *weights = (operand.shape for operand in self.inputs[:4])
        shapes = [x, *[shape[1:] for shape in weights] * self.directions]
        pieces = np.split(output, list(accumulate(map(prod, shapes)))[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    @property
    def tolerance(self) -> float:
        terms = self.gates * self.hidden + self.features
        if self.phase == "forward":
            return tolerance(self.dtype, terms)
        # In a 16-bit format, the gradient is rounded again at every time step.
        steps = 2 + (sqrt(self.timesteps) if self.dtype in ("float16", "bfloat16") else 0)
        return steps * tolerance(self.dtype, terms + self.timesteps * self.batch)

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for operand, array in zip(self.inputs, inputs, strict=True):
            fill_randomly(array, rng, operand.scale)
        for sequences in [inputs[0], *inputs[4:]]:
            sequences[:] = sequences[:, self._originals]

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        x, *gradient = (decoded(array[:, :DISTINCT]) for array in [inputs[0], *inputs[4:]])
        ys, x_gradient, weight_gradients = [], np.zeros_like(x), []
        for direction in range(self.directions):
            order = slice(None, None, -1 if direction else 1)
            weights, recurrent, bias = (decoded(array[direction]) for array in inputs[1:4])
            states, backwards = self._forward(x[order] @ weights.T + bias, recurrent)
            ys.append(states[1:][order])
            if gradient:
                y_gradient = np.split(gradient[0], self.directions, axis=2)[direction][order]
                by_input, by_state = self._backward(y_gradient, backwards, recurrent)
                x_gradient += (by_input @ weights)[order]
                copies = np.bincount(self._originals)[:, None]
                weight_gradients += [
                    np.tensordot(by_input * copies, x[order], ([0, 1], [0, 1])),
                    np.tensordot(by_state * copies, states[:-1], ([0, 1], [0, 1])),
                    (by_input * copies).sum(axis=(0, 1)),
                ]
        first = x_gradient if gradient else np.concatenate(ys, axis=2)
        errors = list(map(closeness, [first[:, self._originals], *weight_gradients]))
        return lambda output: float(
            np.max([error(part) for error, part in zip(errors, self.parts(output), strict=True)])
        )

    @property
    def _y(self) -> Operand:
        return Operand((self.timesteps, self.batch, self.directions * self.hidden), DTYPES[self.dtype].output)

    @property
    def _originals(self) -> Array:
        return np.arange(self.batch) % DISTINCT

    def _forward(self, projected: Array, recurrent: Array) -> tuple[Array, list[Backwards]]:
        states = np.zeros((self.timesteps + 1, projected.shape[1], self.hidden))
        cell, backwards = states[0], []
        for t, of_input in enumerate(projected):
            states[t + 1], cell, back = STEPS[self.cell](of_input, _times(states[t], recurrent), states[t], cell)
            if self.phase == "backward":
                backwards.append(back)
        return states, backwards

    def _backward(self, gradient: Array, backwards: list[Backwards], recurrent: Array) -> tuple[Array, Array]:
        by_input, by_state = np.empty((2, *gradient.shape[:2], len(recurrent)))
        of_state = of_cell = np.zeros_like(gradient[0])
        transposed = np.ascontiguousarray(recurrent.T)
        for t in reversed(range(self.timesteps)):
            by_input[t], by_state[t], direct, of_cell = backwards[t](gradient[t] + of_state, of_cell)
            of_state = _times(by_state[t], transposed) + direct
        return by_input, by_state


def _times(vectors: Array, matrix: Array) -> Array:
    """vectors @ matrix.T, a few rows at a time: BLAS would otherwise pack the whole matrix in every step."""
    blocks = matrix.reshape(-1, gcd(len(matrix), 32), matrix.shape[1])
    return np.asarray((vectors @ blocks.mT).swapaxes(0, 1).reshape(len(vectors), -1))


def _vanilla(of_input: Array, of_state: Array, state: Array, cell: Array) -> tuple[Array, Array, Backwards]:
    new = np.maximum(of_input + of_state, 0)
    return new, cell, lambda d, d_cell: (d * (new > 0), d * (new > 0), 0 * d, d_cell)


def _lstm(of_input: Array, of_state: Array, state: Array, cell: Array) -> tuple[Array, Array, Backwards]:
    i, f, g, o = np.split(of_input + of_state, 4, axis=1)
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    new_cell = f * cell + i * g
    squashed = np.tanh(new_cell)

    def back(d: Array, d_cell: Array) -> tuple[Array, Array, Array, Array]:
        c = d_cell + d * o * (1 - squashed**2)
        gates = np.hstack([c * g * i * (1 - i), c * cell * f * (1 - f), c * i * (1 - g**2), d * squashed * o * (1 - o)])
        return gates, gates, 0 * d, c * f

    return o * squashed, new_cell, back


def _gru(of_input: Array, of_state: Array, state: Array, cell: Array) -> tuple[Array, Array, Backwards]:
    (x_r, x_z, x_n), (h_r, h_z, h_n) = np.split(of_input, 3, axis=1), np.split(of_state, 3, axis=1)
    r, z = sigmoid(x_r + h_r), sigmoid(x_z + h_z)
    n = np.tanh(x_n + r * h_n)

    def back(d: Array, d_cell: Array) -> tuple[Array, Array, Array, Array]:
        d_n = d * (1 - z) * (1 - n**2)
        gates = [d_n * h_n * r * (1 - r), d * (state - n) * z * (1 - z)]
        return np.hstack([*gates, d_n]), np.hstack([*gates, d_n * r]), d * z, d_cell

    return (1 - z) * n + z * state, cell, back


STEPS = {"vanilla": _vanilla, "lstm": _lstm, "gru": _gru}
