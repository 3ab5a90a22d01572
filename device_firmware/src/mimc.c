#include "mimc.h"

#include "ct.h"

#define ROUNDS 73
#define P_LOW 0x1b8001u
#define P_HIGH 0x80000000u

/* 2^128 is -FOLD modulo p. */
#define FOLD (2 * P_LOW)

/* Data of the Eevee artifact (MIT licence, copyright 2023 ErikP0), which gives no derivation. */
static const tc_mimc_element round_constants[ROUNDS] = {
    {{0x28310135, 0xbba34987, 0x12123b00, 0x67cb30ec}},
    {{0x30026f84, 0x99135f63, 0xf625334b, 0x34aaf0b6}},
    {{0x633817ac, 0x60a75a9c, 0xbafbd091, 0x65848431}},
    {{0x4e31f1ef, 0x41ec41f2, 0x6ad2f590, 0x17e3acdb}},
    {{0x217e8b16, 0x8c74452e, 0xb1c73e00, 0x6f1e643a}},
    {{0x946cfc0f, 0x495ee6b9, 0x652038a8, 0x517cd517}},
    {{0x2123cf5b, 0xcf5a1d59, 0x479d15e0, 0x79a2abaf}},
    {{0xb88172fa, 0x2557e692, 0x00c84048, 0x4d71262c}},
    {{0x312fa5fd, 0xc6215c91, 0x4f1ea5df, 0x666c1051}},
    {{0x83ae13aa, 0xfd0ac988, 0x8b3e587a, 0x7bfa4108}},
    {{0xd330b1f2, 0x29b0c674, 0x9bd10aa8, 0x33579f53}},
    {{0x62bc9bdb, 0x19785afe, 0xa29c8c84, 0x1de23123}},
    {{0x34853459, 0x4f224e92, 0x6ed405c5, 0x69025ffc}},
    {{0xae0ffe7f, 0x160f3ce3, 0x33fdc806, 0x1508ee56}},
    {{0x98d331d0, 0x21673b95, 0x42bb0f25, 0x7188ed39}},
    {{0xa5a2f26b, 0x332e8b2e, 0x549819ef, 0x505eb0a9}},
    {{0xf81895e2, 0x2c702b2a, 0x7ea70db2, 0x0c396283}},
    {{0x1c6f87db, 0x6f86f101, 0x05a35c62, 0x49691d18}},
    {{0x78f7fd97, 0x962104a9, 0x158f0010, 0x5387ff0a}},
    {{0xace9fdb2, 0x1c035530, 0xa7670f21, 0x004c1dd3}},
    {{0x6b58eb87, 0x841738bd, 0xfbaa4bb3, 0x61a2902c}},
    {{0x03c69f44, 0x1781e864, 0x82460cf7, 0x23f80dc9}},
    {{0x679c20f2, 0x0550baf7, 0xea4a5240, 0x773acd9d}},
    {{0xa1f2da01, 0xdfc3cd07, 0xb8a00855, 0x0e2177bf}},
    {{0x90a7b26a, 0x9fd18047, 0xac52d765, 0x3391ee8e}},
    {{0xa1b2ee50, 0x4f15d684, 0x96988627, 0x671442da}},
    {{0x3c7377fa, 0xe1c4db8f, 0xe1b904d2, 0x6130536b}},
    {{0x23a44b37, 0x24a7025e, 0xd6f16d35, 0x0a4e8c0e}},
    {{0x841d8876, 0x25500dfd, 0xcffb962e, 0x47cbc6d6}},
    {{0xa7f7e397, 0xc94f2711, 0x7b74f678, 0x2e375b25}},
    {{0x8299c510, 0x7fca47ff, 0x716372d4, 0x2a27d7c3}},
    {{0x41707a49, 0xe3910406, 0x4c70df3e, 0x041a7991}},
    {{0xb413d1fd, 0xe3a8aaaf, 0x6cec9bf3, 0x56b3ec59}},
    {{0x2763cbcf, 0xe49fa699, 0xe4639d71, 0x12fdc050}},
    {{0xf2e182f9, 0x554dc02c, 0xd5084d50, 0x04aff4ec}},
    {{0x336dc8dc, 0x81ac9a1e, 0xbd34b983, 0x1a477aac}},
    {{0x5b28ac03, 0x7fbfe266, 0x76c12a97, 0x5e6b7453}},
    {{0x91680d69, 0xf8e3e06f, 0xd141fc5d, 0x2ba951a2}},
    {{0x5bad8fca, 0x78c26c2a, 0xca9cc0d6, 0x31fa6800}},
    {{0x30867654, 0xb6fb504f, 0x25dc4e03, 0x721c97dc}},
    {{0x090f9d05, 0xab3a0040, 0xfa88d9c5, 0x3fc3a73b}},
    {{0x15d59d5f, 0x0e1b7aa5, 0x11fe157a, 0x1c7db395}},
    {{0x92d9fd5a, 0x696a6cfc, 0xf0c4269c, 0x674e14fd}},
    {{0xdde2b5fb, 0xc094f8d4, 0x2d5c225f, 0x44dbdbb8}},
    {{0x5648645e, 0xe061d66c, 0x4f4d2edc, 0x4452956d}},
    {{0x520e848a, 0xa30e252b, 0x9fa0388c, 0x6d27f2d7}},
    {{0x49b2a753, 0x1814c760, 0xdd2b20ee, 0x5fe9f4ee}},
    {{0xd89f855c, 0xf9d73a1e, 0xecd211a4, 0x6e9d8f65}},
    {{0xd9bff786, 0x766ba012, 0x54e4b130, 0x6f17aa0d}},
    {{0xe5c53c24, 0x2502c4da, 0xfafd92ea, 0x22944625}},
    {{0x9af9536d, 0x493d38ef, 0xc1cbcef2, 0x46c2dc42}},
    {{0x86ae324e, 0x4d07d008, 0x0b66c365, 0x07683287}},
    {{0x5960869b, 0x7a1146dd, 0xe25461d0, 0x66280359}},
    {{0xb60b1546, 0xbada30de, 0x7a599e60, 0x26617599}},
    {{0xcc8f2f3a, 0x317b1ae8, 0x9bc0529c, 0x05d7a296}},
    {{0x5ac023fd, 0x88162c6a, 0xc416174e, 0x4dbeec12}},
    {{0xa64a4009, 0xfc9d3d64, 0xc1554759, 0x5e4eef57}},
    {{0xec8b9ab6, 0x5de6da12, 0xfaa2ac89, 0x3f3ecad7}},
    {{0xc10a681b, 0xaea6dee5, 0x3e4b7b01, 0x4a829771}},
    {{0x7cf5671b, 0xbceb1111, 0x4421c3a6, 0x0545b02a}},
    {{0x4dd1ba3d, 0x893c2e6e, 0xd277c4c8, 0x1b4dc665}},
    {{0x80a9686e, 0xad7b910f, 0x5827fbb6, 0x1cf5204a}},
    {{0xb1fc2e84, 0x11f9c9de, 0x9049e5c3, 0x76a6b3ec}},
    {{0x52e0eb5c, 0x42ba0716, 0x6de13df0, 0x106815d1}},
    {{0x8563f3d2, 0xebcf903a, 0x177fc6ca, 0x7a2c77b1}},
    {{0x659b24bf, 0x6e8c448e, 0xacbf7e81, 0x5824ed2e}},
    {{0x31bef72c, 0x4285eafd, 0x31b934d0, 0x63210b70}},
    {{0x3a24bc44, 0xdd408748, 0xf6b4535e, 0x7bc5ad36}},
    {{0x360bb833, 0xa2687c79, 0x24dc5091, 0x41c51c2f}},
    {{0x0750788f, 0xe5bf8fc0, 0x6c2f0d96, 0x0df27e8d}},
    {{0xce6c5469, 0x91ad930e, 0x751ac486, 0x38a9f537}},
    {{0xc231a015, 0x86f5b031, 0xbdda5de7, 0x0323a62a}},
    {{0xa210065a, 0x889ce8ee, 0xd0e02b4f, 0x0541e7a7}},
};

