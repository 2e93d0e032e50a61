import platform
import shutil
from pathlib import Path

import pytest
from fresh_python import run_python

import tsactive as ta

COUNT_COMPILATIONS = """
    from numba.core import event
    with event.install_recorder("numba:compile") as recorder:
        X = np.random.default_rng(0).normal(size=(40, 5, 9))
        for dtype in (np.float64, np.float32):
            ta.pairwise_dtw(X, dtype=dtype)
            ta.pairwise_dtw(ta.Pool(X[:, :2]), X[::2, 1:3], 3, True, dtype)
        ta.dtw([0, 1], X[0, 0], radius=np.int8(1))
    print(len(recorder.buffer))
"""

AGREE_WITH_THE_DEFINITION = """
    from slow_dtw import ragged_series, slow_matrix
    from tsactive.kernels.compiler import REGISTER_BYTES
    for channels, shortest in [(1, 1), (2, 9), (3, 1), (5, 4)]:
        X = ragged_series(35, channels, shortest, 9)
        for options in [(None, False), (0, False), (2, True), (12, False)]:
            expected = slow_matrix(X[:2], X, *options)
            for dtype, tolerance in [(np.float64, 1e-12), (np.float32, 1e-4)]:
                for sides in [(X, None), (X[:2], X), (X[:2], X[:2])]:
                    found = ta.pairwise_dtw(*sides, *options, dtype)[:2]
                    np.testing.assert_allclose(found, expected[:, : found.shape[1]], tolerance)
    many = np.random.default_rng(0).normal(size=(5000, 9, 12))  # enough to be prefetched
    assert ta.pairwise_dtw(many[:1], many)[0, -1] == ta.dtw(many[0], many[-1])
    print(REGISTER_BYTES)
"""


def test_a_second_process_compiles_nothing_whatever_the_options():
    for dtype in ("float64", "float32"):
        ta.pairwise_dtw([[0], [1]], dtype=dtype)
    assert run_python(COUNT_COMPILATIONS) == "0"


def test_runs_without_a_writable_cache(tmp_path):
    # A file stands where each folder would go, which stops even the superuser.
    package = shutil.copytree(
        Path(ta.__file__).parent, tmp_path / "tsactive", ignore=lambda *_: ["__pycache__"]
    )
    blocked = package / "kernels" / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    code = """
        from tsactive.kernels.dtw import tile_kernel
        print(ta.dtw([0, 0], [3, 4]), tile_kernel(np.dtype(float)).stats.cache_path)
    """
    assert run_python(code, PYTHONPATH=tmp_path, **places) == "5.0 None"


def test_a_generic_processor_with_every_position_checked(tmp_path):
    # Numba checks indexing. The debug allocator catches vector writes beyond a buffer.
    checks = {"NUMBA_BOUNDSCHECK": 1, "PYTHONMALLOC": "debug", "NUMBA_CACHE_DIR": tmp_path}
    assert run_python(AGREE_WITH_THE_DEFINITION, NUMBA_CPU_NAME="generic", **checks) == "16"


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86")
def test_avx2_only():
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    assert run_python(AGREE_WITH_THE_DEFINITION, **target) == "32"
