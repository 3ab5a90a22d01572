"""Turns the results of benchmarks into one Markdown report with figures. Every verdict comes from the CSVs."""

from pathlib import Path

from harness.report import (
    advice,
    claims,
    comparisons,
    deployed,
    device,
    macs,
    network,
    overview,
    paper,
    plugins,
    protocols,
    targets,
)
from harness.report.data import load
from harness.report.document import Document


def write_report(directory: Path) -> Path:
    """A section appears if the results hold what it needs."""
    results, document = load(directory), Document(directory)
    for section in (
        overview.setting,
        plugins.section,
        claims.section,
        paper.section,
        protocols.section,
        protocols.crossover,
        deployed.section,
        network.section,
        device.section,
        macs.section,
        targets.section,
        comparisons.section,
        overview.measurements,
        advice.section,
    ):
        section(results, document)
    return document.save()
