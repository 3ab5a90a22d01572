#include "deoxys.h"

#include "aes_ni.h"
#include "transcipher.h"

TC_STATIC_ASSERT(sizeof(tc_deoxys_key) + 15 * 16 <= TC_DEOXYS_BC_256_STORAGE, deoxys_256);
TC_STATIC_ASSERT(sizeof(tc_deoxys_key) + 17 * 16 <= TC_DEOXYS_BC_384_STORAGE, deoxys_384);

/* The key is TK2 with 14 rounds and TK3 with 16. The two LFSRs are each other's inverse. */
static void deoxys_setup(tc_deoxys_key *key, const uint8_t secret[16], unsigned rounds) {
    static const uint8_t h[16] = {TC_DEOXYS_H_BYTES};
    uint8_t word[16], next[16];
    unsigned rcon = 0x2f;
    key->rounds = rounds;
    tc_copy(word, secret, 16);
    for (unsigned k = 0; k <= rounds; k++, rcon = rcon << 1 ^ (rcon >> 7) * 0x11b) {
        for (unsigned i = 0; i < 16; i++) {
            unsigned x = word[h[i]];
            next[i] = (uint8_t)(rounds == 14 ? x << 1 | ((x >> 7 ^ x >> 5) & 1)
                                             : x >> 1 | (x ^ x >> 6) << 7);
        }
        tc_store_le32(word, tc_load_le32(word) ^ 0x08040201);
        tc_store_le32(word + 4, tc_load_le32(word + 4) ^ rcon * 0x01010101);
        tc_aes_round_key_setup(&key->keys[k], k, word);
        tc_copy(word, next, 16);
    }
    tc_wipe(word, sizeof word);
    tc_wipe(next, sizeof next);
}

static void deoxys_setup_256(void *key, const uint8_t *secret) {
    deoxys_setup(key, secret, 14);
}

static void deoxys_setup_384(void *key, const uint8_t *secret) {
    deoxys_setup(key, secret, 16);
}

static size_t tweak_size(const tc_deoxys_key *key) {
    return key->rounds == 14 ? 16 : 32;
}

/* Adds a tweak word as it stands after k updates. h takes position (r, c) from (r + 1, c + r), and
 * frame k takes up the dependence on r, so what is left moves all bytes alike. */
static void add_tweak(uint32_t q[8], const uint32_t word[8], unsigned k) {
    TC_SLICE_UNROLL
    for (unsigned i = 0; i < 8; i++)
        q[i] ^= tc_slice_move(word[i], k, k * (k - 1) / 2);
}

static void deoxys_encrypt(const void *expanded, const uint8_t *tweaks, const uint8_t *in,
                           uint8_t *out, size_t count) {
    const tc_deoxys_key *key = expanded;
    const size_t size = tweak_size(key);
    /* The LFSR of TK2 moves its planes up by one, so they are a window that slides down `tk2`. */
    struct {
        uint32_t q[8], tweak[8], tk1[8], tk2[8 + 16];
    } t;
    TC_RETURN_IF_AESNI(tc_deoxys_ni_encrypt(key, tweaks, in, out, count));
    for (size_t i = 0; i < count; i += 2) {
        size_t j = tc_min(i + 1, count - 1);
        uint32_t *tk2 = t.tk2 + 16;
        tc_slice_pack(t.q, in + 16 * i, in + 16 * j);
        tc_slice_pack(t.tk1, tweaks + size * i + size - 16, tweaks + size * j + size - 16);
        if (size == 32)
            tc_slice_pack(tk2, tweaks + size * i, tweaks + size * j);
        tc_slice_add_key(t.q, &key->keys[0]);
        for (unsigned k = 0;;) {
            if (size == 32) {
                TC_SLICE_UNROLL
                for (unsigned plane = 0; plane < 8; plane++)
                    t.tweak[plane] = t.tk1[plane] ^ tk2[plane];
            }
            add_tweak(t.q, size == 32 ? t.tweak : t.tk1, k);
            if (k++ == key->rounds)
                break;
            tc_slice_rounds(t.q, key->keys, k, k);
            if (size == 32) {
                tk2--;
                tk2[0] = tk2[8] ^ tk2[6];
            }
        }
        tc_slice_shift_rows(t.q, key->rounds);
        tc_slice_unpack(out + 16 * i, out + 16 * j, t.q);
    }
    tc_wipe(&t, sizeof t);
}

/* The tweak's schedule is a small part of a call here, so a run saves nothing. */
static void deoxys_encrypt_run(const void *key, const uint8_t *tweak, size_t counter_at,
                               const uint8_t *in, uint8_t *out, size_t count) {
    const size_t size = tweak_size(key);
    uint8_t tweaks[64];
    tc_copy(tweaks, tweak, size);
    tc_copy(tweaks + size, tweak, size);
    for (size_t i = 0; i < count; i += 2) {
        tweaks[counter_at] = (uint8_t)(tweak[counter_at] + i);
        tweaks[size + counter_at] = (uint8_t)(tweak[counter_at] + i + 1);
        deoxys_encrypt(key, tweaks, in + 16 * i, out + 16 * i, tc_min(count - i, 2));
    }
    tc_wipe(tweaks, sizeof tweaks);
}

#define DEOXYS(bits, tweak)                                                                        \
    const tc_tbc tc_deoxys_bc_##bits = {                                                           \
        .block_bytes = 16,                                                                         \
        .tweak_bytes = tweak,                                                                      \
        .setup = deoxys_setup_##bits,                                                              \
        .encrypt = deoxys_encrypt,                                                                 \
        .encrypt_run = deoxys_encrypt_run,                                                         \
    }

DEOXYS(256, 16);
DEOXYS(384, 32);
