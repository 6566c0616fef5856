"""Common Crawl in, a validated, training-ready dataset out."""
