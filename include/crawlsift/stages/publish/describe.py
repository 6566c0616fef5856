"""The release that a validated draft amounts to."""

from datetime import UTC, datetime

from crawlsift.releases.card import dataset_card
from crawlsift.releases.manifest import MANIFEST, Origin, ReleaseManifest, Stream
from crawlsift.releases.pointer import Version, folder_of
from crawlsift.releases.profile import PROFILE, Profile
from crawlsift.stages.draft import Draft
from crawlsift.stages.run import Output, Run
from crawlsift.stages.validate.checkpoint import Checkpoint
from crawlsift.stages.validate.locate import Locate
from crawlsift.storage.files import File, short_digest
from crawlsift.storage.store import Store


def released_files(run: Run) -> list[list[Output]]:
    """The files that a release is made of, by block. The others are dealt out among the blocks."""
    blocks, checked = Draft.of(run).blocks, run.manifest(Checkpoint.name)
    others = [
        *checked.files("report"),
        *checked.files("profile"),
        *run.manifest(Locate.name).files("lookup"),
    ]
    return [files + others[number :: len(blocks)] for number, files in enumerate(blocks)]


def describe(run: Run) -> tuple[str, ReleaseManifest, Profile]:
    """The release's folder, which is named after its content, and its manifest less the card."""
    (saved,) = run.manifest(Checkpoint.name).files("profile")
    profile = Profile.in_file(run.store, saved)
    files = [
        File(key=file.name, size=file.size, sha256=file.sha256, rows=file.rows)
        for group in released_files(run)
        for file in group
    ]
    return *described(run.name, Draft.of(run), profile, files), profile


def described(
    name: str, origin: Origin, profile: Profile, files: list[File], stream: Stream | None = None
) -> tuple[str, ReleaseManifest]:
    manifest = ReleaseManifest(
        **origin.origin(),
        name=name,
        stream=stream,
        pages=profile.pages,
        documents=profile.documents,
        rejected=profile.pages - profile.documents,
        validation=profile.validation,
        files=sorted(files, key=lambda file: file.key),
    )
    digest = short_digest(manifest.model_dump_json().encode())[:12]
    return f"{folder_of(name)}/{digest}", manifest


def save_version(store: Store, folder: str, manifest: ReleaseManifest, profile: Profile) -> Version:
    """Add the card, and then the manifest, to a folder that has its other files."""
    card = File.write(store, f"{folder}/README.md", dataset_card(manifest, profile).encode())
    files = [card.model_copy(update={"key": "README.md"}), *manifest.files]
    text = manifest.model_copy(update={"files": files}).model_dump_json(indent=2)
    (profile_file,) = (file for file in files if file.key == PROFILE)
    return Version(
        number=0,
        published=datetime.now(UTC).replace(microsecond=0),
        manifest=File.write(store, f"{folder}/{MANIFEST}", text.encode()),
        profile=profile_file.model_copy(update={"key": f"{folder}/{PROFILE}"}),
        is_stream=bool(manifest.stream),
    )
