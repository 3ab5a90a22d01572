/* BabySonic: a chain of full forks, whose 24-byte output masks the next call's tweakey. */
#include "sonikku.h"

enum { N = 16, BLOCK = 47, TAG = 24, TWEAKEY = 32 };

/* The state is the mask of the next tweakey. */
TC_STATIC_ASSERT(TWEAKEY <= TC_BABYSONIC_FORKSKINNY_128_256_STREAM_STORAGE, babysonic_stream);

static void absorb(uint8_t *chain, const uint8_t *block, uint8_t use) {
    uint8_t legs[2 * N];
    tc_xor(chain, chain, block + 2 * N - 1, TC_SKINNY_KEY_BYTES);
    tc_xor(chain + TC_SKINNY_KEY_BYTES, chain + TC_SKINNY_KEY_BYTES, block + N, N - 1);
    chain[TWEAKEY - 1] ^= use;
    tc_rekeyed_forkskinny_128_256.fork(chain, block, legs, legs + N);
    tc_copy(chain, legs, 8);
    tc_copy(chain + 8, legs + N, 8);
    tc_xor(chain + 16, legs + 8, legs + N + 8, 8);
    tc_fill(chain + TAG, 0, TWEAKEY - TAG);
    tc_wipe(legs, sizeof legs);
}

static void start(const tc_mac_key *key, void *chain, const uint8_t *nonce) {
    (void)nonce;
    tc_move(chain, key->state, TWEAKEY);
}

static void update(const tc_mac_key *key, void *chain, const uint8_t *in, size_t size) {
    (void)key;
    for (size_t at = 0; at < size; at += BLOCK)
        absorb(chain, in + at, 0);
}

static void finish(const tc_mac_key *key, void *chain, const uint8_t *in, size_t size,
                   uint8_t *tag) {
    const size_t body = size ? (size - 1) / BLOCK * BLOCK : 0;
    uint8_t last[BLOCK];
    update(key, chain, in, body);
    tc_pad(last, BLOCK, in + body, size - body);
    absorb(chain, last, size - body < BLOCK ? TC_SONIC_FINAL_PADDED : TC_SONIC_FINAL);
    tc_move(tag, chain, TAG);
    tc_wipe(last, sizeof last);
}

static void compute(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                    size_t size, uint8_t *tag) {
    uint8_t chain[TWEAKEY];
    start(key, chain, nonce);
    finish(key, chain, message, size, tag);
    tc_wipe(chain, sizeof chain);
}

static const tc_mac_ops ops = {tc_sonic_setup, compute, start, update, finish};

const tc_mac tc_babysonic_forkskinny_128_256 = {
    .name = "babysonic-forkskinny-128-256",
    .key_bytes = TC_SKINNY_KEY_BYTES,
    .tag_bytes = TAG,
    .block_bytes = BLOCK,
    .key_storage = TC_BABYSONIC_FORKSKINNY_128_256_KEY_STORAGE,
    .stream_storage = TC_BABYSONIC_FORKSKINNY_128_256_STREAM_STORAGE,
    .max_message = UINT32_MAX,
    .ops = &ops,
    .params = &tc_rekeyed_forkskinny_128_256,
};
