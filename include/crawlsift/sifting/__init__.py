"""A recipe's steps over one batch of rows, with no store: for a Flink or Spark job to call."""

from crawlsift.sifting.function import sift

__all__ = ["sift"]
