/* SuperSonic: independent single legs, summed three ways into the tweakey and input of a fork. */
#include "sonikku.h"

TC_STATIC_ASSERT(sizeof(tc_supersonic) <= TC_SUPERSONIC_STREAM_STORAGE, supersonic_stream);

/* Absorbs a block and, unless it is NULL, a second: the 64-bit kernel does both at once. */
static void absorb(const tc_rekeyed_fork *cipher, const uint8_t *mask, tc_supersonic *state,
                   const uint8_t *first, const uint8_t *second) {
    const size_t n = cipher->block_bytes, size = TC_SKINNY_KEY_BYTES + n, count = second ? 2 : 1;
    uint8_t tweakeys[2 * TC_SONIC_MAX_TWEAKEY], texts[2 * TC_SONIC_MAX_BLOCK];
    for (size_t i = 0; i < count; i++) {
        const uint8_t *block = i ? second : first;
        uint8_t *tweakey = tweakeys + i * size;
        const uint32_t counter = 4 * ++state->blocks;
        tc_move(texts + i * n, block, n);
        tc_move(tweakey, block + 2 * n - 2, TC_SKINNY_KEY_BYTES);
        tc_move(tweakey + TC_SKINNY_KEY_BYTES, block + n, n);
        tweakey[size - 2] = tweakey[size - 1] = 0;
        tc_xor(state->tweakey, state->tweakey, tweakey, size);
        tweakey[size - 2] = (uint8_t)(counter >> 8);
        tweakey[size - 1] = (uint8_t)counter;
        tc_xor(tweakey, tweakey, mask, size);
    }
    cipher->leg0(tweakeys, texts, texts, count);
    tc_xor_blocks(state->tweakey + TC_SKINNY_KEY_BYTES, n, texts, count);
    for (size_t i = 0; i < count; i++) {
        tc_xor(state->input, state->input, texts + i * n, n);
        tc_double(state->input, n);
    }
    tc_wipe(tweakeys, count * size);
    tc_wipe(texts, count * n);
}

void tc_supersonic_update(const tc_rekeyed_fork *cipher, const uint8_t *mask, tc_supersonic *state,
                          const uint8_t *in, size_t size) {
    const size_t block = TC_SUPERSONIC_BLOCK((size_t)cipher->block_bytes);
    for (size_t at = 0; at < size; at += 2 * block)
        absorb(cipher, mask, state, in + at, at + block < size ? in + at + block : NULL);
}

void tc_supersonic_finish(const tc_rekeyed_fork *cipher, const uint8_t *mask, tc_supersonic *state,
                          const uint8_t *in, size_t size, uint8_t *tag) {
    const size_t n = cipher->block_bytes, block = TC_SUPERSONIC_BLOCK(n);
    const size_t body = size ? (size - 1) / block * block : 0, pairs = body - body % (2 * block);
    uint8_t last[TC_SUPERSONIC_BLOCK(TC_SONIC_MAX_BLOCK)];
    tc_supersonic_update(cipher, mask, state, in, pairs);
    tc_pad(last, block, in + body, size - body);
    if (pairs < body)
        absorb(cipher, mask, state, in + pairs, last);
    else
        absorb(cipher, mask, state, last, NULL);

    uint8_t *use = state->tweakey + TC_SKINNY_KEY_BYTES + n - 1;
    *use &= (uint8_t)~TC_SONIC_USES;
    *use |= size - body < block ? TC_SONIC_FINAL_PADDED : TC_SONIC_FINAL;
    tc_xor(state->tweakey, state->tweakey, mask, TC_SKINNY_KEY_BYTES + n);
    cipher->fork(state->tweakey, state->input, tag, tag + n);
    tc_wipe(last, sizeof last);
}

static void start(const tc_mac_key *key, void *state, const uint8_t *nonce) {
    (void)key, (void)nonce;
    tc_wipe(state, sizeof(tc_supersonic));
}

static void update(const tc_mac_key *key, void *state, const uint8_t *in, size_t size) {
    tc_supersonic_update(key->scheme->params, key->state, state, in, size);
}

static void finish(const tc_mac_key *key, void *state, const uint8_t *in, size_t size,
                   uint8_t *tag) {
    tc_supersonic_finish(key->scheme->params, key->state, state, in, size, tag);
}

static void compute(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                    size_t size, uint8_t *tag) {
    tc_supersonic state;
    start(key, &state, nonce);
    finish(key, &state, message, size, tag);
    tc_wipe(&state, sizeof state);
}

static const tc_mac_ops ops = {tc_sonic_setup, compute, start, update, finish};

#define SCHEME(size, text, n)                                                                      \
    const tc_mac tc_supersonic_forkskinny_##size = {                                               \
        .name = text,                                                                              \
        .key_bytes = TC_SKINNY_KEY_BYTES,                                                          \
        .tag_bytes = 2 * n,                                                                        \
        .block_bytes = TC_SUPERSONIC_BLOCK(n),                                                     \
        .key_storage = TC_SUPERSONIC_FORKSKINNY_##size##_KEY_STORAGE,                              \
        .stream_storage = TC_SUPERSONIC_STREAM_STORAGE,                                            \
        .max_message = TC_SUPERSONIC_LIMIT(n),                                                     \
        .ops = &ops,                                                                               \
        .params = &tc_rekeyed_forkskinny_##size}

SCHEME(64_192, "supersonic-forkskinny-64-192", 8);
SCHEME(128_256, "supersonic-forkskinny-128-256", 16);
