import os
from pathlib import Path

import networks
import pytest
from harness import Tools


@pytest.fixture(params=networks.NAMES)
def network(request):
    """The path of a real network, and its --input-shape flag."""
    if request.param not in networks.available():
        pytest.skip("unsupported: TBE_TEST_DATA is not set")
    path, shapes = networks.available()[request.param]
    return path, f"--input-shape={shapes}"


@pytest.fixture
def tools(tmp_path):
    return Tools(tmp_path)


@pytest.fixture
def test_data():
    """Other people's files, which are not part of the project."""
    if "TBE_TEST_DATA" not in os.environ:
        pytest.skip("unsupported: TBE_TEST_DATA is not set")
    return Path(os.environ["TBE_TEST_DATA"])
