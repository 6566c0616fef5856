"""Releases: named, immutable, versioned datasets in a store."""
