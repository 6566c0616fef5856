"""Adult, gambling and scam pages, and those full of the user's own terms."""

from crawlsift.steps.safety.step import Safety

__all__ = ["Safety"]
