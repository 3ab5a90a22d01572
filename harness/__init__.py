"""Command line, file formats, engines, device runners, benchmarks and the party service."""

__version__ = "0.1.0"
