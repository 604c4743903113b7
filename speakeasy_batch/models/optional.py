"""A library that not every Python has."""

from importlib.util import find_spec

from speakeasy_batch.errors import InputError


def require_gensim(purpose: str) -> None:
    if not find_spec("gensim"):
        raise InputError(
            f"{purpose} needs gensim, which is not installed. It has no build for Python 3.14, so install "
            "speakeasy-batch with Python 3.11, 3.12 or 3.13."
        )
