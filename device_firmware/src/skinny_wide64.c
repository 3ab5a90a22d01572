/* SKINNY-64-192 on eight blocks. The round keys are spread over the blocks once per run, and the
 * counter's share of them is patched from batch to batch. */
#include "skinny_wide.h"

#include "transcipher.h"

#ifndef TC_PROFILE_SMALL

enum { ROUNDS = 40, BLOCK = 8 };

static const uint8_t orbit[] = TC_ORBIT(16);

/* Row 1 is as it stands after ShiftRows. */
typedef struct {
    uint32_t row[2][4];
} wide_key;

/* These three are assembly on the Cortex-M4. The state is indexed by row, then bit. */
void tc_skinny64_wide_rounds(uint32_t state[4][4], const wide_key *keys);
void tc_skinny64_spread_keys(wide_key *out, const tc_key_pair *keys);

/* Adds a cell of TK3, which has bit b of all blocks in byte b, to every second key. */
void tc_skinny64_add_cell(wide_key *keys, const uint8_t *offsets, uint32_t bits);

/* TK3's LFSR, on such a cell. */
TC_INLINE uint32_t step(uint32_t bits) {
    return tc_ror32(bits ^ bits >> 24, 8);
}

#if !TC_CORTEX_M4

/* Leaves bits 2 and 3 flipped. */
TC_INLINE void sbox(uint32_t y[4], const uint32_t x[4]) {
    y[3] = x[0] ^ (x[3] | x[2]);
    y[2] = x[3] ^ (x[2] | x[1]);
    y[1] = x[2] ^ (y[3] & ~x[1]);
    y[0] = x[1] ^ (y[3] & y[2]);
}

TC_INLINE void complemented_sbox(uint32_t y[4], const uint32_t x[4]) {
    y[3] = x[0] ^ (x[3] & x[2]);
    y[2] = x[3] ^ (x[2] & x[1]);
    y[1] = x[2] ^ (y[3] & x[1]);
    y[0] = x[1] ^ (y[3] & y[2]);
}

void tc_skinny64_wide_rounds(uint32_t state[4][4], const wide_key *keys) {
    for (const wide_key *key = keys; key < keys + ROUNDS; key++) {
        uint32_t a[4], b[4], c[4], d[4];
        sbox(a, state[0]);
        sbox(b, state[1]);
        complemented_sbox(c, state[2]);
        complemented_sbox(d, state[3]);
        c[1] ^= 0xff;
        TC_UNROLL
        for (unsigned j = 0; j < 4; j++) {
            state[1][j] = a[j] ^ key->row[0][j];
            state[2][j] = tc_rol32(b[j], 8) ^ key->row[1][j] ^ tc_rol32(c[j], 16);
            state[3][j] = state[1][j] ^ tc_rol32(c[j], 16);
            state[0][j] = state[3][j] ^ tc_rol32(d[j], 24);
        }
    }
}

void tc_skinny64_spread_keys(wide_key *out, const tc_key_pair *keys) {
    for (unsigned round = 0; round < ROUNDS; round++) {
        const unsigned bit = 4 * (round % 2), drift = TC_DRIFT(round, 1);
        TC_UNROLL
        for (unsigned j = 0; j < 4; j++) {
            const uint32_t word = keys[round / 2].word[j] ^ (0u - j / 2);
            out[round].row[0][j] = tc_spread(word, bit);
            out[round].row[1][j] = tc_spread(word, bit + 2 + 8 * (drift - 1));
        }
    }
}

void tc_skinny64_add_cell(wide_key *keys, const uint8_t *offsets, uint32_t bits) {
    for (unsigned t = 0; t < ROUNDS / 2; t++, bits = step(bits)) {
        uint8_t *cell = (uint8_t *)(keys + 2 * t) + offsets[t];
        TC_UNROLL
        for (unsigned b = 0; b < 4; b++)
            cell[4 * b] ^= (uint8_t)(bits >> 8 * b);
    }
}

#endif

static void add_cell(wide_key *keys, unsigned cell, uint32_t bits) {
    tc_skinny64_add_cell(keys + cell / 8, orbit + tc_orbit_start(cell),
                         cell / 8 ? step(bits) : bits);
}

/* Two rows of every block. They come as words[block], with bits at 16 row + 4 (column ^ 1) + bit.
 */
TC_INLINE void slice(uint32_t rows[2][4], const uint8_t *in, uint32_t flip) {
    uint32_t words[8];
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        words[i] = tc_load_le32(in + BLOCK * i);
    tc_exchange(words, 8, 1, 1);
    tc_exchange(words, 8, 2, 2);
    tc_exchange(words, 8, 4, 4);
    tc_reverse(words, 8, 4);
    tc_exchange(words, 8, 4, 8);
    tc_exchange(words, 8, 4, 16);
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        rows[i / 4][i % 4] = words[i] ^ flip;
}

TC_INLINE void unslice(uint8_t *out, uint32_t rows[2][4], uint32_t flip) {
    uint32_t words[8];
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        words[i] = rows[i / 4][i % 4] ^ flip;
    tc_exchange(words, 8, 4, 16);
    tc_exchange(words, 8, 4, 8);
    tc_reverse(words, 8, 4);
    tc_exchange(words, 8, 4, 4);
    tc_exchange(words, 8, 2, 2);
    tc_exchange(words, 8, 1, 1);
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        tc_store_le32(out + BLOCK * i, words[i]);
}

static TC_NOINLINE void run_batch(uint32_t state[4][4], const wide_key *keys, const uint8_t *in,
                                  uint8_t *out) {
    slice(state, in, 0);
    slice(state + 2, in + 4, UINT32_MAX);
    tc_skinny64_wide_rounds(state, keys);
    unslice(out, state, 0);
    unslice(out + 4, state + 2, UINT32_MAX);
}

/* Every second batch has the same low counter cell, so those are taken one after another. */
void tc_skinny64_wide(const tc_key_pair *keys, tc_counter counter, const uint8_t *in, uint8_t *out,
                      size_t count) {
    struct {
        wide_key keys[ROUNDS];
        uint32_t state[4][4], added[2];
        uint8_t blocks[TC_WIDE_BLOCKS * BLOCK];
    } work;
    tc_skinny64_spread_keys(work.keys, keys);
    work.added[0] = work.added[1] = 0;
    for (size_t start = 0; start < 2 * TC_WIDE_BLOCKS; start += TC_WIDE_BLOCKS) {
        for (size_t at = start; at < count; at += 2 * TC_WIDE_BLOCKS) {
            uint32_t cells[2];
            tc_slice_counters(cells, counter.first + (uint32_t)at, counter.in_keys);
            if (at == start)
                add_cell(work.keys, 2u * counter.byte + 1, cells[0] ^ work.added[0]);
            add_cell(work.keys, 2u * counter.byte, cells[1] ^ work.added[1]);
            work.added[0] = cells[0], work.added[1] = cells[1];

            if (count - at >= TC_WIDE_BLOCKS) {
                run_batch(work.state, work.keys, in + at * BLOCK, out + at * BLOCK);
            } else {
                for (size_t i = 0; i < TC_WIDE_BLOCKS; i++)
                    tc_copy_words(work.blocks + i * BLOCK, in + tc_min(at + i, count - 1) * BLOCK,
                                  BLOCK);
                run_batch(work.state, work.keys, work.blocks, work.blocks);
                for (size_t i = 0; i < count - at; i++)
                    tc_copy_words(out + (at + i) * BLOCK, work.blocks + i * BLOCK, BLOCK);
            }
        }
    }
    tc_wipe(&work, sizeof work);
}

#endif
