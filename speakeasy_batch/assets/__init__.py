"""Weights, indexes and tables that ship with the package."""

from pathlib import Path

ASSETS = Path(__file__).parent
