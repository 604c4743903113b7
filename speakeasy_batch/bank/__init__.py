"""The stored bank: its schema, parts, manifest and decision log, and the one reader that applies that log."""

from speakeasy_batch.bank.reader import Bank, open_bank, read_bank

__all__ = ["Bank", "open_bank", "read_bank"]
