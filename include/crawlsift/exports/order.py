"""What an export was asked to be."""

from typing import Self

from crawlsift.exports.manifest import FORMAT, Exported, FileFormat, TokenizerFacts
from crawlsift.exports.writers.writer import Compression
from crawlsift.storage.files import short_digest
from crawlsift.storage.versioned import Versioned

TAG_LENGTH = 8


class Order(Versioned):
    format: int = FORMAT
    file_format: FileFormat
    source: Exported
    tokenizer: TokenizerFacts | None
    shard_size: int | None = None
    compression: Compression | None = None

    def tag(self) -> str:
        """Ends the name of every shard.

        Megatron and `datasets` keep caches by file name, which would otherwise outlive a rebuild.
        """
        whereabouts = {"source": {"store", "version"}, "tokenizer": {"name"}}
        return short_digest(self.model_dump_json(exclude=whereabouts).encode())[:TAG_LENGTH]

    def rebuilds(self, other: Self) -> bool:
        """Whether it is the same kind of export, of any version of the same release."""
        return self._kind() == other._kind()

    def __str__(self) -> str:
        tokens = f" with the tokens of {self.tokenizer.name}" if self.tokenizer else ""
        return f"'{self.source.name}' of {self.source.store}, as {self.file_format}{tokens}"

    def _kind(self) -> tuple[object, ...]:
        tokens = self.tokenizer and (self.tokenizer.sha256, self.tokenizer.end_of_text_id)
        return self.source.store, self.source.name, self.file_format, tokens
