"""Trains a model under `ray job submit --entrypoint-num-gpus 1`. Takes the arguments of `speakeasy finetune`."""

import sys

from speakeasy_batch.cli.app import main

if __name__ == "__main__":
    main(["finetune", *sys.argv[1:]])
