/* The baselines PMAC1 (Rogaway, ASIACRYPT 2004) and PMAC2x (List and Nandi, CT-RSA 2017) on a
 * tweakable cipher. PMAC2x pads every message here, unlike its first, broken version. */
#include "deoxys.h"
#include "deoxys_ni.h"
#include "scheme.h"

/* Blocks that go to the cipher in one run. */
#ifdef TC_PROFILE_SMALL
#define RUN_BLOCKS 4
#else
#define RUN_BLOCKS 16
#endif

typedef struct {
    const tc_tbc *cipher;
    /* An optional pipelined loop for PMAC1, from a block number that is a multiple of 8. It takes
     * as many of the `count` blocks as suit it, perhaps none, and returns that number. */
    size_t (*sum)(const void *key, uint8_t sum[16], uint32_t first, const uint8_t *in,
                  size_t count);
} pmac_cipher;

typedef struct {
    uint8_t x[16], y[16]; /* PMAC1 has only the first sum */
    uint32_t next;        /* blocks are numbered from 1 */
} pmac_state;

TC_STATIC_ASSERT(sizeof(pmac_state) <= TC_PMAC_STREAM_STORAGE, pmac_state);

static const tc_tbc *cipher_of(const tc_mac_key *key) {
    return ((const pmac_cipher *)key->scheme->params)->cipher;
}

static void pmac_setup(const tc_mac_key *key, const uint8_t *secret) {
    cipher_of(key)->setup(key->state, secret);
}

static void pmac_start(const tc_mac_key *key, void *state, const uint8_t *nonce) {
    pmac_state *s = state;
    (void)key, (void)nonce;
    tc_fill(s, 0, sizeof *s);
    s->next = 1;
}

static void pmac_compute(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                         size_t size, uint8_t *tag) {
    pmac_state s;
    pmac_start(key, &s, nonce);
    key->scheme->ops->finish(key, &s, message, size, tag);
    tc_wipe(&s, sizeof s);
}

/* A run ends before the low byte of the block number wraps. */
static size_t run_length(const pmac_state *s, size_t count) {
    return tc_min(tc_min(count, RUN_BLOCKS), 256 - s->next % 256);
}

/* ---- PMAC1 ---------------------------------------------------------------------------------- */

static void pmac1_tweak(uint8_t tweak[16], uint32_t number, uint32_t domain) {
    tc_fill(tweak, 0, 12);
    tc_store_le32(tweak + 12, number << 8 | domain << 24);
}

static void pmac1_update(const tc_mac_key *key, void *state, const uint8_t *in, size_t size) {
    const pmac_cipher *on = key->scheme->params;
    pmac_state *s = state;
    uint8_t tweak[16], out[16 * RUN_BLOCKS];
    for (size_t count = size / 16, run; count; count -= run, in += 16 * run) {
        run = on->sum && s->next % 8 == 0 ? on->sum(key->state, s->x, s->next, in, count) : 0;
        if (!run) {
            run = run_length(s, on->sum ? tc_min(count, 8 - s->next % 8) : count);
            pmac1_tweak(tweak, s->next, 2);
            on->cipher->encrypt_run(key->state, tweak, 13, in, out, run);
            tc_xor_blocks(s->x, 16, out, run);
        }
        s->next += (uint32_t)run;
    }
    tc_wipe(out, tc_min(size, sizeof out));
}

static void pmac1_finish(const tc_mac_key *key, void *state, const uint8_t *in, size_t size,
                         uint8_t *tag) {
    pmac_state *s = state;
    size_t body = size ? (size - 1) / 16 * 16 : 0;
    uint8_t tweak[16], last[16];
    pmac1_update(key, s, in, body);
    tc_pad(last, 16, in + body, size - body);
    tc_xor(last, last, s->x, 16);
    pmac1_tweak(tweak, s->next, size - body < 16 ? 4 : 3);
    cipher_of(key)->encrypt(key->state, tweak, last, tag, 1);
    tc_wipe(last, sizeof last);
}

/* ---- PMAC2x --------------------------------------------------------------------------------- */

