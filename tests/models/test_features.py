import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from slow_dtw import ragged_series

from tsactive.data.ragged import Ragged
from tsactive.distances.rows import CodeRows
from tsactive.kernels.convolutions import LANES, TAPS
from tsactive.models.multiview.features import Features, feature_count
from tsactive.models.multiview.views import Cosine


def slow_shares(series, filters, slack):
    """Each feature of one series, with every threshold moved up by `slack`."""
    shares = []
    for mix, dilation, margin, heavy, thresholds in zip(*filters, strict=True):
        mixed, reach = series[mix].sum(axis=0, dtype=float), TAPS // 2 * dilation
        for taps, pair in zip(heavy, thresholds, strict=True):
            weights = np.zeros(2 * reach + 1)
            weights[::dilation] = -1
            weights[taps * dilation] = 2
            output = np.convolve(mixed, weights[::-1])[reach + margin : -reach - margin]
            shares += [np.mean(output > threshold + slack) for threshold in pair]
    return np.array(shares)


def single(series):
    return Ragged.from_series([np.array(one, np.float32) for one in series])


@pytest.mark.parametrize(("channels", "length"), [(1, 1), (2, 5), (1, 60), (12, 33)])
def test_features_are_standardised_shares_of_convolutions(channels, length):
    series = single(np.random.default_rng(0).normal(size=(LANES + 3, channels, length)))
    features = Features.fit(series)
    codes = features(series)
    assert codes.shape == (len(series), feature_count(len(series)))
    # A threshold is some series' own output, so rounding decides that step either way.
    least, most = (
        np.rint(
            (slow_shares(series[LANES], features.filters, slack) - features.mean) * features.gain
        )
        for slack in (1e-4, -1e-4)
    )
    assert np.mean(least == most) > 0.9
    assert (least.clip(-127, 127) - 1 <= codes[LANES]).all()
    assert (codes[LANES] <= most.clip(-127, 127) + 1).all()
    assert np.mean(codes[LANES] == least) > 0.9
    assert np.abs(codes.mean(axis=0)).max() < 2  # rounding, and clipping at a byte
    spreads = codes.std(axis=0)[features.gain > 0]
    assert len(spreads) > codes.shape[1] / 2
    assert np.quantile(spreads, 0.1) > 0.95 * spreads.max()


def test_other_lengths_are_interpolated_to_the_median():
    series = single(ragged_series(9, 2, 1, 40))
    features = Features.fit(series)
    assert features.length == np.median(series.lengths)
    steps = np.linspace(0, 1, features.length)
    stretched = [
        [np.interp(steps, np.linspace(0, 1, len(channel)), channel) for channel in one]
        for one in series
    ]
    assert np.mean(features(series) == features(single(stretched))) > 0.98


def test_a_series_has_the_same_features_in_any_company():
    series = single(ragged_series(2 * LANES + 1, 3, 10, 14))
    features = Features.fit(series)
    together = features(series)
    for position in (0, 1, LANES, 2 * LANES):
        assert_array_equal(features(series.take([position]))[0], together[position])


@pytest.mark.parametrize(("pool", "targets", "width"), [(1, 1, 1), (70, 130, 37), (3, 8_200, 5)])
def test_distances_and_cosines_between_codes(pool, targets, width):
    rng = np.random.default_rng(0)
    X, Y = (rng.integers(-127, 128, (count, width), np.int8) for count in (pool, targets))
    expected = np.linalg.norm(X.astype(float)[:, None] - Y, axis=2)
    distances, listed = CodeRows(X, Y), rng.integers(pool, size=(targets // 2 + 1, 4))
    first = targets - len(listed)
    assert_allclose(distances.rows(range(pool)), expected, rtol=1e-6)
    assert_allclose(distances.columns(first, targets), expected.T[first:], rtol=1e-6)
    assert_allclose(
        distances.listed(first, listed), np.take_along_axis(expected.T[first:], listed, 1), 1e-6
    )
    X, Y = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (X, Y))
    assert_allclose(Cosine(distances)(list(range(pool))), X @ Y.T, atol=1e-5)


def test_the_farthest_codes_do_not_overflow():
    codes = np.full((1, feature_count(1)), 127, np.int8)
    assert CodeRows(codes, -codes).rows([0]) == pytest.approx(254 * np.sqrt(codes.size))
