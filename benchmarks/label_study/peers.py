"""What a user can assemble today from aeon, scikit-learn and scikit-activeml.

Each peer has the `ask`, `tell`, `predict` and `predict_proba` of an `ActiveLearner`. Until a
negative is known there is no classifier to fit, and everything is predicted positive.
"""

from functools import cached_property

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from scipy.special import expit
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.preprocessing import StandardScaler, normalize

import tsactive as ta

_SHORTEST = 9  # steps that MiniRocket needs


def minirocket(pool: ta.Pool, test: ta.Pool | None, n_jobs: int = 1) -> list[np.ndarray]:
    """9,996 standardised features, of series at the median length with their channels scaled."""
    length = max(_SHORTEST, int(np.median(pool.lengths)))
    cubes = [_resampled(part, length) for part in (pool, test) if part is not None]
    mean, deviation = (f(cubes[0], axis=(0, 2), keepdims=True) for f in (np.mean, np.std))
    cubes = [(cube - mean) / np.where(deviation > 0, deviation, 1) for cube in cubes]
    rocket = MiniRocket(n_jobs=n_jobs, random_state=0).fit(cubes[0])
    features = [rocket.transform(cube) for cube in cubes]
    scaler = StandardScaler(copy=False).fit(features[0])
    return [scaler.transform(part) for part in features]


def _resampled(pool: ta.Pool, length: int) -> np.ndarray:
    if (pool.lengths == length).all():
        return np.array(list(pool))
    grid = np.linspace(0, 1, length)
    return np.array(
        [[np.interp(grid, np.linspace(0, 1, len(row)), row) for row in series] for series in pool]
    )


def rotated(features: list[np.ndarray]) -> list[np.ndarray]:
    """In a basis of the span of the pool's rows: far fewer columns, and the same inner products
    with every pool series. Ridge and L2 logistic regression depend on nothing else."""
    products = [part @ features[0].T for part in features]
    squares, axes = np.linalg.eigh(products[0].astype(np.float64))
    real = squares > 1e-7 * squares[-1]
    basis = axes[:, real] / np.sqrt(squares[real])
    return [(part @ basis).astype(np.float32) for part in products]


class Peer:
    """Asks at random until a negative is known, and then where `_worth` is highest."""

    def __init__(self, pool: np.ndarray | ta.Pool, seed: int) -> None:
        self.pool, self.rng = pool, np.random.RandomState(seed)
        self.labels = np.full(len(pool), np.nan)
        self.tell(seed, True)

    def tell(self, position: int, label: bool) -> None:
        self.labels[position] = label
        self.known = ~np.isnan(self.labels)
        self.knows_negative = bool((self.labels == 0).any())
        vars(self).pop("model", None)

    def ask(self, n: int = 1) -> list[int]:
        candidates = np.flatnonzero(~self.known)
        return candidates[np.argsort(-self._worth()[candidates], kind="stable")[:n]].tolist()

    def predict(self, X: np.ndarray | None = None) -> np.ndarray:
        return self.predict_proba(X)[:, 1] > 0.5

    def predict_proba(self, X: np.ndarray | None = None) -> np.ndarray:
        X = self.pool if X is None else X
        positive = self._probability(X) if self.knows_negative else np.ones(len(X))
        return np.column_stack([1 - positive, positive])

    def _worth(self) -> np.ndarray:
        if not self.knows_negative:
            return self.rng.random_sample(len(self.pool))
        return self._informed_worth()

    def _informed_worth(self) -> np.ndarray:
        raise NotImplementedError

    def _probability(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class RidgeMargin(Peer):
    """MiniRocket's usual classifier, asking nearest to its boundary."""

    @cached_property
    def model(self) -> RidgeClassifierCV:
        ridge = RidgeClassifierCV(alphas=np.logspace(-3, 3, 10))
        return ridge.fit(self.pool[self.known].astype(float), self.labels[self.known].astype(int))

    def _score(self, X: np.ndarray) -> np.ndarray:
        return X @ self.model.coef_.ravel().astype(X.dtype) + self.model.intercept_

    def _informed_worth(self) -> np.ndarray:
        return -abs(self._score(self.pool))

    def _probability(self, X: np.ndarray) -> np.ndarray:
        return expit(self._score(X))  # only its side of ½ means anything


class RidgeLikeliest(RidgeMargin):
    def _informed_worth(self) -> np.ndarray:
        return self._score(self.pool)


class LogisticMargin(Peer):
    """scikit-activeml's margin sampling with logistic regression."""

    @cached_property
    def model(self) -> SklearnClassifier:
        logistic = SklearnClassifier(
            LogisticRegression(max_iter=1000), classes=[0, 1], random_state=0
        )
        return logistic.fit(self.pool[self.known], self.labels[self.known])

    def _informed_worth(self) -> np.ndarray:
        sampling = UncertaintySampling("margin_sampling", random_state=0)
        _, (utilities,) = sampling.query(
            self.pool, self.labels, self.model, fit_clf=False, return_utilities=True
        )
        return utilities

    def _probability(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(X)[:, 1]


class UHerding(LogisticMargin):
    """Bae, Oliveira and Sutherland (ICLR 2025), without the temperature scaling.

    Asks about the series that adds most to the coverage of the uncertain ones, under a Gaussian
    kernel as wide as the smallest distance between labelled series.
    """

    _radius = None

    @cached_property
    def squared_distances(self) -> np.ndarray:
        unit = normalize(self.pool)
        return np.maximum(2 - 2 * unit @ unit.T, 0)

    def _worth(self) -> np.ndarray:
        among_known = self.squared_distances[np.ix_(self.known, self.known)]
        apart = among_known[among_known > 1e-5]
        radius = float(apart.min()) if len(apart) else 1.0
        if radius != self._radius:
            self._radius = radius
            self._kernel = np.exp(-np.minimum(self.squared_distances / radius, 50))
        margin = abs(2 * self.predict_proba()[:, 1] - 1) * self.knows_negative
        gained = np.maximum(self._kernel - self._kernel[self.known].max(axis=0), 0)
        return gained @ (1 - margin).astype(np.float32)


class NearestFirst(Peer):
    """Asks about the series nearest to a known positive by DTW. It takes series, not features."""

    def __init__(self, pool: ta.Pool, seed: int) -> None:
        self.nearest = np.full(len(pool), np.inf)
        super().__init__(ta.Pool(pool.series.map(ta.Scaling.fit(pool.series))), seed)

    def tell(self, position: int, label: bool) -> None:
        super().tell(position, label)
        if label:
            (row,) = ta.pairwise_dtw([self.pool[position]], self.pool, n_jobs=1)
            self.nearest = np.minimum(self.nearest, row)

    def _worth(self) -> np.ndarray:
        return -self.nearest

    def _probability(self, X: np.ndarray) -> np.ndarray:
        return np.zeros(len(X))  # it only searches
