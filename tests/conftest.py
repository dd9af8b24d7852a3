import subprocess

import pytest


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Skip each test as soon as it starts a program.")


@pytest.fixture(scope="session", autouse=True)
def _no_programs_if_quick(request):
    """Found out as the tests run, so that no list of them can go stale."""

    def skip(*_arguments, **_options):
        pytest.skip("it starts a program")

    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("--quick"):
            patch.setattr(subprocess.Popen, "__init__", skip)
        yield
