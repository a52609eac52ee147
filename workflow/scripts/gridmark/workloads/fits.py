"""Classical machine learning on seeded data. Libraries fit different parameters, so predictions are checked."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import Array

HELD_OUT = 400


@dataclass(frozen=True, kw_only=True)
class Fit(Case):
    """One call fits a model and predicts. The inputs are the samples, their targets and held-out samples."""

    unit: ClassVar[Unit] = "s"
    is_heavy: ClassVar[bool] = True
    has_fixed_inputs: ClassVar[bool] = True
    SAMPLES_PER_FEATURE: ClassVar[int] = 20

    dtype: Literal["float64"] = "float64"
    samples: int
    features: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.features < 2 or self.samples < max(200, self.SAMPLES_PER_FEATURE * self.features):
            problem = f"2 features, 200 samples, and {self.SAMPLES_PER_FEATURE} samples for each feature"
            raise ValueError(f"a fit of {self.workload} can be checked only from {problem}")

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.samples, self.features

    @property
    def traits(self) -> list[str]:
        return []

    @property
    def flops(self) -> int:
        return 0  # the count depends on the algorithm

    @property
    def bytes_moved(self) -> int:
        return 0

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return tuple(Operand(shape, self.dtype) for shape in [self.sizes, (self.samples,), (HELD_OUT, self.features)])

    @property
    def output(self) -> Operand:
        return Operand((HELD_OUT,), self.dtype)

    def decoys(self, rotated: list[Array]) -> list[Array]:
        """The same data in reverse order. The rotation is undone: mismatched samples and targets are slow to fit."""
        return [np.ascontiguousarray(np.flip(np.roll(array, -1))) for array in rotated]

    def varied(self, inputs: list[Array], attempt: int) -> list[Array]:
        """Only the samples change, since the targets may be labels."""
        return [super().varied(inputs, attempt)[0], *inputs[1:]]

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        x, y = self.draw(self.samples + HELD_OUT, rng)
        inputs[0][:], inputs[1][:], inputs[2][:] = x[HELD_OUT:], y[HELD_OUT:], x[:HELD_OUT]

    @abstractmethod
    def draw(self, count: int, rng: "np.random.Generator") -> tuple[Array, Array]: ...


@dataclass(frozen=True, kw_only=True)
class Ridge(Fit):
    workload: ClassVar[str] = "ridge"
    SAMPLES_PER_FEATURE: ClassVar[int] = 2
    ALPHA: ClassVar[float] = 1

    @property
    def tolerance(self) -> float:
        return 1e-3  # mlpack also shrinks the intercept

    def draw(self, count: int, rng: "np.random.Generator") -> tuple[Array, Array]:
        x = rng.standard_normal((count, self.features))
        return x, x @ rng.standard_normal(self.features) + rng.standard_normal(count)

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        x, y, held_out = inputs
        centred = x - (mean := x.mean(axis=0))
        weights = np.linalg.solve(centred.T @ centred + self.ALPHA * np.eye(self.features), centred.T @ y)
        expected = (held_out - mean) @ weights + y.mean()
        return lambda output: float(np.linalg.norm(output - expected) / np.linalg.norm(expected))


@dataclass(frozen=True, kw_only=True)
class Qda(Fit):
    """Quadratic discriminant analysis of two classes that differ only in spread, so no linear rule separates them."""

    workload: ClassVar[str] = "qda"

    @property
    def tolerance(self) -> float:
        return 0.01

    def draw(self, count: int, rng: "np.random.Generator") -> tuple[Array, Array]:
        y = rng.permutation(np.arange(count) % 2)
        return rng.standard_normal((count, self.features)) * (1 + y[:, None] * 3 / np.sqrt(self.features)), y

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        x, y, held_out = inputs
        scores = []
        for members in (x[y == 0], x[y == 1]):
            offsets, covariance = held_out - members.mean(axis=0), np.cov(members.T)
            distances = (offsets * np.linalg.solve(covariance, offsets.T).T).sum(axis=1)
            scores.append(2 * np.log(len(members)) - np.linalg.slogdet(covariance)[1] - distances)
        return _disagreement(scores[1] > scores[0])


@dataclass(frozen=True, kw_only=True)
class Svm(Fit):
    """Two spherical Gaussian classes. The optimal rule is known, and misclassifies 1 sample in 160."""

    workload: ClassVar[str] = "svm"
    DISTANCE: ClassVar[float] = 5

    boundary: Literal["rbf", "linear"] = "rbf"

    @property
    def traits(self) -> list[str]:
        return [self.boundary]

    @property
    def tolerance(self) -> float:
        return 0.05

    def draw(self, count: int, rng: "np.random.Generator") -> tuple[Array, Array]:
        y, step = rng.permutation(np.arange(count) % 2), self.DISTANCE / np.sqrt(self.features)
        return rng.standard_normal((count, self.features)) + step * (y[:, None] - 0.5), y

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        return _disagreement(inputs[2].sum(axis=1) > 0)


@dataclass(frozen=True, kw_only=True)
class Ica(Fit):
    """Unmix as many sources as there are features. The output may have them in any order, sign and scale."""

    workload: ClassVar[str] = "ica"
    SAMPLES_PER_FEATURE: ClassVar[int] = 200

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (self.output,)

    @property
    def output(self) -> Operand:
        return Operand(self.sizes, self.dtype)

    @property
    def tolerance(self) -> float:
        return 0.05

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        inputs[0][:], _ = self.draw(self.samples, rng)

    def draw(self, count: int, rng: "np.random.Generator") -> tuple[Array, Array]:
        sources = rng.uniform(-1, 1, (count, self.features))
        return sources @ self._mixing, sources

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        """The error is 1 minus the correlation of the worst-recovered source."""
        sources = np.linalg.solve(self._mixing.T, inputs[0].T)

        def error(output: Array) -> float:
            with np.errstate(all="ignore"):
                correlations = np.corrcoef(sources, output.T)[: self.features, self.features :]
            return float(1 - np.abs(correlations).max(axis=1).min())

        return error

    @property
    def _mixing(self) -> Array:
        rng = np.random.default_rng(self.features)
        return np.asarray(np.linalg.qr(rng.standard_normal((self.features,) * 2))[0] * rng.uniform(1, 2, self.features))


def _disagreement(labels: Array) -> Callable[[Array], float]:
    return lambda output: float(np.abs(output - labels).mean())
