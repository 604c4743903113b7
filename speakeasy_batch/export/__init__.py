"""Decks, sheets and the report. Nothing here loads a model."""

from speakeasy_batch.export.formats import export_bank
from speakeasy_batch.export.report import write_report
from speakeasy_batch.export.summary import ExportSummary

__all__ = ["ExportSummary", "export_bank", "write_report"]
