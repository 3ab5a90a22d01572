/* The AES forkcipher, and Umbreon, Jolteon and Espeon on it.
 *
 * The key is an AES key and a hash key K. Leg b of X is AES(X ^ h) ^ h, where in GCM's field
 * h = T1 K + b K^2 for a 16-byte tweak and h = T1 K + T2 K^2 + b K^3 for a 32-byte one. */
#include "aes.h"
#include "eevee.h"
#include "polyval.h"

typedef struct {
    tc_aes_key cipher;
    tc_polyval_key hash;
    uint8_t leg1_term[16];
    uint32_t tweak_bytes;
} fork_key;

TC_STATIC_ASSERT(sizeof(fork_key) <= TC_AES_FORK_STORAGE, aes_fork_key);

/* Horner's rule takes the highest power first, so the blocks go into GHASH from last to first. */
static void hash_blocks(const fork_key *k, const uint8_t *blocks, size_t size, uint8_t h[16]) {
    tc_polyval sum = {{0}};
    for (; size; size -= 16)
        tc_polyval_absorb(&sum, &k->hash, blocks + size - 16, 16);
    tc_polyval_finish(&sum, &k->hash, h);
}

static void fork_setup(fork_key *k, const uint8_t secret[32], uint32_t tweak_bytes) {
    uint8_t leg1_alone[48] = {0};
    leg1_alone[tweak_bytes] = 0x80;
    tc_aes_setup(&k->cipher, secret);
    tc_ghash_setup(&k->hash, secret + 16);
    k->tweak_bytes = tweak_bytes;
    hash_blocks(k, leg1_alone, tweak_bytes + 16, k->leg1_term);
}

static void fork_setup_16(void *key, const uint8_t *secret) {
    fork_setup(key, secret, 16);
}

static void fork_setup_32(void *key, const uint8_t *secret) {
    fork_setup(key, secret, 32);
}

/* The two legs are the two lanes of one call. */
static void fork_forward(const void *key, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                         uint8_t *leg1) {
    const fork_key *k = key;
    struct {
        uint8_t h[32], x[32];
    } t;
    hash_blocks(k, tweak, k->tweak_bytes, t.h);
    tc_xor(t.x, in, t.h, 16);
    if (leg1) {
        tc_xor(t.h + 16, t.h, k->leg1_term, 16);
        tc_xor(t.x + 16, in, t.h + 16, 16);
    }
    tc_aes_encipher(&k->cipher, t.x, t.x, leg1 ? 2 : 1);
    tc_xor(leg0, t.x, t.h, 16);
    if (leg1)
        tc_xor(leg1, t.x + 16, t.h + 16, 16);
    tc_wipe(&t, sizeof t);
}

static void fork_inverse(const void *key, const uint8_t *tweak, const uint8_t *leg0, uint8_t *in,
                         uint8_t *leg1) {
    const fork_key *k = key;
    struct {
        uint8_t h[16], x[16];
    } t;
    hash_blocks(k, tweak, k->tweak_bytes, t.h);
    tc_xor(t.x, leg0, t.h, 16);
    tc_aes_decipher(&k->cipher, t.x, t.x);
    tc_xor(in, t.x, t.h, 16);
    if (leg1) {
        tc_xor(t.h, t.h, k->leg1_term, 16);
        tc_xor(t.x, t.x, k->leg1_term, 16);
        tc_aes_encipher(&k->cipher, t.x, t.x, 1);
        tc_xor(leg1, t.x, t.h, 16);
    }
    tc_wipe(&t, sizeof t);
}

static void fork_forward_run(const void *key, const uint8_t *tweak, const uint8_t *in,
                             uint8_t *leg0, size_t count) {
    const fork_key *k = key;
    struct {
        uint8_t tweak[32], h[32], x[32];
    } t;
    tc_copy(t.tweak, tweak, k->tweak_bytes);
    for (size_t i = 0; i < count; i += 2) {
        size_t lanes = tc_min(count - i, 2);
        for (size_t j = 0; j < lanes; j++) {
            hash_blocks(k, t.tweak, k->tweak_bytes, t.h + 16 * j);
            t.tweak[k->tweak_bytes - 1]++;
        }
        tc_xor(t.x, in + 16 * i, t.h, 16 * lanes);
        tc_aes_encipher(&k->cipher, t.x, t.x, lanes);
        tc_xor(leg0 + 16 * i, t.x, t.h, 16 * lanes);
    }
    tc_wipe(&t, sizeof t);
}

#define AES_FORK(bytes, inverse_call)                                                              \
    {                                                                                              \
        .block_bytes = 16, .tweak_bytes = bytes, .setup = fork_setup_##bytes,                      \
        .forward = fork_forward, .inverse = inverse_call, .forward_run = fork_forward_run          \
    }

static const tc_forkcipher short_tweak = AES_FORK(16, fork_inverse);
static const tc_forkcipher short_tweak_forward = AES_FORK(16, NULL);
static const tc_forkcipher long_tweak = AES_FORK(32, fork_inverse);
static const tc_forkcipher long_tweak_forward = AES_FORK(32, NULL);

#define DESCRIPTOR(text, mode, cipher, nonce, message_limit, ad_limit)                             \
    {                                                                                              \
        .name = text, .key_bytes = 32, .nonce_bytes = nonce, .tag_bytes = 16, .block_bytes = 16,   \
        .key_storage = TC_AES_FORK_STORAGE, .stream_storage = TC_EEVEE_STREAM_STORAGE,             \
        .max_message = message_limit, .max_ad = ad_limit, .needs_input = 1, .ops = &mode.ops,      \
        .params = &cipher                                                                          \
    }

#define SCHEME(mode, cipher, nonce, message_limit, ad_limit)                                       \
    static const char mode##_name[] = #mode "-aes-128";                                            \
    const tc_aead tc_##mode##_aes_128 =                                                            \
        DESCRIPTOR(mode##_name, tc_##mode, cipher, nonce, message_limit, ad_limit);                \
    const tc_aead tc_##mode##_aes_128_encrypt_only = DESCRIPTOR(                                   \
        mode##_name, tc_##mode##_encrypt_only, cipher##_forward, nonce, message_limit, ad_limit)

SCHEME(umbreon, short_tweak, 14, 524272, 524240);
SCHEME(jolteon, short_tweak, 14, 262128, 262096);
SCHEME(espeon, long_tweak, 16, UINT32_MAX, 1048512);
