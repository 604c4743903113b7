"""Scores, gates, level, ranking and selection."""
