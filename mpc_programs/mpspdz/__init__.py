"""Lowers plans to MP-SPDZ programs. All but `interface` and `layout` run only inside MP-SPDZ's compiler."""