/* One limb of a sum or a difference. The carry or borrow is 0 or 1, both in and out. */
TC_INLINE uint32_t add_limb(uint32_t a, uint32_t b, uint32_t *carry) {
    const uint64_t sum = (uint64_t)a + b + *carry;
    *carry = (uint32_t)(sum >> 32);
    return (uint32_t)sum;
}

TC_INLINE uint32_t subtract_limb(uint32_t a, uint32_t b, uint32_t *borrow) {
    const uint64_t difference = (uint64_t)a - b - *borrow;
    *borrow = (uint32_t)(difference >> 63);
    return (uint32_t)difference;
}

/* One limb of a * b + c + *high, which cannot overflow. */
TC_INLINE uint32_t multiply_limb(uint32_t a, uint32_t b, uint32_t c, uint32_t *high) {
    const uint64_t product = (uint64_t)a * b + c + *high;
    *high = (uint32_t)(product >> 32);
    return (uint32_t)product;
}

TC_INLINE uint32_t add(uint32_t *sum, const uint32_t *a, const uint32_t *b) {
    uint32_t carry = 0;
    sum[0] = add_limb(a[0], b[0], &carry);
    sum[1] = add_limb(a[1], b[1], &carry);
    sum[2] = add_limb(a[2], b[2], &carry);
    sum[3] = add_limb(a[3], b[3], &carry);
    return carry;
}

