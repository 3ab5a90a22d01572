#include "zmac.h"

#include "deoxys.h"
#include "deoxys_ni.h"

TC_STATIC_ASSERT(sizeof(tc_zmac_key) == TC_ZMAC_STORAGE(0), zmac_key);
TC_STATIC_ASSERT(sizeof(tc_zmac_state) <= TC_ZMAC_STREAM_STORAGE, zmac_state);

void tc_zmac_setup(tc_zmac_key *key, const tc_zmac_cipher *on, const uint8_t secret[16]) {
    const size_t w = on->cipher->tweak_bytes;
    uint8_t tweaks[64] = {0};
    tweaks[w - 1] = tweaks[2 * w - 1] = TC_ZMAC_MASK;
    tweaks[2 * w - 2] = 1;
    on->cipher->setup(key->cipher, secret);
    tc_fill(key->masks, 0, sizeof key->masks);
    on->cipher->encrypt(key->cipher, tweaks, key->masks, key->masks, 2);
}

static void start_state(tc_zmac_state *s, const tc_zmac_key *key, const tc_zmac_cipher *on) {
    const size_t n = on->cipher->block_bytes;
    tc_fill(s, 0, sizeof *s);
    tc_copy(s->left, key->masks, n);
    tc_copy(s->right, key->masks + n, n);
}

void tc_zmac_start(tc_zmac *z, const tc_zmac_key *key, const tc_zmac_cipher *on) {
    z->on = on, z->key = key, z->waiting = 0;
    start_state(&z->state, key, on);
}

/* Makes the waiting calls. Sums run over whole words, so V's last byte is junk until the end. */
static void flush(tc_zmac *z) {
    const size_t n = z->on->cipher->block_bytes;
    if (!z->waiting)
        return;
    z->on->cipher->encrypt(z->key->cipher, z->tweaks, z->blocks, z->blocks, z->waiting);
    for (size_t i = 0; i < z->waiting; i++) {
        tc_xor(z->state.v, z->state.v, z->blocks + n * i, n);
        tc_xor(z->state.u, z->state.u, z->blocks + n * i, n);
        tc_double(z->state.u, n);
    }
    z->waiting = 0;
}

static void absorb_block(tc_zmac *z, const uint8_t *block) {
    const size_t n = z->on->cipher->block_bytes, w = z->on->cipher->tweak_bytes;
    tc_zmac_state *s = &z->state;
    uint8_t *tweak = z->tweaks + w * z->waiting;
    tc_xor(z->blocks + n * z->waiting, block, s->left, n);
    tc_copy(tweak, block + n, w - 1);
    tweak[w - 1] = 0;
    tc_xor(s->v, s->v, tweak, w);
    tc_xor(tweak, tweak, s->right, n);
    tweak[w - 1] = TC_ZMAC_HASH;
    tc_double(s->left, n);
    tc_double(s->right, n);
    if (++z->waiting == TC_ZMAC_BATCH)
        flush(z);
}

int tc_zmac_absorb(tc_zmac *z, const uint8_t *in, size_t size) {
    const size_t block = z->on->cipher->block_bytes + z->on->cipher->tweak_bytes - 1u;
    const int empty = size == 0;
    if (z->on->hash && size >= 8 * block) {
        flush(z);
        size_t taken = block * z->on->hash(z->key->cipher, &z->state, in, size / block);
        in += taken, size -= taken;
    }
    for (; size >= block; in += block, size -= block)
        absorb_block(z, in);
    if (!size && !empty)
        return 0;
    uint8_t last[TC_MAX_MAC_BLOCK_BYTES];
    tc_pad(last, block, in, size);
    absorb_block(z, last);
    tc_wipe(last, block);
    return 1;
}

