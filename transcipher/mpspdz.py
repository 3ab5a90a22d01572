"""Decryption inside your own MP-SPDZ program. Only its compiler can import this; see docs/how-to/own-programs.md."""

from mpc_programs.mpspdz.decryption import Decrypted, decrypt

__all__ = ["Decrypted", "decrypt"]
