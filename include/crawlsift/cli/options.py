"""The arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

from crawlsift.runners.engines import ENGINES

_STORE_HELP = "A folder or an s3:// prefix."
StoreArgument = Annotated[str, Argument(metavar="STORE", help=_STORE_HELP)]
Name = Annotated[str | None, Option(help="The release. By default main, or the only one.")]
VersionNumber = Annotated[int | None, Option(help="The version. By default the current one.")]
StoreOption = Annotated[str, Option(help=_STORE_HELP)]
RecipeName = Annotated[str, Option(help="A YAML file, or default, fineweb, extract or dedup.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting: filter.language.keep=en,zh"),
]
Engine = Annotated[
    str, Option(metavar="|".join(ENGINES), help="This machine's cores, or your cluster's.")
]
Workers = Annotated[int | None, Option(help="Tasks at once. By default one per core.")]
MaxFiles = Annotated[int | None, Option(help="Read a repeatable sample of this many files.")]
