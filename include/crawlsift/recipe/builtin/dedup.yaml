# Exact and near-duplicate documents only.
extends: extract
dedup:
  sentences: off
