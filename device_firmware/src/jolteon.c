/* Jolteon: independent blocks, whose inputs and outputs are summed into the last one's mask. */
#include "eevee.h"

static void encrypt(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in, uint8_t *out,
                    size_t count) {
    const size_t n = tc_eevee_cipher(key)->block_bytes;
#ifdef TC_PROFILE_SMALL
    for (; count; count--, in += n, out += n) {
        tc_xor(state->mask, state->mask, in, n);
        tc_eevee_leg0(key, state, 0x8002 + state->blocks++, in, out);
        tc_xor(state->mask, state->mask, out, n);
    }
#else
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    if (cipher->summed_run) {
        for (size_t run; count; count -= run, in += run * n, out += run * n) {
            const uint32_t first = 0x8002 + state->blocks;
            run = tc_min(count, 256 - first % 256);
            state->blocks += (uint32_t)run;
            tc_eevee_set_counter(state, cipher->tweak_bytes, first);
            cipher->summed_run(key->state, state->tweak, in, out, run, state->mask);
        }
        return;
    }
    tc_xor_blocks(state->mask, n, in, count);
    tc_eevee_counted(key, state, 0x8002 + state->blocks, in, out, count);
    tc_xor_blocks(state->mask, n, out, count);
    state->blocks += (uint32_t)count;
#endif
}

static void decrypt(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in, uint8_t *out,
                    size_t count) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    const size_t n = cipher->block_bytes;
    uint8_t block[TC_FORK_MAX_BLOCK];
    tc_xor_blocks(state->mask, n, in, count);
    for (size_t at = 0; at < count * n; at += n) {
        tc_eevee_set_counter(state, cipher->tweak_bytes, 0x8002 + state->blocks++);
        cipher->inverse(key->state, state->tweak, in + at, block, NULL);
        tc_xor(state->mask, state->mask, block, n);
        if (out)
            tc_copy(out + at, block, n);
    }
    tc_wipe(block, sizeof block);
}

/* Unlike the paper's, this tweak holds the block count, without which a record can be shortened. */
static void final_tweak(tc_eevee_state *state, size_t tweak_bytes, unsigned padded) {
    uint32_t m = state->blocks;
    tc_eevee_set_counter(state, tweak_bytes, m ? 0x4000 + 0x8000 * padded + m : 0x8000 + padded);
}

const tc_eevee_mode tc_jolteon = {
    TC_EEVEE_OPS(tc_eevee_decrypt), 0, 4, encrypt, decrypt, final_tweak};
const tc_eevee_mode tc_jolteon_encrypt_only = {TC_EEVEE_OPS(NULL), 0, 4, encrypt, NULL,
                                               final_tweak};
