# Main text only: no filter, mask or dedup. Publishers' opt-outs are still honoured.
filter:
  language: off
  rules: off
  safety: off
  pii: off
dedup: off
