/* The baselines on SKINNY-128-256: counter mode, then PMAC or an encrypted hash. */
#include "blake2s.h"
#include "scheme.h"
#include "skinny.h"
#include "skinny_wide.h"

enum { BLOCK = 16 };

/* Blocks per cipher call. Each call expands its tweak once. */
#ifdef TC_PROFILE_SMALL
#define BATCH 1
#else
#define BATCH 16
#endif

static const tc_tbc *const cipher = &tc_skinny_128_256;

static tc_status setup(const tc_aead_key *key, const uint8_t *secret) {
    cipher->setup(key->state, secret);
    return TC_OK;
}

/* How many of `count` blocks can share a call, if the first one has this counter. */
static size_t batch_size(size_t count, uint32_t counter) {
    return tc_min(tc_min(count, BATCH), 256 - counter % 256);
}

static size_t piece_count(size_t size) {
    return size / BLOCK + (size % BLOCK != 0);
}

typedef struct {
    uint8_t nonce[BLOCK];
    uint32_t blocks;
} keystream;

static void keystream_start(keystream *stream, const uint8_t *nonce) {
    tc_copy_words(stream->nonce, nonce, BLOCK);
    stream->blocks = 0;
}

/* The counter's upper bytes sit at the far end of the tweak, clear of every PMAC tweak. */
static void keystream_blocks(const tc_aead_key *key, const keystream *stream, uint8_t *batch,
                             size_t count) {
    const uint32_t first = stream->blocks;
#ifndef TC_PROFILE_SMALL
    if (first < 256 &&
        tc_wide_blocks128(count) == count) { /* the tweak is zero but for its counter */
        const tc_counter counter = {2, 0, (uint8_t)first, 0};
        tc_skinny128_wide(key->state, 0, TC_TRUNK_128_256 + TC_LEG_128_256, counter, stream->nonce,
                          0, batch, count);
        return;
    }
#endif
    uint8_t tweak[BLOCK] = {0};
    tweak[0] = (uint8_t)first;
    tc_store_le32(tweak + 9, first >> 8);
    for (size_t i = 0; i < count; i++)
        tc_copy_words(batch + i * BLOCK, stream->nonce, BLOCK);
    cipher->encrypt_run(key->state, tweak, 0, batch, batch, count);
}

static void keystream_apply(const tc_aead_key *key, keystream *stream, const uint8_t *in,
                            size_t size, uint8_t *out) {
    uint8_t batch[BATCH * BLOCK];
    const size_t used = tc_min(piece_count(size), BATCH) * BLOCK;
    while (size) {
        size_t count = batch_size(piece_count(size), stream->blocks);
        size_t bytes = tc_min(size, count * BLOCK);
        keystream_blocks(key, stream, batch, count);
        tc_xor(out, in, batch, bytes);
        stream->blocks += (uint32_t)count;
        in += bytes, out += bytes, size -= bytes;
    }
    tc_wipe(batch, used);
}

/* Compares and wipes the recomputed tag, and decrypts if it is right. */
static tc_status release(const tc_aead_key *key, const tc_aead_input *in, uint8_t *expected,
                         const uint8_t *tag, uint8_t *out) {
    tc_status status = tc_ct_verify(expected, tag, BLOCK);
    tc_wipe(expected, BLOCK);
    if (status == TC_OK) {
        keystream stream;
        keystream_start(&stream, in->nonce);
        keystream_apply(key, &stream, in->text, in->text_size, out);
    }
    return status;
}

/* ---- CTR-PMAC -------------------------------------------------------------------------------- */

/* The first tweak byte. A short last piece has its own, or it would collide with its padding. */
typedef struct {
    uint8_t inner, last_full, last_short;
} domains;

static const domains ad_domains = {1, 2, 6}, text_domains = {3, 4, 7};

typedef struct {
    keystream stream;
    uint8_t sum[BLOCK];
} pmac_state;

/* Adds `count` blocks that follow `before` others. */
static void pmac_blocks(const tc_aead_key *key, uint8_t *sum, uint8_t domain, uint32_t before,
                        const uint8_t *in, size_t count) {
    uint8_t tweak[BLOCK] = {0}, batch[BATCH * BLOCK];
    const size_t used = tc_min(count, BATCH) * BLOCK;
    tweak[0] = domain;
    for (uint32_t number = before + 1; count;) {
        size_t run = batch_size(count, number);
        tc_store_le32(tweak + 1, number);
        cipher->encrypt_run(key->state, tweak, 1, in, batch, run);
        tc_xor_blocks(sum, BLOCK, batch, run);
        number += (uint32_t)run, in += run * BLOCK, count -= run;
    }
    tc_wipe(batch, used);
}

/* Adds the rest of a string. */
static void pmac_rest(const tc_aead_key *key, uint8_t *sum, const domains *domain, uint32_t before,
                      const uint8_t *in, size_t size) {
    if (!size)
        return;
    const size_t count = (size - 1) / BLOCK, rest = size - count * BLOCK;
    uint8_t last[BLOCK];
    pmac_blocks(key, sum, domain->inner, before, in, count);
    tc_pad(last, BLOCK, in + count * BLOCK, rest);
    pmac_blocks(key, sum, rest < BLOCK ? domain->last_short : domain->last_full,
                before + (uint32_t)count, last, 1);
}

