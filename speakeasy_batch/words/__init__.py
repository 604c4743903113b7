"""List entries, and where they stand in a sentence."""
