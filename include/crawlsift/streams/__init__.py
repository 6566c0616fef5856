"""Where a stream's batches come from, and where they are worked on."""
