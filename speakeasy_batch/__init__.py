"""Banks of example sentences for English learners."""

__version__ = "0.1.0"
