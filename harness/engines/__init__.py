"""Runs plans in MPC: `party` is one party's side, and `cluster` starts all parties of a sharing."""

DEFAULT_TIMEOUT = 120.0  # seconds without the end of a round
