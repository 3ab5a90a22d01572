/* SonicAE: SuperSonic over AD || message || len(AD), whose tag seeds a keystream of both legs. */
#include "sonikku.h"

enum { LENGTH_BYTES = 4 };

/* Two blocks, so that SuperSonic can pair them. */
#define BUFFER_BYTES (2 * TC_SUPERSONIC_BLOCK(TC_SONIC_MAX_BLOCK))

typedef struct {
    const tc_rekeyed_fork *rekeyed;
    const tc_forkcipher *fixed; /* the same cipher, with K1 expanded for the keystream */
} ciphers;

/* The key storage is K1 || K2 in TC_SONIC_MAX_TWEAKEY bytes, then K1 expanded. */
static uint8_t *expanded_key(const tc_aead_key *key) {
    return (uint8_t *)key->state + TC_SONIC_MAX_TWEAKEY;
}

static tc_status setup(const tc_aead_key *key, const uint8_t *secret) {
    const ciphers *cipher = key->scheme->params;
    tc_sonic_derive(cipher->rekeyed, secret, key->state);
    cipher->fixed->setup(expanded_key(key), key->state);
    return TC_OK;
}

typedef struct {
    tc_supersonic mac;
    uint8_t buffer[BUFFER_BYTES];
    size_t buffered;
} authenticator;

static void authenticate(const tc_aead_key *key, authenticator *state, const uint8_t *in,
                         size_t size) {
    const tc_rekeyed_fork *cipher = ((const ciphers *)key->scheme->params)->rekeyed;
    const size_t room = 2 * TC_SUPERSONIC_BLOCK((size_t)cipher->block_bytes);
    while (size) {
        if (state->buffered == room) {
            tc_supersonic_update(cipher, key->state, &state->mac, state->buffer, room);
            state->buffered = 0;
        }
        size_t taken = tc_min(size, room - state->buffered);
        tc_move(state->buffer + state->buffered, in, taken);
        state->buffered += taken, in += taken, size -= taken;
    }
}

static void start_tag(const tc_aead_key *key, authenticator *state, const tc_aead_input *in) {
    tc_wipe(&state->mac, sizeof state->mac);
    state->buffered = 0;
    authenticate(key, state, in->ad, in->ad_size);
}

static void finish_tag(const tc_aead_key *key, authenticator *state, const tc_aead_input *in,
                       uint8_t *tag) {
    const ciphers *cipher = key->scheme->params;
    uint8_t length[LENGTH_BYTES];
    tc_store_be32(length, (uint32_t)in->ad_size);
    authenticate(key, state, length, sizeof length);
    tc_supersonic_finish(cipher->rekeyed, key->state, &state->mac, state->buffer, state->buffered,
                         tag);
    tc_wipe(state, sizeof *state);
}

/* XORs the keystream into the piece of the text that starts at `at`, and returns its size. */
static size_t crypt_piece(const tc_aead_key *key, const uint8_t *tag, const tc_aead_input *in,
                          size_t at, uint8_t *out) {
    const tc_forkcipher *cipher = ((const ciphers *)key->scheme->params)->fixed;
    const size_t n = cipher->block_bytes, size = tc_min(in->text_size - at, 2 * n);
    const uint32_t counter = (uint32_t)(at / (2 * n) + 1) << 2 | TC_SONIC_KEYSTREAM;
    uint8_t tweak[TC_SONIC_MAX_BLOCK], legs[2 * TC_SONIC_MAX_BLOCK];
    tc_xor(tweak, tag, (const uint8_t *)key->state + TC_SKINNY_KEY_BYTES, n);
    tc_store_be32(tweak + n - 4,
                  (tc_load_be32(tweak + n - 4) & ~(uint32_t)TC_SONIC_USES) ^ counter);
    cipher->forward(expanded_key(key), tweak, tag + n, legs, size > n ? legs + n : NULL);
    tc_xor(out, in->text + at, legs, size);
    tc_wipe(tweak, sizeof tweak);
    tc_wipe(legs, sizeof legs);
    return size;
}

static void crypt_text(const tc_aead_key *key, const uint8_t *tag, const tc_aead_input *in,
                       uint8_t *out) {
    for (size_t at = 0; at < in->text_size;)
        at += crypt_piece(key, tag, in, at, out + at);
}

static void encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out, uint8_t *tag) {
    authenticator state;
    start_tag(key, &state, in);
    authenticate(key, &state, in->text, in->text_size);
    finish_tag(key, &state, in, tag);
    crypt_text(key, tag, in, out);
}

/* The keystream is made twice, so that nothing unverified is written. */
static tc_status decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                         uint8_t *out) {
    authenticator state;
    uint8_t piece[2 * TC_SONIC_MAX_BLOCK];
    start_tag(key, &state, in);
    for (size_t at = 0, size; at < in->text_size; at += size) {
        size = crypt_piece(key, tag, in, at, piece);
        authenticate(key, &state, piece, size);
    }
    finish_tag(key, &state, in, piece);
    tc_status status = tc_ct_verify(piece, tag, key->scheme->tag_bytes);
    tc_wipe(piece, sizeof piece);
    if (status == TC_OK)
        crypt_text(key, tag, in, out);
    return status;
}

static const tc_aead_ops ops = {.setup = setup, .encrypt = encrypt, .decrypt = decrypt};

#define LIMIT(n) (TC_SUPERSONIC_LIMIT(n) - LENGTH_BYTES)
#define SCHEME(size, text, n)                                                                      \
    static const ciphers ciphers_##size = {&tc_rekeyed_forkskinny_##size,                          \
                                           &tc_forkskinny_##size##_forward};                       \
    const tc_aead tc_sonicae_forkskinny_##size = {.name = text,                                    \
                                                  .key_bytes = TC_SKINNY_KEY_BYTES,                \
                                                  .tag_bytes = 2 * n,                              \
                                                  .key_storage =                                   \
                                                      TC_SONICAE_FORKSKINNY_##size##_KEY_STORAGE,  \
                                                  .max_message = LIMIT(n),                         \
                                                  .max_ad = LIMIT(n),                              \
                                                  .max_total = LIMIT(n),                           \
                                                  .ops = &ops,                                     \
                                                  .params = &ciphers_##size}

SCHEME(64_192, "sonicae-forkskinny-64-192", 8);
SCHEME(128_256, "sonicae-forkskinny-128-256", 16);
