"""The MP-SPDZ engine: finds an installation, compiles and caches programs, and runs one party's machine."""

from harness.engines.mpspdz.bytecode import bytecode_for
from harness.engines.mpspdz.machine import run

__all__ = ["bytecode_for", "run"]
