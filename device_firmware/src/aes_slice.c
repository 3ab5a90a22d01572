#include "aes_slice.h"

#define LANE0 0x55555555u

/* Exchanges the bits of *b under `mask` with the bits of *a that stand `distance` higher. */
TC_INLINE void exchange(uint32_t *a, uint32_t *b, uint32_t mask, unsigned distance) {
    uint32_t difference = (*b ^ *a >> distance) & mask;
    *b ^= difference;
    *a ^= difference << distance;
}

/* Transposes four 8x8 bit matrices, one per byte position. It is its own inverse. */
static void transpose(uint32_t q[8]) {
    uint32_t a = q[0], b = q[1], c = q[2], d = q[3], e = q[4], f = q[5], g = q[6], h = q[7];
    exchange(&a, &b, 0x55555555, 1);
    exchange(&c, &d, 0x55555555, 1);
    exchange(&e, &f, 0x55555555, 1);
    exchange(&g, &h, 0x55555555, 1);
    exchange(&a, &c, 0x33333333, 2);
    exchange(&b, &d, 0x33333333, 2);
    exchange(&e, &g, 0x33333333, 2);
    exchange(&f, &h, 0x33333333, 2);
    exchange(&a, &e, 0x0f0f0f0f, 4);
    exchange(&b, &f, 0x0f0f0f0f, 4);
    exchange(&c, &g, 0x0f0f0f0f, 4);
    exchange(&d, &h, 0x0f0f0f0f, 4);
    q[0] = a, q[1] = b, q[2] = c, q[3] = d, q[4] = e, q[5] = f, q[6] = g, q[7] = h;
}

void tc_slice_pack(uint32_t q[8], const uint8_t lane0[16], const uint8_t lane1[16]) {
    TC_SLICE_UNROLL
    for (unsigned c = 0; c < 4; c++) {
        q[2 * c] = tc_load_le32(lane0 + 4 * c);
        q[2 * c + 1] = tc_load_le32(lane1 + 4 * c);
    }
    transpose(q);
}

void tc_slice_unpack(uint8_t lane0[16], uint8_t lane1[16], uint32_t q[8]) {
    transpose(q);
    TC_SLICE_UNROLL
    for (unsigned c = 0; c < 4; c++) {
        tc_store_le32(lane1 + 4 * c, q[2 * c + 1]);
        tc_store_le32(lane0 + 4 * c, q[2 * c]);
    }
}

/* A row turns by exchanging columns two apart and, for an odd turn, then neighbours. */
void tc_slice_shift_rows(uint32_t q[8], unsigned steps) {
    if (steps & 1) {
        uint32_t distant = steps & 2 ? 0x030f0c00 : 0x0c0f0300;
        TC_SLICE_UNROLL
        for (unsigned i = 0; i < 8; i++) {
            exchange(&q[i], &q[i], distant, 4);
            exchange(&q[i], &q[i], 0x33003300, 2);
        }
    } else if (steps & 2) {
        TC_SLICE_UNROLL
        for (unsigned i = 0; i < 8; i++)
            exchange(&q[i], &q[i], 0x0f000f00, 4);
    }
}

void tc_slice_make_key(tc_aes_round_key *key, unsigned k, uint32_t q[8]) {
    tc_slice_shift_rows(q, -k);
    if (k)
        tc_slice_add_63(q);
    for (unsigned i = 0; i < 4; i++)
        key->words[i] = (q[2 * i] & LANE0) | (q[2 * i + 1] & LANE0) << 1;
}

TC_INLINE uint32_t key_plane(const tc_aes_round_key *key, unsigned i) {
    uint32_t lane = key->words[i / 2] >> (i & 1) & LANE0;
    return lane | lane << 1;
}

void tc_slice_add_key(uint32_t q[8], const tc_aes_round_key *key) {
    TC_SLICE_UNROLL
    for (unsigned i = 0; i < 8; i++)
        q[i] ^= key_plane(key, i);
}

void tc_slice_add_63(uint32_t q[8]) {
    q[0] = ~q[0], q[1] = ~q[1], q[5] = ~q[5], q[6] = ~q[6];
}

