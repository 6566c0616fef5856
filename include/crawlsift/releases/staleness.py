"""Which mixes and exports were made from something that is no longer what the store would give."""

from collections.abc import Iterable, Sequence

from crawlsift.releases.manifest import TAKEDOWNS
from crawlsift.releases.release import Release


class Staleness:
    def __init__(self, releases: Sequence[Release]) -> None:
        """Every version in one store, as `list_releases` gives them."""
        self._current = {release.name: release for release in releases}
        self._faults: dict[str, str | None] = {}

    def of(self, folders: Iterable[str]) -> str | None:
        """Why what was made from the versions in these folders is stale, if it is."""
        for folder in (folders := list(folders)):
            if folder not in self._faults:
                self._faults[folder] = self._fault(folder)
        return "; ".join(filter(None, map(self._faults.get, folders))) or None

    def _fault(self, folder: str) -> str | None:
        name = folder.split("/")[1]
        if not (current := self._current.get(name)):
            return f"{name} is no longer in the store"
        if current.version.folder != folder:
            return f"{name} is now at version {current.version.number}"
        return f"{name} holds pages that were taken down" if _holds_any(current) else None


def _holds_any(release: Release) -> bool:
    if not release.store.entry(TAKEDOWNS):
        return False
    # These load Numba, which a store without takedowns need not wait for.
    from crawlsift.releases.lookup import holds
    from crawlsift.releases.takedowns import Takedowns

    return holds(release, Takedowns.read(release.store))
