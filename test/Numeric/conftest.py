import os
from pathlib import Path

import pytest
from harness import Tools


@pytest.fixture
def tools(tmp_path):
    return Tools(tmp_path)


@pytest.fixture
def test_data():
    """Other people's files, which are not part of the project."""
    if "TBE_TEST_DATA" not in os.environ:
        pytest.skip("unsupported: TBE_TEST_DATA is not set")
    return Path(os.environ["TBE_TEST_DATA"])
