from speakeasy_batch.research.thesis.experiment import run_experiment

__all__ = ["run_experiment"]
