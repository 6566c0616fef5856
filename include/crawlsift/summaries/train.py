"""A trained classifier."""

import shlex

from tabulate import tabulate

from crawlsift.classifiers.report import Classifier


def trained(classifier: Classifier) -> str:
    report = classifier.report
    rows = [
        (name, own.training_passages, own.held_out_passages, own.precision, own.recall)
        for name, own in (*report.languages.items(), ("overall", report.overall))
    ]
    heading = ("Language", "Passages trained on", "Held out", "Precision", "Recall")
    left_out = f"Too little text on one side, so not scored: {', '.join(report.left_out)}"
    lines = [
        tabulate(rows, heading, intfmt=",", floatfmt=".3f", disable_numparse=[0]),
        "",
        *([left_out] if report.left_out else []),
        f"Model:  {classifier.address}",
        f"Report: {classifier.report_address}",
        f"To use: --set {shlex.quote(f'filter.quality.model={classifier.address}')}",
    ]
    return "\n".join(lines)
