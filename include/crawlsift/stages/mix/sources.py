"""Finding a mix's releases, and refusing those that cannot go together."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

import numpy as np

from crawlsift.algorithms.pii.rule import KINDS
from crawlsift.documents import DOCUMENTS, LINEAGE
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.mix import OTHER, Mix
from crawlsift.releases.lineage import Lineage
from crawlsift.releases.profile import BYTES_PER_TOKEN
from crawlsift.releases.release import Release, current_releases
from crawlsift.stages.dedup.earlier import index_settings
from crawlsift.stages.draft import blocks_of
from crawlsift.stages.filter import QUALITY_SCORE
from crawlsift.stages.mix.order import Order, SourceBlock, SourceRelease
from crawlsift.stages.mix.shortfalls import require_supply
from crawlsift.stages.mix.strata import Targets, category_of, stratum_of
from crawlsift.stages.validate.standards import Standards
from crawlsift.steps.minhash import MinHash
from crawlsift.steps.pii import Pii
from crawlsift.storage.store import Store

_MOST_NAMED = 20
_NOT_SCORES = {*DOCUMENTS.names, *LINEAGE.names}


def chosen_releases(store: Store, mix: Mix) -> list[Release]:
    """A pattern passes over mixes, whose repeats and validation rows would count as documents."""
    current = {each.name: each for each in current_releases(store.address)}
    if not current:
        raise CrawlsiftError(f"There is no release in {store.address}.")
    if (own := current.get(mix.name or "")) and not own.manifest.mix:
        raise CrawlsiftError(
            f"'{mix.name}' is a release, and no mix: give the mix another name, with --name."
        )
    matched = [each for name, each in current.items() if mix.source_of(name)]
    releases = [each for each in matched if not each.manifest.mix]
    found = {mix.source_of(each.name) for each in releases}
    for entry, weight in mix.sources.items():
        if weight == 0 or entry in found:
            continue
        if entry in current and current[entry].manifest.mix:
            raise CrawlsiftError(f"'{entry}' is a mix. Name the releases that it was made from.")
        fault = f"There is no release '{entry}'"
        if any(fnmatchcase(name, entry) for name in current):
            fault = f"No release is left for '{entry}': each goes to the first source that fits it"
        raise CrawlsiftError(f"{fault}. {store.address} has {_some(list(current))}.")
    return releases


def order_of(mix: Mix, releases: list[Release]) -> Order:
    """Makes every check that needs no document."""
    minhash = _shared_minhash(mix, releases)
    scores = sorted({name for each in releases for name in each.columns()} - _NOT_SCORES)
    if mix.quality and QUALITY_SCORE not in scores:
        raise CrawlsiftError(
            f"The mix has weights by quality, but no source has a {QUALITY_SCORE}. "
            "Make them with filter.quality.model set, or leave quality out."
        )
    _require_languages(mix, releases)
    _require_text(mix, releases)
    standards = [Standards.of(each.manifest.recipe) for each in releases]
    masked = [each.pii.kinds if each.pii else () for each in standards]
    anywhere, everywhere = (
        tuple(kind for kind in KINDS if among(kind in kinds for kinds in masked))
        for among in (any, all)
    )
    longest = max(each.max_characters for each in standards)
    return Order(
        mix=mix,
        releases=[
            SourceRelease(
                name=each.name,
                folder=each.version.folder,
                documents=each.profile.documents,
                rewrites=lineage.source if (lineage := Lineage.of(each.manifest)) else None,
            )
            for each in releases
        ],
        blocks=[block for each in releases for block in _blocks(each)],
        is_deduplicated=bool(mix.dedup) and len(releases) > 1,
        minhash=minhash,
        scores=scores,
        pii=Pii(kinds=anywhere) if anywhere else None,
        standards={
            "filter": {"pii": {"kinds": everywhere} if everywhere else None},
            "validation": {"max_characters": longest * (2 if mix.augment.enabled else 1)},
        },
    )


def _blocks(release: Release) -> Iterator[SourceBlock]:
    for files in blocks_of(release):
        if documents := [file for file in files if file.kind == "data"]:
            index = next((file for file in files if file.kind == "index"), None)
            yield SourceBlock(release=release.name, documents=documents, index=index)


def _shared_minhash(mix: Mix, releases: list[Release]) -> MinHash | None:
    """What the releases' indexes are matched with, if near duplicates can be found."""
    if not mix.dedup:
        if mix.validation:
            raise CrawlsiftError(
                "Without dedup, copies of the validation split's documents could be trained on. "
                "Leave dedup on, or set validation=off too."
            )
        return None
    for release in releases:
        if not index_settings(release):
            raise CrawlsiftError(
                f"Cannot deduplicate '{release.name}': it was made without dedup, so it has no "
                "index. Make it again with dedup, or set dedup=off and validation=off."
            )
    first, *others = releases
    for other in others:
        ours, theirs = index_settings(first), index_settings(other)
        keys = ours | theirs if mix.dedup == "near" else ["format"]
        if differing := [key for key in keys if ours.get(key) != theirs.get(key)]:
            differences = "; ".join(
                f"{key} is {ours.get(key, 'not set')} and {theirs.get(key, 'not set')}"
                for key in differing
            )
            way_out = "" if "format" in differing else ", or set dedup=exact"
            raise CrawlsiftError(
                f"Cannot deduplicate '{first.name}' against '{other.name}', since their indexes "
                f"differ: {differences}. Make them again with the same dedup.minhash{way_out}."
            )
    settings = [each.manifest.recipe["dedup"]["minhash"] for each in releases]
    if mix.dedup == "exact" or not all(settings):
        return None
    return min(map(MinHash.model_validate, settings), key=lambda each: each.threshold)


def _require_languages(mix: Mix, releases: list[Release]) -> None:
    present = list({code: 0 for each in releases for code in each.profile.figures.languages})
    for code, weight in mix.languages.items():
        if weight != 0 and code not in (*present, OTHER):
            raise CrawlsiftError(
                f"No source has a document in '{code}'. Their languages are {_some(present)}."
            )


def _require_text(mix: Mix, releases: list[Release]) -> None:
    """A budget far beyond the sources is refused before a token is counted."""
    if not mix.tokens:
        return
    coarse = mix.model_copy(update={"tlds": {}, "quality": {}})
    strata, most = [], []
    for release in releases:
        figures = release.profile.figures
        for code, size in figures.text_bytes.items():
            names = {"sources": mix.source_of(release.name), "languages": code}
            places = {a: np.array([category_of(getattr(mix, a), n)]) for a, n in names.items()}
            if min(places.values()) >= 0:
                strata += stratum_of(coarse, places, synthetic=False).tolist()
                # No tokenizer makes more than a token of each byte, and two for a document's ends.
                tokens = size if mix.tokenizer else size / BYTES_PER_TOKEN
                most.append(tokens + 2 * figures.languages[code])
    targets = Targets(coarse, np.array(strata, np.int64), mix.tokens)
    require_supply(targets, np.array(most, float))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + " and more" * (len(names) > _MOST_NAMED)
