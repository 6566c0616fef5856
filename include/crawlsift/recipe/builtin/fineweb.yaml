# FineWeb's published English recipe (Penedo et al. 2024), as datatrove runs it.
# docs/recipes.md lists the differences.
extract:
  extractor: {name: trafilatura, favour_precision: true, comments: false}
filter:
  language:
    model: https://dl.fbaipublicfiles.com/fasttext/supervised-models/lid.176.bin
    keep: [en]
    min_score: 0.65
    sample_bytes: off
  rules:
    spare_technical_lines: false
    noise: off
    gopher: {min_lettered_tokens: 0.8}
    repetition: {max_duplicate_lines: 0.3, max_duplicate_paragraphs: 0.3}
    c4:
      min_line_words: 3
      line_phrases:
        - javascript
        - terms of use
        - privacy policy
        - cookie policy
        - uses cookies
        - use of cookies
        - use cookies
      remove_citations: true
      strip_lines: true
      max_curly_brackets: 0
      min_sentences: 5
    fineweb:
      only_final_punctuation: true
      max_short_lines: 0.67
      max_repeated_characters: 0.01
  safety: off
  pii:
    kinds: [email, ip_address]
dedup:
  minhash: {threshold: 0.75, permutations: 112, bands: 14}
  sentences: off
