"""Circuits that go on from decryption: statistics by group, and their encryption for an owner."""
