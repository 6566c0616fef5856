"""Everything that the quality rules ask about a text, counted in one compiled pass."""
