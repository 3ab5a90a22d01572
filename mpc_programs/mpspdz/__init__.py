"""Lowers our programs to MP-SPDZ's. All but `interface`, `layout`, `request` and `watch` need its compiler."""
