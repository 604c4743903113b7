"""Builds or resumes a bank under `ray job submit`. Takes the arguments of `speakeasy generate`."""

import sys

from speakeasy_batch.cli.app import main

if __name__ == "__main__":
    main(["generate", *sys.argv[1:]])
