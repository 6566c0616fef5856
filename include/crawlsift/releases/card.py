"""A release's `README.md`: a dataset card, whose front matter `datasets` loads it by."""

import json
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from crawlsift.releases.lineage import Lineage, synthetic_share
from crawlsift.releases.manifest import Mixture, ReleaseManifest
from crawlsift.releases.profile import Profile
from crawlsift.releases.release import TRAIN

_CARD = """\
---
pretty_name: {name}
task_categories: [text-generation]
{tags}configs:
{configs}
---

# {manifest.name}

{origin} The other
{manifest.rejected:,} are in `ledger/`, each with its reason. `manifest.json` has the inputs, the
recipe and every file's checksum, and `validation/index.html` has the checks that the data passed.
{notes}
The texts remain their publishers' copyright. Data from Common Crawl comes under its terms of use.

## Loading

From this folder:

```python
import datasets, duckdb

{loading}
datasets.load_dataset(".", "ledger", split="train")
duckdb.sql("select language, count(*) from read_parquet({everything!r}) group by all")
```
{shares}
## Languages

{languages}

## Rejected pages

{reasons}
"""


def dataset_card(manifest: ReleaseManifest, profile: Profile) -> str:
    languages, everything = profile.figures.languages, manifest.patterns("data/*")
    folders = manifest.languages() if manifest.mix else languages
    patterns = {folder: manifest.patterns(f"data/{folder}") for folder in folders}
    lineage, share = Lineage.of(manifest), synthetic_share(manifest)
    if mix := manifest.mix:
        splits = {"default": patterns}
        origin = (
            f"{manifest.documents:,} rows, drawn by crawlsift from "
            f"{manifest.pages - mix.repeats:,} documents and {mix.repeats:,} repeats of them."
        )
        loading = f'datasets.load_dataset(".")  # {" and ".join(folders)}'
    else:
        splits = {name: {TRAIN: own} for name, own in ({"default": everything} | patterns).items()}
        read = f"{manifest.pages:,} {'pieces of pages' if lineage else 'pages'}"
        origin = f"{manifest.documents:,} documents, kept by crawlsift from {read}."
        loading = (
            'datasets.load_dataset(".", split="train")  # every language\n'
            f'datasets.load_dataset(".", "{next(iter(folders), "default")}", split="train")'
        )
    splits["ledger"] = {TRAIN: manifest.patterns("ledger")}
    # JSON is YAML, and its quotes keep Norwegian's `no` from being read as false.
    configs = [
        json.dumps(
            {"config_name": name, "data_files": [{"split": k, "path": v} for k, v in own.items()]}
        )
        for name, own in splits.items()
    ]
    reasons = [
        (counts.stage, f"`{reason}`", f"{pages:,}")
        for counts in manifest.stages
        for reason, pages in counts.rejected.items()
    ]
    return _CARD.format(
        manifest=manifest,
        name=json.dumps(manifest.name),
        configs="\n".join(f"- {config}" for config in configs),
        tags="tags: [synthetic]\n" * bool(lineage or share),
        origin=origin,
        notes="".join(f"\n{note}\n" for note in _notes(manifest, lineage, share)),
        everything=everything,
        loading=loading,
        shares=_shares(mix) if mix else "",
        languages=_table(("Language", "Documents"), ((k, f"{n:,}") for k, n in languages.items())),
        reasons=_table(("Stage", "Reason", "Pages"), reasons),
    )


def _notes(
    manifest: ReleaseManifest, lineage: Lineage | None, share: float | None
) -> Iterator[str]:
    if manifest.stream:
        yield "The files are in the folders beside this one that `stream.pieces` names there."
    if lineage:
        yield (
            f"**Every text is synthetic:** written by the model `{lineage.model}`, from a piece of "
            f"one of {lineage.documents:,} documents of `{lineage.source}`, with this prompt:"
        )
        yield indent(lineage.template, "    ")
    elif share:
        yield f"**{share:.1%} of the training tokens are synthetic,** in the rows marked so."
    if lineage or share:
        yield (
            "In a synthetic row, `source_id`, `url` and `date` are those of the page that was "
            "rewritten. The model may have got facts wrong, and its licence may bind what it wrote."
        )


def _shares(mix: Mixture) -> str:
    sources = [(f"`{name}`", f"{tokens:,}") for name, tokens in mix.sources.items()]
    shares = [(f"`{s.axis}.{s.name}`", f"{s.target:.2%}", f"{s.result:.2%}") for s in mix.shares]
    tables = [_table(("Release", "Training tokens"), sources)]
    tables += [_table(("Share", "Target", "Result"), shares)] * bool(shares)
    return "\n## As drawn\n\n" + "\n\n".join(tables) + "\n"


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))
