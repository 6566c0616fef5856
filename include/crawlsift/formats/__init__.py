"""Reading input files: WARC, WET, ARC, JSON Lines and Parquet."""

from crawlsift.formats.reader import EmptyFileError, read_records
from crawlsift.formats.records import CUT_OFF, Headers, Html, Record

__all__ = ["CUT_OFF", "EmptyFileError", "Headers", "Html", "Record", "read_records"]
