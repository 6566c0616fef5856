# Everything that needs no model or list of yours, in every language.
# Each setting keeps its default.