static void pmac_start(const tc_aead_key *key, void *memory, const uint8_t *nonce,
                       const uint8_t *ad, size_t ad_size) {
    pmac_state *state = memory;
    keystream_start(&state->stream, nonce);
    tc_copy_words(state->sum, nonce, BLOCK);
    pmac_rest(key, state->sum, &ad_domains, 0, ad, ad_size);
}

static void pmac_tag(const tc_aead_key *key, pmac_state *state, uint32_t before,
                     const uint8_t *ciphertext, size_t size, uint8_t *tag) {
    static const uint8_t tweak[BLOCK] = {0x05, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                                         0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    pmac_rest(key, state->sum, &text_domains, before, ciphertext, size);
    cipher->encrypt(key->state, tweak, state->sum, tag, 1);
    tc_wipe(state->sum, BLOCK);
}

static void pmac_update(const tc_aead_key *key, void *memory, const uint8_t *in, size_t size,
                        uint8_t *out) {
    pmac_state *state = memory;
    const uint32_t before = state->stream.blocks;
    keystream_apply(key, &state->stream, in, size, out);
    pmac_blocks(key, state->sum, text_domains.inner, before, out, size / BLOCK);
}

static void pmac_finish(const tc_aead_key *key, void *memory, const uint8_t *in, size_t size,
                        uint8_t *out, uint8_t *tag) {
    pmac_state *state = memory;
    const uint32_t before = state->stream.blocks;
    keystream_apply(key, &state->stream, in, size, out);
    pmac_tag(key, state, before, out, size, tag);
}

static void pmac_encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out,
                         uint8_t *tag) {
    pmac_state state;
    pmac_start(key, &state, in->nonce, in->ad, in->ad_size);
    pmac_finish(key, &state, in->text, in->text_size, out, tag);
}

static tc_status pmac_decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                              uint8_t *out) {
    pmac_state state;
    uint8_t expected[BLOCK];
    pmac_start(key, &state, in->nonce, in->ad, in->ad_size);
    pmac_tag(key, &state, 0, in->text, in->text_size, expected);
    return release(key, in, expected, tag, out);
}

/* ---- CTR-HtMAC ------------------------------------------------------------------------------- */

typedef struct {
    keystream stream;
    tc_blake2s hash;
} htmac_state;

static void htmac_start(const tc_aead_key *key, void *memory, const uint8_t *nonce,
                        const uint8_t *ad, size_t ad_size) {
    htmac_state *state = memory;
    (void)key;
    keystream_start(&state->stream, nonce);
    tc_htmac_start(&state->hash, nonce, BLOCK, ad, ad_size);
}

/* The authors' firmware leaves out this cipher call, and so has no key in its tag. */
static void htmac_tag(const tc_aead_key *key, htmac_state *state, uint8_t *tag) {
    uint8_t digest[TC_BLAKE2S_BYTES], tweak[BLOCK] = {0x08, 0xff};
    tc_blake2s_finish(&state->hash, digest);
    tc_copy(tweak + 2, digest + BLOCK, BLOCK - 2);
    cipher->encrypt(key->state, tweak, digest, tag, 1);
}

static void htmac_update(const tc_aead_key *key, void *memory, const uint8_t *in, size_t size,
                         uint8_t *out) {
    htmac_state *state = memory;
    keystream_apply(key, &state->stream, in, size, out);
    tc_blake2s_update(&state->hash, out, size);
}

static void htmac_finish(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                         uint8_t *out, uint8_t *tag) {
    htmac_update(key, state, in, size, out);
    htmac_tag(key, state, tag);
}

static void htmac_encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out,
                          uint8_t *tag) {
    htmac_state state;
    htmac_start(key, &state, in->nonce, in->ad, in->ad_size);
    htmac_finish(key, &state, in->text, in->text_size, out, tag);
}

static tc_status htmac_decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                               uint8_t *out) {
    htmac_state state;
    uint8_t expected[BLOCK];
    htmac_start(key, &state, in->nonce, in->ad, in->ad_size);
    tc_blake2s_update(&state.hash, in->text, in->text_size);
    htmac_tag(key, &state, expected);
    return release(key, in, expected, tag, out);
}

#define SCHEME(mac, MAC)                                                                           \
    TC_STATIC_ASSERT(sizeof(mac##_state) <= TC_CTR_##MAC##_SKINNY_128_256_STREAM_STORAGE, mac);    \
    static const tc_aead_ops mac##_ops = {.setup = setup,                                          \
                                          .encrypt = mac##_encrypt,                                \
                                          .decrypt = mac##_decrypt,                                \
                                          .start = mac##_start,                                    \
                                          .update = mac##_update,                                  \
                                          .finish = mac##_finish};                                 \
    const tc_aead tc_ctr_##mac##_skinny_128_256 = {                                                \
        .name = "ctr-" #mac "-skinny-128-256",                                                     \
        .key_bytes = TC_SKINNY_KEY_BYTES,                                                          \
        .nonce_bytes = BLOCK,                                                                      \
        .tag_bytes = BLOCK,                                                                        \
        .block_bytes = BLOCK,                                                                      \
        .key_storage = TC_CTR_##MAC##_SKINNY_128_256_KEY_STORAGE,                                  \
        .stream_storage = TC_CTR_##MAC##_SKINNY_128_256_STREAM_STORAGE,                            \
        .max_message = UINT32_MAX,                                                                 \
        .max_ad = UINT32_MAX,                                                                      \
        .ops = &mac##_ops}

SCHEME(pmac, PMAC);
SCHEME(htmac, HTMAC);
