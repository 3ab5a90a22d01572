"""Message authentication codes, one per file. Each is a `modes.Mac`; `blocks` and `doubling` hold what they share."""
