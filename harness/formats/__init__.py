"""The files that users bring and get. docs/reference/formats.md describes them."""
