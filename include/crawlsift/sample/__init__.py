"""A small crawl to try the pipeline on: good pages, spam, copies and personal details."""

from crawlsift.sample.crawl import write_sample

__all__ = ["write_sample"]