#ifndef TC_SLICE_ASSEMBLY
/* The 115-gate circuit of Boyar and Peralta (SEA 2010, ePrint 2009/191) under its published wire
 * names, with x0 and s0 the top bits. Its four complements are the constant that we leave out. */
void tc_slice_sub_bytes(uint32_t q[8]) {
    uint32_t x0 = q[7], x1 = q[6], x2 = q[5], x3 = q[4], x4 = q[3], x5 = q[2], x6 = q[1], x7 = q[0];

    /* The linear layer at the input. */
    uint32_t y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5;
    uint32_t t0 = x1 ^ x2, y1 = t0 ^ x7, y4 = y1 ^ x3, y12 = y13 ^ y14;
    uint32_t y2 = y1 ^ x0, y5 = y1 ^ x6, y3 = y5 ^ y8, t1 = x4 ^ y12;
    uint32_t y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7, y10 = y15 ^ t0;
    uint32_t y11 = y20 ^ y9, y7 = x7 ^ y11, y17 = y10 ^ y11, y19 = y10 ^ y8;
    uint32_t y16 = t0 ^ y11, y21 = y13 ^ y16, y18 = x0 ^ y16;

    /* The norm in GF(16). */
    uint32_t t2 = y12 & y15, t3 = y3 & y6, t4 = t3 ^ t2, t5 = y4 & x7;
    uint32_t t6 = t5 ^ t2, t7 = y13 & y16, t8 = y5 & y1, t9 = t8 ^ t7;
    uint32_t t10 = y2 & y7, t11 = t10 ^ t7, t12 = y9 & y11, t13 = y14 & y17;
    uint32_t t14 = t13 ^ t12, t15 = y8 & y10, t16 = t15 ^ t12, t17 = t4 ^ t14;
    uint32_t t18 = t6 ^ t16, t19 = t9 ^ t14, t20 = t11 ^ t16, t21 = t17 ^ y20;
    uint32_t t22 = t18 ^ y19, t23 = t19 ^ y21, t24 = t20 ^ y18;

    /* Its inverse. */
    uint32_t t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t28 = t25 & t27;
    uint32_t t29 = t28 ^ t22, t30 = t23 ^ t24, t31 = t22 ^ t26, t32 = t31 & t30;
    uint32_t t33 = t32 ^ t24, t34 = t23 ^ t33, t35 = t27 ^ t33, t36 = t24 & t35;
    uint32_t t37 = t36 ^ t34, t38 = t27 ^ t36, t39 = t29 & t38, t40 = t25 ^ t39;

    /* The products with both halves of the input. */
    uint32_t t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37;
    uint32_t t45 = t42 ^ t41, z0 = t44 & y15, z1 = t37 & y6, z2 = t33 & x7;
    uint32_t z3 = t43 & y16, z4 = t40 & y1, z5 = t29 & y7, z6 = t42 & y11;
    uint32_t z7 = t45 & y17, z8 = t41 & y10, z9 = t44 & y12, z10 = t37 & y3;
    uint32_t z11 = t33 & y4, z12 = t43 & y13, z13 = t40 & y5, z14 = t29 & y2;
    uint32_t z15 = t42 & y9, z16 = t45 & y14, z17 = t41 & y8;

    /* The linear layer at the output. */
    uint32_t t46 = z15 ^ z16, t47 = z10 ^ z11, t48 = z5 ^ z13, t49 = z9 ^ z10;
    uint32_t t50 = z2 ^ z12, t51 = z2 ^ z5, t52 = z7 ^ z8, t53 = z0 ^ z3;
    uint32_t t54 = z6 ^ z7, t55 = z16 ^ z17, t56 = z12 ^ t48, t57 = t50 ^ t53;
    uint32_t t58 = z4 ^ t46, t59 = z3 ^ t54, t60 = t46 ^ t57, t61 = z14 ^ t57;
    uint32_t t62 = t52 ^ t58, t63 = t49 ^ t58, t64 = z4 ^ t59, t65 = t61 ^ t62;
    uint32_t t66 = z1 ^ t63, s0 = t59 ^ t63, s6 = t56 ^ t62, s7 = t48 ^ t60;
    uint32_t t67 = t64 ^ t65, s3 = t53 ^ t66, s4 = t51 ^ t66, s5 = t47 ^ t65;
    uint32_t s1 = t64 ^ s3, s2 = t55 ^ t67;

    q[7] = s0, q[6] = s1, q[5] = s2, q[4] = s3, q[3] = s4, q[2] = s5, q[1] = s6, q[0] = s7;
}
#endif

