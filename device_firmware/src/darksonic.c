/* DarkSonic: a nonce-based chain of single legs, between two full forks. */
#include "sonikku.h"

/* nonce || message is cut into blocks, and ends in a tail with no part for the cipher's input. */
#define TAIL(n) ((n) + 15)
#define BLOCK(n) ((n) + TAIL(n))

typedef struct {
    uint8_t older[TC_SONIC_MAX_BLOCK], newer[TC_SONIC_MAX_BLOCK]; /* D1 and D2 */
    /* The nonce shifts the blocks, so this many bytes always wait to begin the next one. */
    uint8_t head[TC_SONIC_MAX_BLOCK];
    uint8_t started;
} darksonic;

TC_STATIC_ASSERT(sizeof(darksonic) <= TC_DARKSONIC_STREAM_STORAGE, darksonic_stream);

/* The tweakey of a call, from a tail's worth of input. */
static void make_tweakey(const tc_mac_key *key, const darksonic *state, const uint8_t *in,
                         uint8_t use, uint8_t *tweakey) {
    const size_t n = key->scheme->nonce_bytes;
    uint8_t *tweak = tweakey + TC_SKINNY_KEY_BYTES;
    tc_move(tweakey, in + n - 1, TC_SKINNY_KEY_BYTES);
    tc_xor(tweak, in, state->newer, n);
    tweak[n - 1] = (uint8_t)((state->newer[n - 1] & ~TC_SONIC_USES) | use);
    tc_xor(tweakey, tweakey, key->state, TC_SKINNY_KEY_BYTES + n);
}

/* One block: the waiting head, then a tail's worth of `in`. */
static void absorb(const tc_mac_key *key, darksonic *state, const uint8_t *in) {
    const tc_rekeyed_fork *cipher = key->scheme->params;
    const size_t n = cipher->block_bytes;
    uint8_t tweakey[TC_SONIC_MAX_TWEAKEY];
    make_tweakey(key, state, in, 0, tweakey);
    if (state->started) {
        tc_xor(state->head, state->head, state->older, n);
        tc_move(state->older, state->newer, n);
        cipher->leg0(tweakey, state->head, state->newer, 1);
    } else {
        cipher->fork(tweakey, state->head, state->newer, state->older);
        state->started = 1;
    }
    tc_wipe(tweakey, sizeof tweakey);
}

static void start(const tc_mac_key *key, void *memory, const uint8_t *nonce) {
    darksonic *state = memory;
    tc_wipe(state, sizeof *state);
    tc_move(state->head, nonce, key->scheme->nonce_bytes);
}

static void update(const tc_mac_key *key, void *memory, const uint8_t *in, size_t size) {
    darksonic *state = memory;
    const size_t n = key->scheme->nonce_bytes;
    for (size_t at = 0; at < size; at += BLOCK(n)) {
        absorb(key, state, in + at);
        tc_move(state->head, in + at + TAIL(n), n);
    }
}

static void finish(const tc_mac_key *key, void *memory, const uint8_t *in, size_t size,
                   uint8_t *tag) {
    darksonic *state = memory;
    const tc_rekeyed_fork *cipher = key->scheme->params;
    const size_t n = cipher->block_bytes, body = size / BLOCK(n) * BLOCK(n), rest = size - body;
    uint8_t last[2 * TAIL(TC_SONIC_MAX_BLOCK)], tweakey[TC_SONIC_MAX_TWEAKEY];
    const uint8_t *tail = last;
    uint8_t use = TC_SONIC_FINAL_PADDED;

    update(key, state, in, body);
    if (state->started && n + rest <= TAIL(n)) {
        tc_move(last, state->head, n);
        tc_pad(last + n, TAIL(n) - n, in + body, rest);
        if (n + rest == TAIL(n))
            use = TC_SONIC_FINAL;
    } else { /* rest < BLOCK(n) <= 2 TAIL(n), so this is always padded */
        tc_pad(last, 2 * TAIL(n), in + body, rest);
        absorb(key, state, last);
        tail += TAIL(n);
    }
    make_tweakey(key, state, tail, use, tweakey);
    cipher->fork(tweakey, state->older, tag, tag + n);
    tc_wipe(last, sizeof last);
    tc_wipe(tweakey, sizeof tweakey);
}

static void compute(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                    size_t size, uint8_t *tag) {
    darksonic state;
    start(key, &state, nonce);
    finish(key, &state, message, size, tag);
    tc_wipe(&state, sizeof state);
}

static const tc_mac_ops ops = {tc_sonic_setup, compute, start, update, finish};

#define SCHEME(size, text, n)                                                                      \
    const tc_mac tc_darksonic_forkskinny_##size = {                                                \
        .name = text,                                                                              \
        .key_bytes = TC_SKINNY_KEY_BYTES,                                                          \
        .nonce_bytes = n,                                                                          \
        .tag_bytes = 2 * n,                                                                        \
        .block_bytes = BLOCK(n),                                                                   \
        .key_storage = TC_DARKSONIC_FORKSKINNY_##size##_KEY_STORAGE,                               \
        .stream_storage = TC_DARKSONIC_STREAM_STORAGE,                                             \
        .max_message = UINT32_MAX,                                                                 \
        .ops = &ops,                                                                               \
        .params = &tc_rekeyed_forkskinny_##size}

SCHEME(64_192, "darksonic-forkskinny-64-192", 8);
SCHEME(128_256, "darksonic-forkskinny-128-256", 16);
