"""A stream's next version: the current one's pieces, with one added or put in the place of some.

Its manifest has the position too, so one conditional write of the pointer commits both. A batch
and a takedown touch different pieces: whichever finds that the other came first builds on that.
"""

from collections.abc import Sequence
from contextlib import suppress

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.lookup import holds
from crawlsift.releases.manifest import REPORT, Input, Piece, Position, Stream
from crawlsift.releases.pointer import SupersededError, Version, add_version
from crawlsift.releases.profile import PROFILE, Figures, added_up
from crawlsift.releases.release import Release, current_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.claims import claim
from crawlsift.stages.draft import Advance
from crawlsift.stages.publish.describe import described, save_version
from crawlsift.stages.run import Run
from crawlsift.storage.files import File, sha256


def splice(
    run: Run, made: Release | None, advance: Advance | None, replaces: Sequence[str] = ()
) -> Release:
    """Without a piece that the run has `made`, only the position moves."""
    store, new = run.store, [_piece_of(made)] if made else []
    while True:
        current = current_release(store, run.name)
        stream = current.manifest.stream if current else None
        pieces = stream.pieces if stream else []
        if advance:
            require_position(current, advance.start)
            stream = Stream(
                **dict(advance),
                position=advance.end,
                pieces=pieces + new,
                columns=_columns(stream, made),
            )
        elif stream and {*replaces} <= {piece.folder for piece in pieces}:
            swaps = {folder: new if folder == replaces[0] else [] for folder in replaces}
            pieces = [each for piece in pieces for each in swaps.get(piece.folder, [piece])]
            stream = stream.model_copy(update={"pieces": pieces})
        elif current and not holds(current, Takedowns.read(store)):
            return current  # The stream has merged those pieces, or a takedown has amended them.
        else:
            raise SupersededError(f"'{run.name}' was merged in the meantime. Start again.")
        latest = made or current
        assert latest
        version = _saved(run, stream, latest)
        with suppress(SupersededError):
            amends = current.version.manifest if current else None
            return Release(store, run.name, add_version(store, run.name, version, amends))


def position_of(release: Release | None) -> Position | None:
    return release.manifest.stream.position if release and release.manifest.stream else None


def require_position(current: Release | None, expected: Position | None) -> None:
    if current and (not current.version.is_stream or position_of(current) != expected):
        raise CrawlsiftError(
            f"Another process has published to '{current.name}', so this one has stopped, with "
            "nothing lost or repeated. Run one stream for each name."
        )


def _columns(stream: Stream | None, made: Release | None) -> list[str]:
    """Pieces with different columns could be neither merged nor read as one table."""
    before, now = stream.columns if stream else [], made.columns() if made else []
    if before and now and before != now:
        raise CrawlsiftError(
            f"The stream's documents have the columns {', '.join(before)}, and this batch's have "
            f"{', '.join(now)}. Restore the step that changed, or start a new stream with --name."
        )
    return before or now


def _piece_of(made: Release) -> Piece:
    return Piece(**dict(made.version), pages=made.profile.pages, documents=made.profile.documents)


def _saved(run: Run, stream: Stream, latest: Release) -> Version:
    """It has the figures of all its pieces, and the recipe and validation of the latest."""
    profiles = [latest.piece(piece).profile for piece in stream.pieces]
    stages = added_up([each.stages for each in profiles])
    figures = Figures.sum((each.figures for each in profiles), [])
    profile = latest.profile.model_copy(
        update={"stages": stages, "figures": figures, "lookup_files": 0}
    )
    inputs = [Input(address=stream.source, pages=profile.pages, cut_off=False)]
    origin = latest.manifest.model_copy(update={"stages": stages, "inputs": inputs})
    contents = {PROFILE: profile.model_dump_json(indent=2).encode(), REPORT: latest.read(REPORT)}
    files = [File(key=key, size=len(data), sha256=sha256(data)) for key, data in contents.items()]
    folder, manifest = described(run.name, origin, profile, files, stream)
    claim(run.store, run.folder, [folder])
    for key, data in contents.items():
        run.store.put(f"{folder}/{key}", data)
    return save_version(run.store, folder, manifest, profile)
