"""Lowers plans to MP-SPDZ programs. Except for `layout`, these modules run only inside MP-SPDZ's compiler."""
