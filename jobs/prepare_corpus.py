"""Prepares a corpus under `ray job submit`. Takes the arguments of `speakeasy corpus`."""

import sys

from speakeasy_batch.cli.app import main

if __name__ == "__main__":
    main(["corpus", *sys.argv[1:]])
