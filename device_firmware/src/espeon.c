/* Espeon: each tweak is the preceding ciphertext, and ends in a flag byte. Blocks have 16 bytes. */
#include "eevee.h"

enum { BLOCK = 16, FIRST_COUNTER = 4 };
enum { FLAG_CHAINED = 1, FLAG_FINAL = 2, FLAG_ONLY_PIECE = 4 };

/* H enters the first block and, unlike in the authors' code, not the mask as well: the two would
 * cancel in decryption, and leave the AD unauthenticated. */
static void begin(tc_eevee_state *state, size_t tweak_bytes) {
    if (!state->blocks) {
        tc_eevee_set_counter(state, tweak_bytes - 1, FIRST_COUNTER);
        tc_fill(state->mask, 0, BLOCK);
    }
}

static void chain(tc_eevee_state *state, size_t tweak_bytes, const uint8_t *ciphertext) {
    tc_copy(state->tweak + BLOCK, state->tweak, BLOCK);
    tc_copy(state->tweak, ciphertext, BLOCK);
    state->tweak[tweak_bytes - 1] = FLAG_CHAINED;
    state->blocks++;
}

static void encrypt(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in, uint8_t *out,
                    size_t count) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    begin(state, cipher->tweak_bytes);
    for (; count; count--, in += BLOCK, out += BLOCK) {
        tc_xor(state->mask, state->mask, in, BLOCK);
        if (!state->blocks)
            tc_xor(state->carry, state->carry, in, BLOCK);
        cipher->forward(key->state, state->tweak, state->blocks ? in : state->carry, out, NULL);
        chain(state, cipher->tweak_bytes, out);
    }
}

static void decrypt(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in, uint8_t *out,
                    size_t count) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    uint8_t block[BLOCK];
    begin(state, cipher->tweak_bytes);
    for (size_t at = 0; at < count * BLOCK; at += BLOCK) {
        cipher->inverse(key->state, state->tweak, in + at, block, NULL);
        if (!state->blocks)
            tc_xor(block, block, state->carry, BLOCK);
        tc_xor(state->mask, state->mask, block, BLOCK);
        chain(state, cipher->tweak_bytes, in + at);
        if (out)
            tc_copy(out + at, block, BLOCK);
    }
    tc_wipe(block, sizeof block);
}

static void final_tweak(tc_eevee_state *state, size_t tweak_bytes, unsigned padded) {
    if (!state->blocks)
        tc_eevee_set_counter(state, tweak_bytes - 1, FIRST_COUNTER);
    state->tweak[tweak_bytes - 1] =
        (uint8_t)((state->blocks ? FLAG_FINAL : FLAG_ONLY_PIECE) + padded);
}

const tc_eevee_mode tc_espeon = {
    TC_EEVEE_OPS(tc_eevee_decrypt), 1, 5, encrypt, decrypt, final_tweak};
const tc_eevee_mode tc_espeon_encrypt_only = {TC_EEVEE_OPS(NULL), 1, 5, encrypt, NULL, final_tweak};
