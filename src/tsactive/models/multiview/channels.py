"""Finding the channels that hold nothing but noise, without labels.

Noise here is a Gaussian autoregression that is the same in every series: white noise, a drift or
a random walk. Its innovations are independent and alike. A channel counts as noise only if every
test below finds them so, which a fault in even a few series is enough to upset.
"""

import numpy as np

from tsactive.data.ragged import Ragged

_ORDER = 2
_LAGS = 6
_SIGNIFICANT = 4.5  # standard errors
_MOST_STEPS = 200_000
_FEWEST_STEPS = 1_000  # below this, passing the tests says too little


def noise_channels(series: Ragged) -> np.ndarray:
    """A mask over the scaled channels. It is never all true: something has to be compared."""
    noise = np.zeros(series.n_channels, bool)
    if series.n_channels == 1:
        return noise
    order = np.random.default_rng(0).permutation(len(series))
    sample = order[: np.searchsorted(np.cumsum(series.lengths[order]), _MOST_STEPS) + 32]
    length = int(np.quantile(series.lengths[sample], 0.1, method="lower"))
    sample = sample[series.lengths[sample] >= length]
    if length < _ORDER + 3 or len(sample) * length < _FEWEST_STEPS:
        return noise
    channels = np.arange(series.n_channels)[:, None, None]
    origins = series.starts[sample, None] + channels * series.lengths[sample, None]
    noise[:] = [_is_noise(series.values[at + np.arange(length)]) for at in origins]
    return noise & ~noise.all()


def _is_noise(values: np.ndarray) -> bool:
    """Whether one channel, as (series, time), passes every test."""
    values = values.astype(np.float64) - values.mean()
    past = np.array([values[:, _ORDER - lag : -lag].ravel() for lag in range(1, _ORDER + 1)])
    now = values[:, _ORDER:].ravel()
    fit = np.linalg.lstsq(np.inner(past, past), np.inner(past, now))[0]
    innovations = (now - fit @ past).reshape(len(values), -1)
    if innovations.std() < 1e-5:
        return False  # constant, or as regular as a sine
    # A walk may start anywhere, but then its level tells the series apart.
    if values[:, 0].std() > _SIGNIFICANT * innovations.std():
        return False
    innovations = (innovations - innovations.mean()) / innovations.std()
    energy = (innovations**2 - 1) / np.sqrt(2)

    def surprises(terms: np.ndarray) -> list[float]:
        """z-scores that are large unless the terms, of mean 0 and variance 1, are independent."""
        lags = range(1, min(_LAGS + 1, terms.shape[1]))
        products = [terms[:, lag:] * terms[:, :-lag] for lag in lags]
        scores = [abs(product.sum()) / np.sqrt(product.size) for product in products]
        for axis in (0, 1):  # a shape that the series share; a level that sets some apart
            squares = terms.sum(axis=axis) ** 2 / terms.shape[axis]
            scores.append(
                (squares.mean() - 1) * np.sqrt(len(squares) / (2 + 12 / terms.shape[axis]))
            )
        return scores

    tails = abs((energy**2).mean() - 1) * np.sqrt(energy.size / 6)
    return max(*surprises(innovations), *surprises(energy), tails) < _SIGNIFICANT
