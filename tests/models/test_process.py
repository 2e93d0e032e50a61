import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tsactive.models.multiview import process
from tsactive.models.multiview.process import Prior, Process, noise

POOL, NEW = 1_100, 30  # more than one block of columns
RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(POOL + NEW, 8))
LABELS = np.sign(POINTS[:POOL, 0])
ORDER = tuple(RNG.permutation(POOL).tolist())
GRAM = POINTS[:POOL] @ POINTS.T
SQUARES = np.square(POINTS).sum(axis=1)
SMOOTH = np.exp(-(SQUARES[:POOL, None] + SQUARES - 2 * GRAM) / 6)
COSINE = GRAM / np.sqrt(np.outer(SQUARES[:POOL], SQUARES))
MEAN, CONSTANT, WEIGHTS = -0.7, 0.2, (0.8, 0.3)
COVARIANCE = CONSTANT + WEIGHTS[0] * SMOOTH + WEIGHTS[1] * COSINE


def reader(matrix):
    return lambda positions: matrix[positions].astype(np.float32)


def regression(columns=slice(POOL), home=None):
    readers = [reader(matrix[:, columns]) for matrix in (SMOOTH, COSINE)]
    prior = Prior(tuple(zip(WEIGHTS, readers, strict=True)), MEAN, CONSTANT)
    return Process(prior, SMOOTH[0, columns].size, home)


def fit(regression, positions):
    return regression.posterior(tuple(positions), LABELS[list(positions)])


def dense(places):
    """The mean and variance at every point, by a plain solve, given these places of ORDER."""
    positions = [ORDER[place] for place in places]
    across = COVARIANCE[positions]
    gains = np.linalg.inv(across[:, positions] + np.diag(noise(places))) @ across
    variance = CONSTANT + sum(WEIGHTS) - (gains * across).sum(axis=0)
    return MEAN + (LABELS[positions] - MEAN) @ gains, variance.clip(process._LEAST_VARIANCE)


@pytest.mark.parametrize("count", [1, 2, 33, 150])
def test_the_posterior_equals_a_dense_solve(count):
    home = regression()
    own, new = fit(home, ORDER[:count]), fit(regression(slice(POOL, None), home), ORDER[:count])
    mean, variance = dense(range(count))
    assert_allclose(np.concatenate([own.mean, new.mean]), mean, atol=1e-4)
    assert_allclose(np.concatenate([own.variance, new.variance]), variance, atol=1e-4)


@pytest.mark.parametrize("count", [1, 40])
def test_held_out_values_equal_refits(count):
    found, places = fit(regression(), ORDER[:count]), np.arange(count)
    refits = [np.array(dense(places[places != k]))[:, ORDER[k]] for k in places]
    assert_allclose([found.held_out_mean, found.held_out_variance], np.transpose(refits), atol=1e-4)


def test_an_indefinite_kernel_gives_finite_scores():
    kernel = np.random.default_rng(0).random((120, 120)) ** 3
    kernel = np.maximum(kernel, kernel.T)
    np.fill_diagonal(kernel, 1)
    assert np.linalg.eigvalsh(kernel)[0] < -1
    found = fit(Process(Prior(((1.0, reader(kernel)),), MEAN), 120), range(100))
    assert np.isfinite(np.concatenate(found)).all()
    assert min(found.variance.min(), found.held_out_variance.min()) > 0


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 90), st.integers(1, 70)), min_size=2, max_size=4))
def test_the_bits_do_not_depend_on_what_was_fitted_before(moves):
    used, unused, positions = regression(), iter(ORDER), ()
    used_new = regression(slice(POOL, None), used)
    for kept, added in moves:
        positions = (*positions[:kept], *(next(unused) for _ in range(added)))
        fit(used_new, positions)
    for asked in (positions, positions[: len(positions) // 2 + 1]):
        fresh = regression()
        for a, b in ((used, fresh), (used_new, regression(slice(POOL, None), fresh))):
            assert_array_equal(np.concatenate(fit(a, asked)), np.concatenate(fit(b, asked)))


def test_a_label_costs_one_row_and_an_undo_or_a_correction_none():
    read = []
    counting = Process(Prior(((1.0, lambda at: read.extend(at) or SMOOTH[at, :POOL]),), 0), POOL)
    for count in (*range(1, 80), 40, 79):
        fit(counting, ORDER[:count])
    counting.posterior(ORDER[:79], np.ones(79))
    assert tuple(read) == ORDER[:79]


def test_an_interrupted_fit_leaves_nothing_wrong_behind():
    def kernel(positions):
        if ORDER[50] in positions and next(interruptions, False):
            raise KeyboardInterrupt
        return reader(SMOOTH[:, :POOL])(positions)

    interruptions = iter([True])
    used, fresh = (Process(Prior(((1.0, kernel),), MEAN), POOL) for _ in range(2))
    with pytest.raises(KeyboardInterrupt):
        fit(used, ORDER[:60])
    assert_array_equal(fit(used, ORDER[:60]).mean, fit(fresh, ORDER[:60]).mean)


def test_many_runs_on_a_small_pool_do_not_pile_up():
    small, rng = regression(slice(20)), np.random.default_rng(0)
    fit(small, [0])
    tracemalloc.start()
    try:
        for _ in range(200):
            fit(small, rng.permutation(20)[:3].tolist())
        assert tracemalloc.get_traced_memory()[0] < 2 << 20
    finally:
        tracemalloc.stop()


def test_labels_past_the_first_block_of_columns():
    found, places = fit(regression(), ORDER[:1_070]), np.arange(1_070)
    assert_allclose(found.mean, dense(places)[0][:POOL], atol=1e-4)
    assert found.held_out_mean[-1] == pytest.approx(dense(places[:-1])[0][ORDER[1_069]], abs=1e-4)


def test_a_corrected_label_is_not_served_from_earlier_sums():
    used, values = regression(), -LABELS[list(ORDER[:9])]
    fit(used, ORDER[:8])
    found, expected = (one.posterior(ORDER[:9], values) for one in (used, regression()))
    assert_array_equal(np.concatenate(found), np.concatenate(expected))