/* Undoes the linear map that follows the field inversion in the S-box. */
static void inverse_linear_map(uint32_t q[8]) {
    uint32_t a = q[0], b = q[1], c = q[2], d = q[3], e = q[4], f = q[5], g = q[6], h = q[7];
    q[0] = c ^ f ^ h, q[1] = d ^ g ^ a, q[2] = e ^ h ^ b, q[3] = f ^ a ^ c;
    q[4] = g ^ b ^ d, q[5] = h ^ c ^ e, q[6] = a ^ d ^ f, q[7] = b ^ e ^ g;
}

/* With S = L inv, and inv an involution, the inverse of S is L^-1 S L^-1. */
void tc_slice_inverse_sub_bytes(uint32_t q[8]) {
    inverse_linear_map(q);
    tc_slice_sub_bytes(q);
    inverse_linear_map(q);
}

/* q = MixColumns(q) ^ key. If N fetches the next byte of the same column and s = a ^ Na, then
 * MixColumns(a) = 2s ^ Na ^ NNs. Doubling moves each plane up and folds the top one into 0x1b. */
TC_INLINE void mix_in_frame(uint32_t q[8], unsigned frame, const tc_aes_round_key *key) {
    uint32_t top = q[7] ^ tc_slice_move(q[7], 1, frame), below = 0;
    TC_SLICE_UNROLL
    for (unsigned i = 0; i < 8; i++) {
        uint32_t next = tc_slice_move(q[i], 1, frame), sum = q[i] ^ next;
        uint32_t doubled = 0x1b >> i & 1 ? below ^ top : below;
        q[i] = doubled ^ next ^ tc_slice_move(sum, 2, 2 * frame) ^ key_plane(key, i);
        below = sum;
    }
}

static void mix_columns(uint32_t q[8], unsigned k, const tc_aes_round_key *key) {
#ifndef TC_PROFILE_SMALL
    switch (k & 3) {
    case 0:
        mix_in_frame(q, 0, key);
        break;
    case 1:
        mix_in_frame(q, 1, key);
        break;
    case 2:
        mix_in_frame(q, 2, key);
        break;
    default:
        mix_in_frame(q, 3, key);
    }
#else
    mix_in_frame(q, k, key);
#endif
}

#ifndef TC_SLICE_ROUNDS_ASSEMBLY
void tc_slice_rounds(uint32_t q[8], const tc_aes_round_key *keys, unsigned first, unsigned last) {
    for (unsigned k = first; k <= last; k++) {
        tc_slice_sub_bytes(q);
        mix_columns(q, k, &keys[k]);
    }
}
#endif

/* The inverse of MixColumns is a ^= 4(a ^ NNa), and then MixColumns. */
void tc_slice_inverse_round(uint32_t q[8], unsigned k, const tc_aes_round_key *key) {
    static const tc_aes_round_key no_key = {{0}};
    uint32_t s[8];
    TC_SLICE_UNROLL
    for (unsigned i = 0; i < 8; i++) {
        q[i] ^= key_plane(key, i);
        s[i] = q[i] ^ tc_slice_move(q[i], 2, 2 * k);
    }
    q[0] ^= s[6], q[1] ^= s[6] ^ s[7], q[2] ^= s[0] ^ s[7], q[3] ^= s[1] ^ s[6];
    q[4] ^= s[2] ^ s[6] ^ s[7], q[5] ^= s[3] ^ s[7], q[6] ^= s[4], q[7] ^= s[5];
    mix_columns(q, k, &no_key);
    tc_slice_inverse_sub_bytes(q);
}
