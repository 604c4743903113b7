"""Review sheets, out to reviewers and back into the bank's log."""

from speakeasy_batch.reviewing.record import review
from speakeasy_batch.reviewing.sheets import write_review_sheets

__all__ = ["review", "write_review_sheets"]
