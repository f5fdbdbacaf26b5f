import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def tmp_path():
    """On a real disk, which may give a new file the inode of a deleted one. A folder in memory never does."""
    with tempfile.TemporaryDirectory(prefix="runhud-test-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()
