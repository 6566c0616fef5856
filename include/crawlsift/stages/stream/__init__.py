"""What a stream adds to an ingest: its feeds, its memory of what it has kept, and merging."""
