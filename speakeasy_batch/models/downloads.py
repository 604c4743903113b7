"""The hub's downloads, told in our own lines: it shows nothing in a log, and its bars would cut across ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from speakeasy_batch.activity import doing
from speakeasy_batch.progress import narrating


@contextmanager
def downloading(name: str) -> Iterator[Any]:
    """Yields the `tqdm_class` to download with."""
    from huggingface_hub.utils import tqdm

    with narrating(), doing(f"downloading {name}", "MB", loading=True) as activity:

        class Counter(tqdm):
            """The hub has one bar for the bytes that arrive and one for those written. Either may be ahead."""

            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options | {"disable": True})
                self._is_of_bytes = options.get("unit") == "B"

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                if self._is_of_bytes:
                    activity.count = max(activity.count, self.n / 1e6)
                    activity.total = (self.total or 0) / 1e6

        yield Counter
