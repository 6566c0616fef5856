"""Finding and masking personal details.

One compiled pass finds the rare `clues` that a detail may be near. Only there are the `rules`
tried, which are patterns and checks. `masking` replaces what they find.
"""
