"""MiMC-128 (Albrecht et al., ASIACRYPT 2016) with the 73 rounds that the Eevee authors use. Its rule asks for 81."""

from mpc_programs.mimc.constants import ROUND_CONSTANTS
from mpc_programs.mimc.residues import Residues


def encrypt(key: Residues, x: Residues) -> Residues:
    """146 multiplications, one after the other."""
    x += key
    for constant in ROUND_CONSTANTS:
        x = x * x * x + key + constant
    return x + key
