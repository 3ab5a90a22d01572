/* The schemes hash public data only, so the state is not wiped. */
#include "blake2s.h"

#include "bytes.h"
#include "target.h"
#include "transcipher.h"

static const uint32_t iv[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                               0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

/* Assembly on the Cortex-M4, in the fast profile. */
void tc_blake2s_compress(tc_blake2s *hash, uint32_t last, const uint32_t *initial);

#if !TC_CORTEX_M4 || defined(TC_PROFILE_SMALL)

static const uint8_t sigma[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

/* The i-th G of a round: four columns, then four diagonals. */
TC_INLINE void mix(uint32_t *v, const uint8_t *block, const uint8_t *order, unsigned i) {
    const unsigned slant = i / 4, a = i % 4, b = 4 + (i + slant) % 4;
    const unsigned c = 8 + (i + 2 * slant) % 4, d = 12 + (i + 3 * slant) % 4;
    v[a] += v[b] + tc_load_le32(block + 4 * order[2 * i]);
    v[d] = tc_ror32(v[d] ^ v[a], 16);
    v[c] += v[d];
    v[b] = tc_ror32(v[b] ^ v[c], 12);
    v[a] += v[b] + tc_load_le32(block + 4 * order[2 * i + 1]);
    v[d] = tc_ror32(v[d] ^ v[a], 8);
    v[c] += v[d];
    v[b] = tc_ror32(v[b] ^ v[c], 7);
}

void tc_blake2s_compress(tc_blake2s *hash, uint32_t last, const uint32_t *initial) {
    uint32_t v[16];
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++) {
        v[i] = hash->chain[i];
        v[8 + i] = initial[i];
    }
    v[12] ^= (uint32_t)hash->size;
    v[13] ^= (uint32_t)(hash->size >> 32);
    v[14] ^= last;
    for (unsigned round = 0; round < 10; round++) {
        TC_UNROLL
        for (unsigned i = 0; i < 8; i++)
            mix(v, hash->block, sigma[round], i);
    }
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        hash->chain[i] ^= v[i] ^ v[8 + i];
}

#endif

void tc_blake2s_start(tc_blake2s *hash) {
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        hash->chain[i] = iv[i];
    hash->chain[0] ^= 0x01010000 | TC_BLAKE2S_BYTES;
    hash->size = 0;
}

void tc_blake2s_update(tc_blake2s *hash, const uint8_t *data, size_t size) {
    while (size) {
        const size_t used = (size_t)hash->size % 64, taken = tc_min(size, 64 - used);
        if (!used && hash->size)
            tc_blake2s_compress(hash, 0, iv);
        tc_move(hash->block + used, data, taken);
        hash->size += taken;
        data += taken;
        size -= taken;
    }
}

void tc_blake2s_finish(tc_blake2s *hash, uint8_t *digest) {
    size_t used = hash->size ? (size_t)((hash->size - 1) % 64) + 1 : 0;
    tc_wipe(hash->block + used, 64 - used);
    tc_blake2s_compress(hash, UINT32_MAX, iv);
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        tc_store_le32(digest + 4 * i, hash->chain[i]);
}

void tc_htmac_start(tc_blake2s *hash, const uint8_t *nonce, size_t nonce_size, const uint8_t *ad,
                    size_t ad_size) {
    tc_blake2s_start(hash);
    tc_move(hash->block, nonce, nonce_size);
    tc_store_le32(hash->block + nonce_size, (uint32_t)ad_size);
    tc_store_le32(hash->block + nonce_size + 4, 0);
    hash->size = nonce_size + 8;
    tc_blake2s_update(hash, ad, ad_size);
}
