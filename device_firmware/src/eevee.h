/* Umbreon, Jolteon and Espeon on any forkcipher.
 *
 * A descriptor names one of these operation tables, has a tc_forkcipher as its `params`, that
 * cipher's expanded key as its key storage and TC_EEVEE_STREAM_STORAGE, and sets `needs_input`.
 *
 * The modes share associated data and the final call (eevee.c), and differ in their tweaks and in
 * how they treat the blocks before the last piece (umbreon.c, jolteon.c, espeon.c).
 */
#ifndef TC_EEVEE_H
#define TC_EEVEE_H

#include "forkcipher.h"
#include "scheme.h"

typedef struct {
    uint32_t blocks;                  /* message blocks so far */
    uint8_t tweak[TC_FORK_MAX_TWEAK]; /* begins with the nonce, until Espeon chains */
    uint8_t mask[TC_FORK_MAX_BLOCK];  /* D; before the message, the sum S over the AD */
    uint8_t carry[TC_FORK_MAX_BLOCK]; /* H or Y; before the message, the last AD piece */
    uint8_t ad_pending, ad_padded;    /* whether that piece is still waiting, and is short */
} tc_eevee_state;

/* Handles count >= 1 blocks that are not the last piece. */
typedef void tc_eevee_body(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in,
                           uint8_t *out, size_t count);

/* Whether to accept a record whose tag is right, from its `count` blocks before the last piece. It
 * may copy them to `out`, which is `body` itself or apart from it. */
typedef int tc_eevee_rule(const tc_aead_key *key, const uint8_t *nonce, const uint8_t *body,
                          size_t count, uint8_t *out);

typedef struct {
    tc_aead_ops ops;
    uint8_t counter_end; /* how far the 16-bit counter ends before the end of the tweak */
    uint8_t first_ad;    /* the counter of the first AD block */
    tc_eevee_body *encrypt;
    tc_eevee_body *decrypt; /* `out` may be NULL */
    void (*final_tweak)(tc_eevee_state *state, size_t tweak_bytes, unsigned padded);
} tc_eevee_mode;

extern const tc_eevee_mode tc_umbreon, tc_jolteon, tc_espeon;
extern const tc_eevee_mode tc_umbreon_encrypt_only, tc_jolteon_encrypt_only, tc_espeon_encrypt_only;

/* ---- For the three modes -------------------------------------------------------------------- */

tc_status tc_eevee_setup(const tc_aead_key *key, const uint8_t *secret);
void tc_eevee_encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out, uint8_t *tag);
tc_status tc_eevee_decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                           uint8_t *out);
tc_status tc_eevee_decrypt_if(tc_eevee_rule *rule, const tc_aead_key *key, const tc_aead_input *in,
                              const uint8_t *tag, uint8_t *out);
void tc_eevee_start(const tc_aead_key *key, void *state, const uint8_t *nonce, const uint8_t *ad,
                    size_t ad_size);
void tc_eevee_update(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                     uint8_t *out);
void tc_eevee_finish(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                     uint8_t *out, uint8_t *tag);

#define TC_EEVEE_OPS(decrypt_operation)                                                            \
    {                                                                                              \
        .setup = tc_eevee_setup, .encrypt = tc_eevee_encrypt, .decrypt = decrypt_operation,        \
        .start = tc_eevee_start, .update = tc_eevee_update, .finish = tc_eevee_finish              \
    }

/* Leg 0 of `count` blocks, under the counters from `first` on. */
void tc_eevee_counted(const tc_aead_key *key, tc_eevee_state *state, uint32_t first,
                      const uint8_t *in, uint8_t *out, size_t count);

TC_INLINE const tc_forkcipher *tc_eevee_cipher(const tc_aead_key *key) {
    return key->scheme->params;
}

/* Writes the counter that ends at tweak[end - 1]. */
TC_INLINE void tc_eevee_set_counter(tc_eevee_state *state, size_t end, uint32_t counter) {
    state->tweak[end - 2] = (uint8_t)(counter >> 8);
    state->tweak[end - 1] = (uint8_t)counter;
}

TC_INLINE const tc_eevee_mode *tc_eevee_mode_of(const tc_aead_key *key) {
    return (const tc_eevee_mode *)key->scheme->ops;
}

/* Leg 0 of one block under a counter. Inline, to spare the small profile a stack frame. */
TC_INLINE void tc_eevee_leg0(const tc_aead_key *key, tc_eevee_state *state, uint32_t counter,
                             const uint8_t *in, uint8_t *out) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    tc_eevee_set_counter(state, (size_t)cipher->tweak_bytes - tc_eevee_mode_of(key)->counter_end,
                         counter);
    cipher->forward(key->state, state->tweak, in, out, NULL);
}

#endif
