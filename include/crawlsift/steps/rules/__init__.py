"""The Gopher, C4 and FineWeb rules, with each language's own limits."""

from crawlsift.steps.rules.groups import C4, FineWeb, Gopher, Noise, Repetition
from crawlsift.steps.rules.step import Rules

__all__ = ["C4", "FineWeb", "Gopher", "Noise", "Repetition", "Rules"]
