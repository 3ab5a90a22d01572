"""The files that users bring and get. docs/formats.md describes them."""
