"""Which writing system a letter belongs to, going by its Unicode block."""

import numpy as np

from crawlsift.algorithms.compiled import Bytes, inline

# ISO 15924 codes. Japanese mixes kana with Han, so the two count as one.
_BLOCKS = {
    "Zzzz": [],
    "Latn": [(0x0000, 0x0300), (0x1E00, 0x1F00)],
    "Grek": [(0x0370, 0x0400), (0x1F00, 0x2000)],
    "Cyrl": [(0x0400, 0x0530)],
    "Armn": [(0x0530, 0x0590)],
    "Hebr": [(0x0590, 0x0600)],
    "Arab": [(0x0600, 0x0700), (0x0750, 0x0780)],
    "Deva": [(0x0900, 0x0980)],
    "Beng": [(0x0980, 0x0A00)],
    "Guru": [(0x0A00, 0x0A80)],
    "Gujr": [(0x0A80, 0x0B00)],
    "Orya": [(0x0B00, 0x0B80)],
    "Taml": [(0x0B80, 0x0C00)],
    "Telu": [(0x0C00, 0x0C80)],
    "Knda": [(0x0C80, 0x0D00)],
    "Mlym": [(0x0D00, 0x0D80)],
    "Sinh": [(0x0D80, 0x0E00)],
    "Thai": [(0x0E00, 0x0E80)],
    "Mymr": [(0x1000, 0x10A0)],
    "Geor": [(0x10A0, 0x1100)],
    "Khmr": [(0x1780, 0x1800)],
    "Hani": [(0x3040, 0x3100), (0x3400, 0xA000)],
    "Hang": [(0xAC00, 0xD7B0)],
}
SCRIPTS = tuple(_BLOCKS)


def _tabulate() -> Bytes:
    table = np.zeros(0x10000, np.uint8)
    for script, blocks in enumerate(_BLOCKS.values()):
        for start, stop in blocks:
            table[start:stop] = script
    return table


_SCRIPT_OF = _tabulate()


@inline
def script_of(point: int) -> int:
    """An index into `SCRIPTS`."""
    return int(np.int64(_SCRIPT_OF[np.uint64(min(point, 0xFFFF))]))
