"""Commit: the card, then the manifest, then the pointer that makes the release current."""

from crawlsift.releases.card import dataset_card
from crawlsift.releases.pointer import add_version
from crawlsift.releases.release import Release
from crawlsift.stages.publish.describe import describe
from crawlsift.stages.run import Run
from crawlsift.storage.files import File


def commit(run: Run) -> Release:
    folder, manifest = describe(run)
    card = File.write(run.store, f"{folder}/README.md", dataset_card(manifest).encode())
    files = [card.model_copy(update={"key": "README.md"}), *manifest.files]
    text = manifest.model_copy(update={"files": files}).model_dump_json(indent=2)
    written = File.write(run.store, f"{folder}/manifest.json", text.encode())
    return Release(run.store, manifest.name, add_version(run.store, manifest.name, written))
