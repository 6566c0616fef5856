"""The command that writes a release as a trainer's files."""

from typing import Annotated

from typer import Option, Typer

import crawlsift
from crawlsift.cli.options import Engine, Name, StoreArgument, VersionNumber, Workers

commands = Typer()


@commands.command()
def export(
    store: StoreArgument,
    file_format: Annotated[
        str,
        Option(
            "--format",
            metavar="FORMAT",
            help="parquet, arrow, jsonl, webdataset, tfrecord, megatron or tokens.",
        ),
    ],
    to: Annotated[str, Option(metavar="DEST", help="A new or empty folder or s3:// prefix.")],
    tokenizer: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="A name on the Hugging Face Hub, or a tokenizer.json or its folder. megatron and "
            "tokens need one; the other formats gain input_ids.",
        ),
    ] = None,
    end_of_text: Annotated[
        str | None,
        Option(metavar="TOKEN", help="Ends each document. By default, the tokenizer's eos_token."),
    ] = None,
    name: Name = None,
    version: VersionNumber = None,
    shard_size: Annotated[
        str | None,
        Option(metavar="SIZE", help="Text in a shard, such as 100MB. By default 16 to 256MB."),
    ] = None,
    compression: Annotated[str | None, Option(help="For jsonl: gzip or zstd.")] = None,
    overwrite: Annotated[
        bool,
        Option("--overwrite", help="Replace an export of another release, format or tokenizer."),
    ] = False,
    engine: Engine = "local",
    workers: Workers = None,
) -> None:
    """Write a release as shards for training."""
    from crawlsift.summaries.export import exported

    finished = crawlsift.export(
        store,
        to,
        format=file_format,
        tokenizer=tokenizer,
        end_of_text=end_of_text,
        name=name,
        version=version,
        shard_size=shard_size,
        compression=compression,
        overwrite=overwrite,
        engine=engine,
        workers=workers,
        progress=True,
    )
    print(exported(finished))
