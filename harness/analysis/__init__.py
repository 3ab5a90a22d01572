"""Statistics on decrypted shares, sealed to an owner. docs/analysis.md describes them."""
