"""Carries each actor's report to the driver, through the cluster's key-value store.

A second thread in the actor could answer calls, but Ray would then move the work off the main thread too. The store is
not a stable part of Ray. Without it, progress goes by whole shards.
"""

import json
import threading
import time
from contextlib import suppress
from dataclasses import astuple

from speakeasy_batch.activity import Report, report

try:
    from ray.experimental import internal_kv
except ImportError:
    internal_kv = None

POST_SECONDS = 1.0
NAMESPACE = "speakeasy-progress"


class Poster:
    """In an actor. A report names the shard that it belongs to, so the driver takes no old one for the next one's."""

    def __init__(self, key: str) -> None:
        self.shard_number = 0
        threading.Thread(target=self._post, args=(key,), name="bulletins", daemon=True).start()

    def _post(self, key: str) -> None:
        while True:
            with suppress(Exception):  # a report must never cost the work
                bulletin = json.dumps([self.shard_number, *astuple(report())])
                internal_kv._internal_kv_put(key, bulletin, namespace=NAMESPACE)
            time.sleep(POST_SECONDS)


def read(key: str, shard_number: int) -> Report | None:
    with suppress(Exception):
        posted_shard_number, *fields = json.loads(internal_kv._internal_kv_get(key, namespace=NAMESPACE))
        return Report(*fields) if posted_shard_number == shard_number else None
    return None


def clear(prefix: str) -> None:
    with suppress(Exception):
        internal_kv._internal_kv_del(prefix, del_by_prefix=True, namespace=NAMESPACE)
