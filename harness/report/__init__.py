"""Turns the results of benchmarks into a Markdown report with figures.

A report says what the results show and how to read its tables. Reasons belong in docs/reference/benchmarks.md.
"""

from pathlib import Path

from harness.report import (
    advice,
    circuits,
    comparisons,
    deployed,
    device,
    macs,
    measurements,
    network,
    paper,
    protocols,
    setting,
    verdicts,
)
from harness.report.data import load
from harness.report.document import Document


def write_report(directory: Path) -> Path:
    """A section appears if the results hold what it needs."""
    results, document = load(directory), Document(directory)
    for section in (
        setting.opening,
        advice.section,
        verdicts.section,
        paper.section,
        protocols.section,
        circuits.section,
        deployed.section,
        network.section,
        device.section,
        macs.section,
        comparisons.section,
        measurements.section,
        setting.section,
    ):
        section(results, document)
    return document.save()
