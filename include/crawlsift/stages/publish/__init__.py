"""Publish: copy ▸ commit."""
