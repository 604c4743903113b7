import pytest
from pyarrow import fs

from speakeasy_batch.storage import locations


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Makes s3://bucket a folder, which is not taken for a local disk. benchmarks/two_nodes.py uses a real server."""
    bucket = tmp_path / "store" / "bucket"
    bucket.mkdir(parents=True)
    filesystem = fs.SubTreeFileSystem(str(bucket.parent), fs.LocalFileSystem())
    monkeypatch.setattr(locations, "_connect", lambda root: (filesystem, root.split("/")[2].rpartition("@")[2]))
    return bucket
