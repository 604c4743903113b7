"""Local paths and object-store URIs behind one set of functions."""

from speakeasy_batch.storage.files import local_copy, local_output, read_bytes, write_atomic
from speakeasy_batch.storage.locations import Location, is_uri, join, open_location, redact, refuse_vanishing_output
from speakeasy_batch.storage.lock import LOCK_NAME, writer_lock

__all__ = [
    "LOCK_NAME",
    "Location",
    "is_uri",
    "join",
    "local_copy",
    "local_output",
    "open_location",
    "read_bytes",
    "redact",
    "refuse_vanishing_output",
    "write_atomic",
    "writer_lock",
]
