import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and motion capture, which is not part of the repository."""
    if not (folder := os.environ.get("SCENEMIME_TEST_DATA")):
        pytest.skip("set SCENEMIME_TEST_DATA to the folder with recordings/, mocap/ and rendered/")
    return Path(folder)
