"""Where bytes live: the store that a run works in, and the sources that it reads."""
