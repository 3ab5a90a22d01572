#include "aes.h"

#include "aes_ni.h"
#include "transcipher.h"

const char *tc_aes_backend(void) {
#ifdef TC_AESNI
    if (tc_aesni_available())
        return "aes-ni";
#endif
    return "portable";
}

void tc_aes_round_key_setup(tc_aes_round_key *key, unsigned k, const uint8_t bytes[16]) {
    uint32_t q[8];
    TC_RETURN_IF_AESNI(tc_copy(key, bytes, 16));
    tc_slice_pack(q, bytes, bytes);
    tc_slice_make_key(key, k, q);
    tc_wipe(q, sizeof q);
}

/* KeyExpansion (FIPS 197, 5.2) on planes, a whole round key at a time. */
void tc_aes_setup(tc_aes_key *key, const uint8_t secret[16]) {
    uint32_t current[8], q[8];
    unsigned rcon = 1;
    TC_RETURN_IF_AESNI(tc_aesni_setup(key, secret));
    tc_slice_pack(current, secret, secret);
    for (unsigned k = 0;; k++) {
        tc_copy(q, current, sizeof q);
        tc_slice_make_key(&key->rounds[k], k, q);
        if (k == 10)
            break;
        tc_copy(q, current, sizeof q);
        tc_slice_sub_bytes(q);
        tc_slice_add_63(q);
        TC_SLICE_UNROLL
        for (unsigned i = 0; i < 8; i++) {
            /* The last column, turned by one row, enters the first; then each sums those before. */
            uint32_t x = current[i] ^ (tc_slice_move(q[i], 1, 3) & 0x03030303) ^ (rcon >> i & 1);
            x ^= x << 2 & 0xfcfcfcfc;
            current[i] = x ^ (x << 4 & 0xf0f0f0f0);
        }
        rcon = rcon << 1 ^ (rcon >> 7) * 0x11b;
    }
    tc_wipe(current, sizeof current);
    tc_wipe(q, sizeof q);
}

static void encrypt_planes(uint32_t q[8], const tc_aes_key *key) {
    tc_slice_add_key(q, &key->rounds[0]);
    tc_slice_rounds(q, key->rounds, 1, 9);
    tc_slice_sub_bytes(q);
    tc_slice_add_key(q, &key->rounds[10]);
    tc_slice_shift_rows(q, 10);
}

void tc_aes_encipher(const tc_aes_key *key, const uint8_t *in, uint8_t *out, size_t count) {
    uint32_t q[8];
    TC_RETURN_IF_AESNI(tc_aesni_encrypt(key, in, out, count));
    for (size_t i = 0; i < count; i += 2) {
        size_t j = tc_min(i + 1, count - 1);
        tc_slice_pack(q, in + 16 * i, in + 16 * j);
        encrypt_planes(q, key);
        tc_slice_unpack(out + 16 * i, out + 16 * j, q);
    }
    tc_wipe(q, sizeof q);
}

void tc_aes_decipher(const tc_aes_key *key, const uint8_t in[16], uint8_t out[16]) {
    uint32_t q[8];
    TC_RETURN_IF_AESNI(tc_aesni_decrypt(key, in, out));
    tc_slice_pack(q, in, in);
    tc_slice_shift_rows(q, -10u);
    tc_slice_add_key(q, &key->rounds[10]);
    tc_slice_inverse_sub_bytes(q);
    for (unsigned k = 9; k; k--)
        tc_slice_inverse_round(q, k, &key->rounds[k]);
    tc_slice_add_key(q, &key->rounds[0]);
    tc_slice_unpack(out, out, q);
    tc_wipe(q, sizeof q);
}

void tc_aes_ctr(const tc_aes_key *key, tc_aes_counter kind, uint8_t block[16], const uint8_t *in,
                uint8_t *out, size_t size) {
    uint8_t stream[32];
    TC_RETURN_IF_AESNI(tc_aesni_ctr(key, kind, block, in, out, size));
    while (size) {
        size_t piece = tc_min(size, sizeof stream), count = (piece + 15) / 16;
        for (size_t i = 0; i < count; i++) {
            tc_copy(stream + 16 * i, block, 16);
            if (kind == TC_COUNTER_LAST_BIG_ENDIAN)
                tc_store_be32(block + 12, tc_load_be32(block + 12) + 1);
            else
                tc_store_le32(block, tc_load_le32(block) + 1);
        }
        tc_aes_encipher(key, stream, stream, count);
        tc_xor(out, in, stream, piece);
        in += piece, out += piece, size -= piece;
    }
    tc_wipe(stream, sizeof stream);
}

void tc_aes4_setup(tc_aes4_key *key, const uint8_t bytes[64]) {
    for (unsigned k = 0; k < 4; k++)
        tc_aes_round_key_setup(&key->rounds[k], k, bytes + 16 * k);
}

static void aes4_planes(uint32_t q[8], const tc_aes4_key *key) {
    tc_slice_add_key(q, &key->rounds[0]);
    tc_slice_rounds(q, key->rounds, 1, 3);
    tc_slice_sub_bytes(q);
    tc_slice_add_63(q);
    tc_slice_shift_rows(q, 3);
}

void tc_aes4_pairs(const tc_aes4_key *key, const uint8_t *left, const uint8_t *right, uint8_t *out,
                   size_t count) {
    uint32_t q[8];
    uint8_t hashed[32];
    TC_RETURN_IF_AESNI(tc_aesni_pairs(key, left, right, out, count));
    for (size_t i = 0; i < count; i += 2) {
        size_t j = tc_min(i + 1, count - 1);
        tc_slice_pack(q, left + 32 * i, left + 32 * j);
        aes4_planes(q, key);
        tc_slice_unpack(hashed, hashed + 16, q);
        for (size_t k = i; k <= j; k++)
            tc_xor(out + 16 * k, hashed + 16 * (k - i), right + 32 * k, 16);
    }
    tc_wipe(q, sizeof q);
    tc_wipe(hashed, sizeof hashed);
}

/* The chain stays in lane 0 of the planes. Message blocks are packed two at a time. */
void tc_aes_chain_absorb(tc_aes_chain *chain, const tc_aes_key *key, const tc_aes4_key *short_keys,
                         unsigned interval, const uint8_t *in, size_t count) {
    uint32_t q[8], blocks[8];
    TC_RETURN_IF_AESNI(tc_aesni_chain_absorb(chain, key, short_keys, interval, in, count));
    tc_slice_pack(q, chain->value, chain->value);
    for (size_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            tc_slice_pack(blocks, in + 16 * i, in + 16 * tc_min(i + 1, count - 1));
        TC_SLICE_UNROLL
        for (unsigned plane = 0; plane < 8; plane++)
            q[plane] ^= blocks[plane] >> i % 2;
        if (chain->phase)
            aes4_planes(q, &short_keys[chain->phase - 1]);
        else
            encrypt_planes(q, key);
        chain->phase = chain->phase == interval ? 0 : chain->phase + 1;
    }
    tc_slice_unpack(chain->value, chain->value, q);
    tc_wipe(q, sizeof q);
    tc_wipe(blocks, sizeof blocks);
}
