/* Espeon: each tweak is the preceding ciphertext, and ends in a flag byte. Blocks have 16 bytes. */
#include "distinct.h"
#include "eevee.h"

enum { BLOCK = 16, FIRST_COUNTER = 4, BLOCKS_ON_STACK = 32 };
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

/* Adds the 15 bytes that a wide tweak takes from the block before, shifted so that the sum tells
 * which of the two came first. Adding them again takes them out. */
static void add_older(uint8_t *blocks, size_t index, const uint8_t *nonce) {
    uint8_t *block = blocks + index * BLOCK;
    tc_xor(block + 1, block + 1, index ? block - BLOCK : nonce, BLOCK - 1);
}

/* The loop rule: no two chained tweaks of a record may be equal. Comparing them in less than
 * quadratic time takes memory of the record's size, for which a long one lends its output. A wide
 * tweak is folded into one block there. Equal tweaks stay equal, and honest ones collide with
 * probability 2^-128. */
static int has_no_loop(const tc_aead_key *key, const uint8_t *nonce, const uint8_t *body,
                       size_t count, uint8_t *out) {
    uint8_t own[BLOCKS_ON_STACK * BLOCK];
    uint8_t *blocks = count <= BLOCKS_ON_STACK ? own : out;
    tc_move(blocks, body, count * BLOCK);
    if (tc_eevee_cipher(key)->tweak_bytes == BLOCK)
        return tc_distinct(blocks, (uint32_t)count, BLOCK - 1);
    for (size_t i = count; i--;)
        add_older(blocks, i, nonce);
    const int distinct = tc_distinct(blocks, (uint32_t)count, BLOCK);
    for (size_t i = 0; i < count; i++)
        add_older(blocks, i, nonce);
    return distinct;
}

static tc_status decrypt_record(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                                uint8_t *out) {
    return tc_eevee_decrypt_if(has_no_loop, key, in, tag, out);
}

const tc_eevee_mode tc_espeon = {TC_EEVEE_OPS(decrypt_record), 1, 5, encrypt, decrypt, final_tweak};
const tc_eevee_mode tc_espeon_encrypt_only = {TC_EEVEE_OPS(NULL), 1, 5, encrypt, NULL, final_tweak};
