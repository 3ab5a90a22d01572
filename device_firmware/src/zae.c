/* ZAE (ZMAC paper, Figure 6): the tag is ZMAC of the encoded AD and message, and is also the IV of
 * a counter-in-tweak keystream. */
#include "zmac.h"

/* Plaintext that decryption holds on its stack before the verdict, in whole cipher blocks. */
#if defined(__x86_64__)
#define PIECE_BYTES 4096
#elif defined(TC_PROFILE_SMALL)
#define PIECE_BYTES 32
#else
#define PIECE_BYTES 128
#endif

static tc_status zae_setup(const tc_aead_key *key, const uint8_t *secret) {
    tc_zmac_setup(key->state, key->scheme->params, secret);
    return TC_OK;
}

/* The carry runs through every byte before the domain, whatever their values. */
static void increment(uint8_t *tweak, size_t w) {
    unsigned carry = 1;
    for (size_t i = w - 1; i--; carry >>= 8) {
        carry += tweak[i];
        tweak[i] = (uint8_t)carry;
    }
}

void tc_zae_start_counter(const tc_aead_key *key, const uint8_t *tag, uint8_t counter[32]) {
    const tc_zmac_cipher *on = key->scheme->params;
    tc_fill(counter, 0, 32);
    tc_copy(counter, tag, on->cipher->block_bytes);
    counter[on->cipher->tweak_bytes - 1] = TC_ZAE_KEYSTREAM;
}

void tc_zae_keystream(const tc_aead_key *key, const uint8_t *tag, uint8_t counter[32],
                      const uint8_t *in, uint8_t *out, size_t size) {
    const tc_zmac_cipher *on = key->scheme->params;
    const tc_zmac_key *k = key->state;
    const size_t n = on->cipher->block_bytes, w = on->cipher->tweak_bytes;
    uint8_t tweaks[32 * TC_ZMAC_BATCH], stream[16 * TC_ZMAC_BATCH];
    size_t at =
        on->keystream ? n * on->keystream(k->cipher, counter, tag + n, in, out, size / n) : 0;
    while (at < size) {
        size_t piece = tc_min(size - at, n * TC_ZMAC_BATCH), count = 0;
        for (; n * count < piece; count++) {
            increment(counter, w);
            tc_copy(tweaks + w * count, counter, w);
            tc_copy(stream + n * count, tag + n, n);
        }
        on->cipher->encrypt(k->cipher, tweaks, stream, stream, count);
        tc_xor(out + at, in + at, stream, piece);
        at += piece;
    }
    tc_wipe(stream, sizeof stream);
}

static void start_tag(tc_zmac *z, const tc_aead_key *key, const tc_aead_input *in) {
    tc_zmac_start(z, key->state, key->scheme->params);
    tc_zmac_absorb(z, in->ad, in->ad_size);
}

/* Both lengths count bits and take half a cipher block. */
static void finish_tag(tc_zmac *z, const tc_aead_input *in, uint8_t *tag) {
    const size_t n = z->on->cipher->block_bytes;
    uint8_t lengths[16];
    if (n == 16) {
        tc_store_be32(lengths, (uint32_t)in->ad_size >> 29);
        tc_store_be32(lengths + 8, (uint32_t)in->text_size >> 29);
    }
    tc_store_be32(lengths + n / 2 - 4, (uint32_t)in->ad_size << 3);
    tc_store_be32(lengths + n - 4, (uint32_t)in->text_size << 3);
    tc_zmac_finish(z, tc_zmac_absorb(z, lengths, n), tag, 2);
}

static void zae_encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out,
                        uint8_t *tag) {
    tc_zmac z;
    uint8_t counter[32];
    start_tag(&z, key, in);
    tc_zmac_absorb(&z, in->text, in->text_size);
    finish_tag(&z, in, tag);
    tc_zae_start_counter(key, tag, counter);
    tc_zae_keystream(key, tag, counter, in->text, out, in->text_size);
}

/* The tag covers the plaintext, which may not be written yet. So a first pass decrypts piece by
 * piece on the stack, and after the verdict all but the last piece are decrypted again. */
static tc_status zae_decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                             uint8_t *out) {
    const tc_zmac_cipher *on = key->scheme->params;
    const size_t block = on->cipher->block_bytes + on->cipher->tweak_bytes - 1u;
    tc_zmac z;
    /* A piece goes after the bytes that the one before left short of a ZMAC block. */
    uint8_t plain[TC_MAX_MAC_BLOCK_BYTES + PIECE_BYTES], counter[32], expected[32];
    size_t at = 0, held = 0;
    start_tag(&z, key, in);
    tc_zae_start_counter(key, tag, counter);
    for (; in->text_size - at > PIECE_BYTES; at += PIECE_BYTES) {
        tc_zae_keystream(key, tag, counter, in->text + at, plain + held, PIECE_BYTES);
        size_t whole = (held + PIECE_BYTES) / block * block;
        held = held + PIECE_BYTES - whole;
        if (whole) {
            tc_zmac_absorb(&z, plain, whole);
            tc_copy(plain, plain + whole, held);
        }
    }
    size_t rest = in->text_size - at;
    tc_zae_keystream(key, tag, counter, in->text + at, plain + held, rest);
    tc_zmac_absorb(&z, plain, held + rest);
    finish_tag(&z, in, expected);
    tc_status status = tc_ct_verify(expected, tag, key->scheme->tag_bytes);
    if (status == TC_OK) {
        tc_zae_start_counter(key, expected, counter);
        tc_zae_keystream(key, expected, counter, in->text, out, at);
        tc_copy(out + at, plain + held, rest);
    }
    tc_wipe(plain, tc_min(in->text_size, sizeof plain));
    tc_wipe(expected, sizeof expected);
    return status;
}

static const tc_aead_ops zae_ops = {
    .setup = zae_setup,
    .encrypt = zae_encrypt,
    .decrypt = zae_decrypt,
};

#define ZAE(on, ON, text, n, limit)                                                                \
    const tc_aead tc_zae_##on = {                                                                  \
        .name = "zae-" text,                                                                       \
        .key_bytes = 16,                                                                           \
        .tag_bytes = 2 * n,                                                                        \
        .key_storage = TC_ZAE_##ON##_KEY_STORAGE,                                                  \
        .max_message = limit,                                                                      \
        .max_ad = limit,                                                                           \
        .ops = &zae_ops,                                                                           \
        .params = &tc_zmac_on_##on,                                                                \
    }

ZAE(skinny_64_192, SKINNY_64_192, "skinny-64-192", 8, UINT32_MAX / 8);
ZAE(skinny_128_256, SKINNY_128_256, "skinny-128-256", 16, UINT32_MAX);
ZAE(skinny_128_384, SKINNY_128_384, "skinny-128-384", 16, UINT32_MAX);
ZAE(deoxys_bc_256, DEOXYS_BC_256, "deoxys-bc-256", 16, UINT32_MAX);
ZAE(deoxys_bc_384, DEOXYS_BC_384, "deoxys-bc-384", 16, UINT32_MAX);
