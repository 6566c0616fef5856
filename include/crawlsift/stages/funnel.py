"""What became of a run's pages, stage by stage."""

from crawlsift.releases.manifest import StageCounts
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.extract import PAGES, Extract
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Run


def funnel(run: Run) -> list[StageCounts]:
    received = run.manifest(Extract.name).tallies()[PAGES]
    stages = []
    for name, stage in (("extract", Extract), ("filter", Filter), ("dedup", Write)):
        manifest = run.manifest(stage.name)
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