/* With `last` set, what is left after the whole blocks is padded and joins their last run. */
static void pmac2x_absorb(const tc_mac_key *key, pmac_state *s, const uint8_t *in, size_t size,
                          unsigned last) {
    const tc_tbc *cipher = cipher_of(key);
    const size_t n = cipher->block_bytes, total = size / n + last;
    uint8_t tweak[16] = {0}, blocks[16 * RUN_BLOCKS];
    for (size_t i = 0, run; i < total; i += run) {
        run = run_length(s, total - i);
        tc_pad(blocks, n * run, in + n * i, tc_min(size - n * i, n * run));
        tc_store_le32(tweak + 1, s->next);
        cipher->encrypt_run(key->state, tweak, 1, blocks, blocks, run);
        tc_xor_blocks(s->x, n, blocks, run);
        for (size_t j = 0; j < run; j++) {
            tc_xor(s->y, s->y, blocks + n * j, n);
            tc_double(s->y, n);
        }
        s->next += (uint32_t)run;
    }
    tc_wipe(blocks, n * tc_min(total, RUN_BLOCKS));
}

static void pmac2x_update(const tc_mac_key *key, void *state, const uint8_t *in, size_t size) {
    pmac2x_absorb(key, state, in, size, 0);
}

static void pmac2x_finish(const tc_mac_key *key, void *state, const uint8_t *in, size_t size,
                          uint8_t *tag) {
    const tc_tbc *cipher = cipher_of(key);
    const size_t n = cipher->block_bytes;
    pmac_state *s = state;
    struct {
        uint8_t tweaks[32], blocks[32];
    } t;
    pmac2x_absorb(key, s, in, size, 1);
    t.tweaks[0] = 2;
    tc_copy(t.tweaks + 1, s->y, n - 1);
    tc_copy(t.blocks, s->x, n);
    t.tweaks[n] = 3;
    tc_copy(t.tweaks + n + 1, s->x, n - 1);
    tc_copy(t.blocks + n, s->y, n);
    cipher->encrypt(key->state, t.tweaks, t.blocks, tag, key->tag_size > n ? 2 : 1);
    tc_wipe(&t, sizeof t);
}

/* ---- Descriptors ---------------------------------------------------------------------------- */

static const tc_mac_ops pmac1_ops = {pmac_setup, pmac_compute, pmac_start, pmac1_update,
                                     pmac1_finish};
static const tc_mac_ops pmac2x_ops = {pmac_setup, pmac_compute, pmac_start, pmac2x_update,
                                      pmac2x_finish};

#define PMAC(mode, on, CONSTANTS, text, n, tag, limit, sum)                                        \
    static const pmac_cipher mode##_on_##on = {&tc_##on, sum};                                     \
    const tc_mac tc_##mode##_##on = {                                                              \
        .name = #mode "-" text,                                                                    \
        .key_bytes = 16,                                                                           \
        .tag_bytes = tag,                                                                          \
        .block_bytes = n,                                                                          \
        .key_storage = CONSTANTS##_KEY_STORAGE,                                                    \
        .stream_storage = CONSTANTS##_STREAM_STORAGE,                                              \
        .max_message = limit,                                                                      \
        .ops = &mode##_ops,                                                                        \
        .params = &mode##_on_##on,                                                                 \
    }

#define PMAC1_LIMIT (65535ul * 16)

PMAC(pmac1, skinny_128_256, TC_PMAC1_SKINNY_128_256, "skinny-128-256", 16, 16, PMAC1_LIMIT, NULL);
PMAC(pmac1, deoxys_bc_256, TC_PMAC1_DEOXYS_BC_256, "deoxys-bc-256", 16, 16, PMAC1_LIMIT,
     TC_DEOXYS_PMAC1);
PMAC(pmac2x, skinny_64_192, TC_PMAC2X_SKINNY_64_192, "skinny-64-192", 8, 16, UINT32_MAX, NULL);
PMAC(pmac2x, skinny_128_256, TC_PMAC2X_SKINNY_128_256, "skinny-128-256", 16, 32, UINT32_MAX, NULL);
