"""Circuits and MP-SPDZ programs. Running them, and all that parties send or store, is left to `harness`."""
