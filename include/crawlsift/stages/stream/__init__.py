"""What a stream adds to the stages of an ingest: a memory of what it has kept, and merging."""
