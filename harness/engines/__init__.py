"""Runs plans in MPC: `party` is one party's side, and `cluster` starts all parties of a sharing."""
