"""Having a model rewrite text: prompts, the server, and the answers that it has given."""

KEY_VARIABLE = "CRAWLSIFT_API_KEY"
STYLES = ("textbook", "qa", "paraphrase", "knowledge")

CONCURRENCY = 16
RETRIES = 10
"""About a minute's worth, unless the server says how long to wait."""
TIMEOUT = 1800
"""Generous, since a request that is given up and sent again may be paid for twice."""
