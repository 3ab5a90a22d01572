"""Message authentication codes, one per file. Each is a `modes.Mac`.

`blocks`, `doubling`, `sonikku` and `subkeys` hold what they share.
"""
