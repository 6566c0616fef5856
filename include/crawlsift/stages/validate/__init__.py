"""Validate: inspect ▸ checkpoint."""
