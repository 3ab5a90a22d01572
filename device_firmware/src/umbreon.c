/* Umbreon: leg 1 of each block masks the next block's input, and all of them mask the last. */
#include "eevee.h"

static void next_tweak(tc_eevee_state *state, const tc_forkcipher *cipher) {
    tc_eevee_set_counter(state, cipher->tweak_bytes, 0x8001 + ++state->blocks);
}

static void encrypt(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in, uint8_t *out,
                    size_t count) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    const size_t n = cipher->block_bytes;
#ifndef TC_PROFILE_SMALL
    while (cipher->chain_run && count) {
        next_tweak(state, cipher);
        const size_t run = tc_min(count, 256u - state->tweak[cipher->tweak_bytes - 1]);
        cipher->chain_run(key->state, state->tweak, in, out, run, state->carry, state->mask);
        state->blocks += (uint32_t)run - 1;
        in += run * n, out += run * n, count -= run;
    }
#endif
    for (; count; count--, in += n, out += n) {
        next_tweak(state, cipher);
        tc_xor(state->carry, state->carry, in, n);
        cipher->forward(key->state, state->tweak, state->carry, out, state->carry);
        tc_xor(state->mask, state->mask, state->carry, n);
    }
}

static void decrypt(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in, uint8_t *out,
                    size_t count) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    const size_t n = cipher->block_bytes;
    uint8_t input[TC_FORK_MAX_BLOCK], leg1[TC_FORK_MAX_BLOCK];
    for (size_t at = 0; at < count * n; at += n) {
        next_tweak(state, cipher);
        cipher->inverse(key->state, state->tweak, in + at, input, leg1);
        if (out)
            tc_xor(out + at, input, state->carry, n);
        tc_copy(state->carry, leg1, n);
        tc_xor(state->mask, state->mask, leg1, n);
    }
    tc_wipe(input, sizeof input);
    tc_wipe(leg1, sizeof leg1);
}

static void final_tweak(tc_eevee_state *state, size_t tweak_bytes, unsigned padded) {
    tc_eevee_set_counter(state, tweak_bytes, 0x8000 + padded);
}

const tc_eevee_mode tc_umbreon = {
    TC_EEVEE_OPS(tc_eevee_decrypt), 0, 4, encrypt, decrypt, final_tweak};
const tc_eevee_mode tc_umbreon_encrypt_only = {TC_EEVEE_OPS(NULL), 0, 4, encrypt, NULL,
                                               final_tweak};
