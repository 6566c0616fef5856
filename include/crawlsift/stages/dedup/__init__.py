"""Dedup: index ▸ match ▸ elect ▸ cluster ▸ sentences ▸ repeats ▸ write."""
