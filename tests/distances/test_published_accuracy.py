import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "accuracy.py"))
BUNDLED = ["ArrowHead", "BasicMotions", "GunPoint", "ItalyPowerDemand", "OSULeaf"]


@pytest.mark.parametrize("name", BUNDLED)
def test_nearest_neighbour_accuracy_is_as_published(name):
    result = CliRunner().invoke(BENCHMARK["main"], [name])
    assert result.exit_code == 0, result.output
    figures = [line.split()[2:] for line in result.output.splitlines() if line.startswith(name)]
    assert figures == [[f"{published:.4f}"] * 3 for published in BENCHMARK["PUBLISHED"][name]]
