"""What became of a run's pages, stage by stage."""

from crawlsift.releases.manifest import StageCounts
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.extract import PAGES, Extract
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Manifest, Run
from crawlsift.stages.select import Select
from crawlsift.stages.stage import Stage

_REJECTING: dict[str, list[type[Stage]]] = {
    "extract": [Extract],
    "filter": [Filter, Select],
    "dedup": [Write],
}


def funnel(run: Run) -> list[StageCounts]:
    received = run.manifest(Extract.name).tallies()[PAGES]
    stages = []
    for name, group in _REJECTING.items():
        manifest = Manifest(parts=[part for s in group for part in run.manifest(s.name).parts])
        rejected = manifest.rejected()
        counts = StageCounts(
            stage=name,
            received=received,
            rejected=dict(sorted(rejected.items(), key=lambda item: (-item[1], item[0]))),
            kept=received - rejected.total(),
            tallies=dict(sorted(manifest.tallies().items())),
        )
        stages.append(counts)
        received = counts.kept
    return stages
