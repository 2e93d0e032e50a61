"""Settings for every test."""

import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """Keeps the user's cache out of reach, for wider fixtures and subprocesses too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TSACTIVE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MPLBACKEND", "Agg")
        yield


def _fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI allows no skip and no expected failure: {report.longrepr}"
        vars(report).pop("wasxfail", None)  # pytest would not count the failure
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
