"""Dedup: index ▸ match ▸ elect ▸ cluster ▸ write."""
