"""A lease is a file that names its holder until some time. So a holder that dies loses it."""

import os
import socket
import time
from contextlib import suppress

from crawlsift.storage.store import Store


class Lease:
    def __init__(self, store: Store, key: str, seconds: float) -> None:
        self._store, self._key, self._seconds = store, key, seconds
        self._holder = f"{socket.gethostname()} {os.getpid()} {os.urandom(4).hex()} ".encode()
        self._last = b""

    def take(self, *, from_the_dead: bool = False) -> bool:
        """Take or extend it, unless another holds it.

        `from_the_dead` does not wait for a process of this host that is gone. Containers that
        share a host name cannot see each other's, so it is not for a lease that guards data.
        """

        def taken(current: bytes | None) -> bytes:
            current = current or b""
            is_held = _seconds_left(current) and not (from_the_dead and _has_died(current))
            if is_held and not current.startswith(self._holder):
                return current
            return b"%b%d" % (self._holder, time.time() + self._seconds)

        self._last = self._store.update(self._key, taken)
        return self._last.startswith(self._holder)

    def seconds_left(self) -> float:
        """Of what was taken last. It asks nothing of the store."""
        return _seconds_left(self._last)

    def give_up(self) -> None:
        if (self._store.get(self._key) or b"").startswith(self._holder):
            self._store.delete(self._key)


def is_leased(store: Store, key: str) -> bool:
    return bool(_seconds_left(store.get(key) or b""))


def _seconds_left(lease: bytes) -> float:
    expiry = lease.rpartition(b" ")[2]
    return max(int(expiry) - time.time(), 0) if expiry.isdigit() else 0


def _has_died(lease: bytes) -> bool:
    try:
        host, process, *_ = lease.decode().split()
        if host == socket.gethostname():
            with suppress(PermissionError):  # Another user's.
                os.kill(int(process), 0)
    except (ValueError, ProcessLookupError):
        return True
    return False
