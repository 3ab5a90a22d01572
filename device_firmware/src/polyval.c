#include "polyval.h"

#include "aes_ni.h"
#include "ct.h"

/* Integer multiplication is used only where its time is known not to depend on the operands. That
 * rules out the Cortex-M3, whose UMULL ends early, and the M0, which calls a library routine. */
#if !defined(TC_NO_MULTIPLIER) && (defined(__x86_64__) || defined(__aarch64__) ||                  \
                                   defined(__ARM_ARCH_7EM__) || defined(__ARM_ARCH_8M_MAIN__))

/* A carry-less product from integer ones. Each operand is cut into four combs of every fourth bit.
 * At most eight ones meet in a column of a product of combs, so carries stay in the gaps, even on
 * top of one more bit. Two products may share a sum if their fullest columns differ. */
static TC_NOINLINE uint64_t multiply_32(uint32_t a, uint32_t b) {
    const uint32_t comb = 0x11111111;
    const uint64_t m0 = 0x1111111111111111, m1 = m0 << 1, m2 = m0 << 2, m3 = m0 << 3;
    uint64_t a0 = a & comb, a1 = a & comb << 1, a2 = a & comb << 2, a3 = a & comb << 3;
    uint64_t b0 = b & comb, b1 = b & comb << 1, b2 = b & comb << 2, b3 = b & comb << 3;
    uint64_t z0 = ((((a0 * b0 + a1 * b3) & m0) + a2 * b2) & m0) + a3 * b1;
    uint64_t z1 = ((((a0 * b1 + a2 * b3) & m1) + a1 * b0) & m1) + a3 * b2;
    uint64_t z2 = ((((a0 * b2 + a3 * b3) & m2) + a1 * b1) & m2) + a2 * b0;
    uint64_t z3 = (((((a0 * b3 & m3) + a1 * b2) & m3) + a2 * b1) & m3) + a3 * b0;
    return (z0 & m0) | (z1 & m1) | (z2 & m2) | (z3 & m3);
}

#else

static uint64_t multiply_32(uint32_t a, uint32_t b) {
    uint64_t product = 0;
    for (unsigned i = 0; i < 32; i++, a <<= 1)
        product = product << 1 ^ (b & tc_ct_mask(a >> 31));
    return product;
}

#endif

/* Karatsuba, here and once more below: nine word products for a block. */
static void multiply_64(uint32_t out[4], uint32_t a0, uint32_t a1, const uint32_t b[2]) {
    uint64_t low = multiply_32(a0, b[0]), high = multiply_32(a1, b[1]);
    uint64_t cross = multiply_32(a0 ^ a1, b[0] ^ b[1]) ^ low ^ high;
    out[0] = (uint32_t)low;
    out[1] = (uint32_t)(low >> 32 ^ cross);
    out[2] = (uint32_t)(high ^ cross >> 32);
    out[3] = (uint32_t)(high >> 32);
}

TC_INLINE uint32_t load_word(const uint8_t block[16], unsigned i, uint32_t reversed) {
    return reversed ? tc_load_be32(block + 12 - 4 * i) : tc_load_le32(block + 4 * i);
}

/* sum = (sum + block) h / x^128 modulo x^128 + x^127 + x^126 + x^121 + 1, for each block. */
static void absorb_blocks(tc_polyval *sum, const tc_polyval_key *key, const uint8_t *in,
                          size_t count) {
    const uint32_t *h = key->h.words;
    uint32_t *a = sum->words;
    TC_RETURN_IF_AESNI(tc_aesni_polyval(a, h, (int)key->reversed, in, count));
    struct {
        uint32_t folded_key[2], cross[4], product[8];
    } t;
    uint32_t *z = t.product;
    t.folded_key[0] = h[0] ^ h[2], t.folded_key[1] = h[1] ^ h[3];
    for (; count; count--, in += 16) {
        for (unsigned i = 0; i < 4; i++)
            a[i] ^= load_word(in, i, key->reversed);
        multiply_64(z, a[0], a[1], h);
        multiply_64(z + 4, a[2], a[3], h + 2);
        multiply_64(t.cross, a[0] ^ a[2], a[1] ^ a[3], t.folded_key);
        TC_SLICE_UNROLL
        for (unsigned i = 0; i < 4; i++)
            t.cross[i] ^= z[i] ^ z[i + 4];
        TC_SLICE_UNROLL
        for (unsigned i = 0; i < 4; i++)
            z[i + 2] ^= t.cross[i];
        /* Adding z[i] times the modulus clears word i. */
        TC_SLICE_UNROLL
        for (unsigned i = 0; i < 4; i++) {
            z[i + 3] ^= z[i] << 25 ^ z[i] << 30 ^ z[i] << 31;
            z[i + 4] ^= z[i] >> 7 ^ z[i] >> 2 ^ z[i] >> 1 ^ z[i];
        }
        a[0] = z[4], a[1] = z[5], a[2] = z[6], a[3] = z[7];
    }
    tc_wipe(&t, sizeof t);
}

void tc_polyval_setup(tc_polyval_key *key, const uint8_t secret[16]) {
    key->reversed = 0;
    for (unsigned i = 0; i < 4; i++)
        key->h.words[i] = load_word(secret, i, 0);
}

void tc_ghash_setup(tc_polyval_key *key, const uint8_t secret[16]) {
    uint32_t top = secret[0] >> 7, carry = top;
    key->reversed = 1;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t word = load_word(secret, i, 1);
        key->h.words[i] = word << 1 | carry;
        carry = word >> 31;
    }
    key->h.words[3] ^= 0xc2000000 & tc_ct_mask(top);
}

void tc_polyval_absorb(tc_polyval *sum, const tc_polyval_key *key, const uint8_t *in, size_t size) {
    if (size >= 16)
        absorb_blocks(sum, key, in, size / 16);
    if (size % 16) {
        uint8_t last[16] = {0};
        tc_copy(last, in + size - size % 16, size % 16);
        absorb_blocks(sum, key, last, 1);
        tc_wipe(last, sizeof last);
    }
}

void tc_polyval_finish(tc_polyval *sum, const tc_polyval_key *key, uint8_t out[16]) {
    const uint32_t reversed = key->reversed;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t word = sum->words[i];
        tc_store_le32(out + 4 * (reversed ? 3 - i : i), reversed ? tc_swap32(word) : word);
    }
    tc_wipe(sum, sizeof *sum);
}
