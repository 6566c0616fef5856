# Main text only: no filter, mask or dedup.
filter:
  language: off
  rules: off
  pii: off
dedup: off
