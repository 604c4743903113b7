"""Decks, sheets and the report. Nothing here loads a model."""