TC_INLINE uint32_t subtract(uint32_t *difference, const uint32_t *a, const uint32_t *b) {
    uint32_t borrow = 0;
    difference[0] = subtract_limb(a[0], b[0], &borrow);
    difference[1] = subtract_limb(a[1], b[1], &borrow);
    difference[2] = subtract_limb(a[2], b[2], &borrow);
    difference[3] = subtract_limb(a[3], b[3], &borrow);
    return borrow;
}

/* sum[0..4] = sum[0..3] + a * b[0..3] */
TC_INLINE void multiply_row(uint32_t *sum, uint32_t a, const uint32_t *b) {
    uint32_t high = 0;
    sum[0] = multiply_limb(a, b[0], sum[0], &high);
    sum[1] = multiply_limb(a, b[1], sum[1], &high);
    sum[2] = multiply_limb(a, b[2], sum[2], &high);
    sum[3] = multiply_limb(a, b[3], sum[3], &high);
    sum[4] = high;
}

TC_INLINE void add_p_if(uint32_t *x, uint32_t bit) {
    const uint32_t mask = tc_ct_mask(bit);
    const uint32_t p[4] = {P_LOW & mask, 0, 0, P_HIGH & mask};
    add(x, x, p);
}

/* Reduces x + 2^128 carry, which is below 2p. Returns 1 if it was below p. */
static uint32_t reduce(uint32_t *x, uint32_t carry) {
    static const uint32_t p[4] = {P_LOW, 0, 0, P_HIGH};
    const uint32_t below = subtract(x, x, p) ^ carry;
    add_p_if(x, below);
    return below;
}

uint32_t tc_mimc_load(tc_mimc_element *x, const uint8_t *bytes) {
    for (unsigned i = 0; i < 4; i++)
        x->limb[i] = tc_load_le32(bytes + 4 * i);
    return reduce(x->limb, 0);
}

void tc_mimc_store(uint8_t *bytes, const tc_mimc_element *x) {
    for (unsigned i = 0; i < 4; i++)
        tc_store_le32(bytes + 4 * i, x->limb[i]);
}

void tc_mimc_add(tc_mimc_element *sum, const tc_mimc_element *a, const tc_mimc_element *b) {
    reduce(sum->limb, add(sum->limb, a->limb, b->limb));
}

void tc_mimc_subtract(tc_mimc_element *difference, const tc_mimc_element *a,
                      const tc_mimc_element *b) {
    add_p_if(difference->limb, subtract(difference->limb, a->limb, b->limb));
}

/* With a b = low + 2^128 high and FOLD high = u + 2^128 v, the product is low - u + FOLD v. */
void tc_mimc_multiply(tc_mimc_element *product, const tc_mimc_element *a,
                      const tc_mimc_element *b) {
    uint32_t wide[8], folded[5];
    wide[0] = wide[1] = wide[2] = wide[3] = folded[0] = folded[1] = folded[2] = folded[3] = 0;
    multiply_row(wide, a->limb[0], b->limb);
    multiply_row(wide + 1, a->limb[1], b->limb);
    multiply_row(wide + 2, a->limb[2], b->limb);
    multiply_row(wide + 3, a->limb[3], b->limb);
    multiply_row(folded, FOLD, wide + 4);

    /* A borrow lends another 2^128, so it counts like v. */
    const uint64_t rest = (uint64_t)FOLD * (folded[4] + subtract(product->limb, wide, folded));
    const uint32_t small[4] = {(uint32_t)rest, (uint32_t)(rest >> 32), 0, 0};
    reduce(product->limb, 0);
    reduce(product->limb, add(product->limb, product->limb, small));
}

void tc_mimc_encrypt(tc_mimc_element *x, const tc_mimc_element *key) {
    tc_mimc_element square;
    tc_mimc_add(x, x, key);
    for (unsigned round = 0; round < ROUNDS; round++) {
        tc_mimc_multiply(&square, x, x);
        tc_mimc_multiply(x, x, &square);
        tc_mimc_add(x, x, key);
        tc_mimc_add(x, x, &round_constants[round]);
    }
    tc_mimc_add(x, x, key);
    tc_wipe(&square, sizeof square);
}
