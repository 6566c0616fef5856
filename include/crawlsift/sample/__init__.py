"""A small crawl to try the pipeline on: good pages, spam, copies and personal details."""

from crawlsift.sample.crawl import sample_files

__all__ = ["sample_files"]
