"""An export's `manifest.json`. It is there only while every shard that it lists is whole.

    manifest.json
    tokenizer.json                          if the export has tokens
    train/part-00000-TAG.EXTENSION          TAG changes whenever the content may
    validation/part-00000-TAG.EXTENSION     if the release has that split

Shards, and the documents in each, keep the release's order. Numbers are little-endian. Each
document's tokens end with the end-of-text token, and are of the manifest's `tokenizer.dtype`.

| Format | A shard's files, in order | Layout |
|---|---|---|
| parquet | .parquet | The release's columns, and with a tokenizer `input_ids`, a list |
| arrow | .arrow | The same columns in an uncompressed IPC file |
| jsonl | .jsonl, .jsonl.gz or .jsonl.zst | The same columns, an object on each line |
| webdataset | .tar | Members KEY.json (the other columns), KEY.txt and KEY.input_ids.npy |
| tfrecord | .tfrecord, .index | An Example of the same columns; a line `offset size` for each |
| megatron | .bin, .idx | Bare tokens; Megatron's index, with one sequence for each document |
| tokens | .bin, .ends | Bare tokens; as uint64, the count of tokens up to each document's end |

A sample's KEY is its number in the split, in 12 digits. In an Example a string is one of bytes, an
integer or a boolean an int64, a float a float32, a list several, and a null is an empty feature.
"""

from typing import Literal

from crawlsift.storage.files import File, Stored
from crawlsift.storage.versioned import Versioned

FORMAT = 1
MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
TOKENS = "input_ids"
"""The column that a tokenizer adds."""

FileFormat = Literal["parquet", "arrow", "jsonl", "webdataset", "tfrecord", "megatron", "tokens"]


class Exported(Stored):
    """The version of a release that an export was made from."""

    store: str
    name: str
    version: int
    folder: str
    """From the top of its store."""


class TokenizerFacts(Stored):
    name: str
    """On the Hub, or that of its file or folder."""
    sha256: str
    """Of its `tokenizer.json`."""
    vocabulary_size: int
    """One more than the largest id."""
    end_of_text: str
    end_of_text_id: int
    dtype: Literal["uint16", "int32"]


class Shard(Stored):
    files: list[File]
    """The data, then its index if the format has one. Their keys are relative to the manifest."""
    documents: int
    tokens: int
    """0 without a tokenizer."""


class Split(Stored):
    documents: int
    tokens: int
    shards: list[Shard]

    @classmethod
    def of(cls, shards: list[Shard]) -> "Split":
        documents = sum(shard.documents for shard in shards)
        return cls(documents=documents, tokens=sum(shard.tokens for shard in shards), shards=shards)


class ExportManifest(Versioned):
    format: int = FORMAT
    """The version of this file and of the layouts."""
    file_format: FileFormat
    source: Exported
    tokenizer: TokenizerFacts | None
    splits: dict[str, Split]
    """`train`, and `validation` if the release has one."""

    def files(self) -> list[File]:
        shards = [shard for split in self.splits.values() for shard in split.shards]
        return [file for shard in shards for file in shard.files]
