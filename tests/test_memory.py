import sys

import numpy as np
import pytest
from fresh_python import run_python

import tsactive as ta
from tsactive import memory

MIB = 1 << 20
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs enforced memory limits")


@pytest.mark.parametrize(("dtype", "size"), [(np.float64, "7.3 TiB"), (np.float32, "3.6 TiB")])
def test_a_square_matrix_of_a_million_series_is_refused(dtype, size):
    with pytest.raises(ta.InputError, match=f"1,000,000 × 1,000,000 distances needs {size}.*rows"):
        ta.pairwise_dtw(np.zeros((1_000_000, 2)), dtype=dtype)


@linux
@pytest.mark.parametrize(("limit", "usage"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_under_a_cap_what_fits_runs_and_the_rest_is_refused(limit, usage):
    code = f"""
        import psutil, resource
        ta.pairwise_dtw(np.zeros((1500, 2)), n_jobs=2)
        cap = psutil.Process().memory_info().{usage} + 300 * 2**20
        resource.setrlimit(resource.{limit}, (cap, cap))
        print(ta.pairwise_dtw(np.zeros((3000, 2)), n_jobs=2).shape)
        try:
            ta.pairwise_dtw(np.zeros((8000, 2)))
        except ta.InputError as error:
            print(error)
    """
    fits, refusal = run_python(code).splitlines()
    assert fits == "(3000, 3000)"
    assert "needs 488.3 MiB" in refusal


@linux
def test_two_series_of_20000_steps_take_linear_memory():
    code = """
        import psutil, resource
        ta.dtw([0], [1])
        cap = psutil.Process().memory_info().data + 64 * 2**20  # the full table takes 3 GB
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        print(ta.dtw(np.zeros(20_000), np.ones(20_000)) ** 2)
    """
    assert float(run_python(code)) == pytest.approx(20_000)


@pytest.mark.parametrize(
    "files",
    [
        {
            "self": "0::/job/step",
            "job/step/memory.max": "max",
            "job/memory.max": 100 * MIB,
            "job/memory.stat": f"anon {40 * MIB}\nfile {50 * MIB}",
        },
        {
            "self": "5:cpu,cpuacct:/\n4:memory:/seen/only/by/the/host\n0::/",
            "memory/memory.limit_in_bytes": 100 * MIB,
            "memory/memory.stat": f"total_cache {50 * MIB}\ntotal_rss {40 * MIB}",
        },
    ],
    ids=["v2, capped above", "v1, in a container"],
)
def test_a_control_group_s_cap_counts_but_its_file_cache_does_not(monkeypatch, tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "self")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    memory.require_memory(60 * MIB, "This", "Ask for less.")
    with pytest.raises(ta.InputError) as refusal:
        memory.require_memory(2048 * MIB, "This", "Ask for less.")
    expected = "This needs 2.0 GiB of memory, and 60.0 MiB is available. Ask for less."
    assert str(refusal.value) == expected