/* ZFIN, with V as the tweak and U as the input, as in the paper's Figure 1. */
void tc_zmac_finish(tc_zmac *z, int padded, uint8_t *tag, size_t halves) {
    const tc_tbc *cipher = z->on->cipher;
    const size_t n = cipher->block_bytes, domain_at = cipher->tweak_bytes - 1u;
    uint8_t calls[4 * 16];
    flush(z);
    z->state.v[domain_at] = padded ? 4 : 0;
    for (size_t i = 0; i < 2 * halves; i++)
        tc_copy(calls + n * i, z->state.u, n);
    cipher->encrypt_run(z->key->cipher, z->state.v, domain_at, calls, calls, 2 * halves);
    for (size_t i = 0; i < halves; i++)
        tc_xor(tag + n * i, calls + 2 * n * i, calls + 2 * n * i + n, n);
    tc_wipe(calls, sizeof calls);
    tc_wipe(z, sizeof *z);
}

/* ---- The MAC -------------------------------------------------------------------------------- */

static void zmac_setup(const tc_mac_key *key, const uint8_t *secret) {
    tc_zmac_setup(key->state, key->scheme->params, secret);
}

static void zmac_start(const tc_mac_key *key, void *state, const uint8_t *nonce) {
    (void)nonce;
    start_state(state, key->state, key->scheme->params);
}

static void resume(tc_zmac *z, const tc_mac_key *key, const tc_zmac_state *state) {
    z->on = key->scheme->params, z->key = key->state, z->waiting = 0;
    z->state = *state;
}

static void zmac_update(const tc_mac_key *key, void *state, const uint8_t *in, size_t size) {
    tc_zmac z;
    resume(&z, key, state);
    tc_zmac_absorb(&z, in, size);
    flush(&z);
    *(tc_zmac_state *)state = z.state;
    tc_wipe(&z, sizeof z);
}

/* A tag that is cut to one cipher block needs only two of the four final calls. */
static void conclude(tc_zmac *z, const tc_mac_key *key, const uint8_t *in, size_t size,
                     uint8_t *tag) {
    size_t halves = key->tag_size > z->on->cipher->block_bytes ? 2 : 1;
    tc_zmac_finish(z, tc_zmac_absorb(z, in, size), tag, halves);
}

static void zmac_finish(const tc_mac_key *key, void *state, const uint8_t *in, size_t size,
                        uint8_t *tag) {
    tc_zmac z;
    resume(&z, key, state);
    conclude(&z, key, in, size, tag);
}

static void zmac_compute(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                         size_t size, uint8_t *tag) {
    tc_zmac z;
    (void)nonce;
    tc_zmac_start(&z, key->state, key->scheme->params);
    conclude(&z, key, message, size, tag);
}

static const tc_mac_ops zmac_ops = {zmac_setup, zmac_compute, zmac_start, zmac_update, zmac_finish};

#define ZMAC(on, ON, text, n, w, hash, keystream)                                                  \
    const tc_zmac_cipher tc_zmac_on_##on = {&tc_##on, hash, keystream};                            \
    const tc_mac tc_zmac_##on = {                                                                  \
        .name = "zmac-" text,                                                                      \
        .key_bytes = 16,                                                                           \
        .tag_bytes = 2 * n,                                                                        \
        .block_bytes = n + w - 1,                                                                  \
        .key_storage = TC_ZMAC_##ON##_KEY_STORAGE,                                                 \
        .stream_storage = TC_ZMAC_##ON##_STREAM_STORAGE,                                           \
        .max_message = UINT32_MAX,                                                                 \
        .ops = &zmac_ops,                                                                          \
        .params = &tc_zmac_on_##on,                                                                \
    }

ZMAC(skinny_64_192, SKINNY_64_192, "skinny-64-192", 8, 8, NULL, NULL);
ZMAC(skinny_128_256, SKINNY_128_256, "skinny-128-256", 16, 16, NULL, NULL);
ZMAC(skinny_128_384, SKINNY_128_384, "skinny-128-384", 16, 32, NULL, NULL);
ZMAC(deoxys_bc_256, DEOXYS_BC_256, "deoxys-bc-256", 16, 16, TC_DEOXYS_ZHASH, TC_DEOXYS_KEYSTREAM);
ZMAC(deoxys_bc_384, DEOXYS_BC_384, "deoxys-bc-384", 16, 32, TC_DEOXYS_ZHASH, TC_DEOXYS_KEYSTREAM);
