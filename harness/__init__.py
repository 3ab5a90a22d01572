"""File formats, engines, device runners, workflows, benchmarks and the party service."""

__version__ = "0.2.0"
