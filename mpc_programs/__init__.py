"""Circuits and MP-SPDZ programs. Nothing here touches files, sockets or processes."""
