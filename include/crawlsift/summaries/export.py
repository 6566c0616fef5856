"""A finished export."""

from rich.filesize import decimal
from tabulate import tabulate

from crawlsift.exports.export import Export


def exported(export: Export) -> str:
    manifest, facts = export.manifest, export.manifest.tokenizer
    rows = [
        {"Split": name, "Shards": len(split.shards), "Documents": split.documents}
        | ({"Tokens": split.tokens} if facts else {})
        | {"Size": decimal(sum(file.size for shard in split.shards for file in shard.files))}
        for name, split in manifest.splits.items()
    ]
    source = manifest.source
    lines = [
        tabulate(rows, "keys", intfmt=","),
        "",
        f"Exported {source.name}, version {source.version}, as {manifest.file_format}",
        f"Export:    {export.location}",
    ]
    if facts:
        lines.append(
            f"Tokenizer: {facts.name}, {facts.vocabulary_size:,} ids as {facts.dtype}; "
            f"each document ends with {facts.end_of_text!r} ({facts.end_of_text_id})"
        )
    return "\n".join(lines)
