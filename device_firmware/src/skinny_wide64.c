/* SKINNY-64-192 on eight blocks. The round keys are spread over the blocks once per run, and the
 * counter's share of them is patched from batch to batch.
 *
 * Before they are spread, the keys of two rounds are a tc_half, with the odd round in the high
 * nibbles. TK3's LFSR then works in place: in pair p, bit j of a cell is bit (j + p) % 4 of its
 * nibble.
 */
#include "skinny_wide.h"

#include "ct.h"

#ifndef TC_PROFILE_SMALL

enum { ROUNDS = 40, BLOCK = 8 };

static const uint8_t orbit[] = TC_ORBIT(16);

/* Row 1 is as it stands after ShiftRows. */
typedef struct {
    uint32_t row[2][4];
} wide_key;

/* The assembly knows this layout. */
typedef struct {
    uint32_t spilled_rows[2][4];
    uint8_t sum[BLOCK];
    const uint8_t *in; /* eight blocks */
    uint8_t *out;
    wide_key keys[ROUNDS];
} wide_work;

#if TC_CORTEX_M4
TC_STATIC_ASSERT(offsetof(wide_work, keys) == 48 && sizeof(wide_work) == 48 + 40 * 32, wide_work);
#endif

typedef struct {
    const tc_wide64_key *key;
    const uint8_t *tweak, *in;
    uint8_t *out, *sum;
    size_t counter_at, count, at; /* `at` is the first block of the batch in hand */
    uint32_t first;               /* the counter of block 0 */
    uint32_t added[2];            /* the counter's cells, as far as they are patched in */
    uint32_t short_batch[TC_WIDE_BLOCKS * BLOCK / 4];
} wide_run;

/* The first expands the keys and prepares a batch. The second completes one, and prepares another
 * or else wipes the work and returns 0. */
void tc_skinny64_first_batch(wide_run *run, wide_work *work);
int tc_skinny64_next_batch(wide_run *run, wide_work *work);

/* These three are assembly on the Cortex-M4. The rounds call the two above, and not the other way
 * round, so that the work lies in their own stack frame and takes no register to address. */
void tc_skinny64_run_batches(wide_run *run);
void tc_skinny64_spread_keys(wide_key *out, const tc_wide64_key *key, uint32_t tweak_upper,
                             uint32_t tweak_lower);

/* Adds a cell of TK3, which has bit b of all blocks in byte b, to every second key. */
void tc_skinny64_add_cell(wide_key *keys, const uint8_t *offsets, uint32_t bits);

/* The Cortex-M4's shortcuts for a cell that is 8, or 12, in some `blocks` and 0 in the others. */
void tc_skinny64_add_cell_8(wide_key *keys, const uint8_t *offsets, uint32_t blocks);
void tc_skinny64_add_cell_12(wide_key *keys, const uint8_t *offsets, uint32_t blocks);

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

static void rounds(uint32_t state[4][4], const wide_key *keys) {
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

/* Two rows of every block. They come as words[block], with bits at
 * 16 row + 4 (column ^ 1) + bit. */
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

static void add_blocks(uint8_t *sum, const uint8_t *blocks) {
    for (unsigned i = 0; i < TC_WIDE_BLOCKS; i++)
        tc_xor_words(sum, blocks + i * BLOCK, BLOCK);
}

void tc_skinny64_run_batches(wide_run *run) {
    wide_work work;
    uint32_t state[4][4]; /* by row, then bit */
    tc_skinny64_first_batch(run, &work);
    do {
        add_blocks(work.sum, work.in);
        slice(state, work.in, 0);
        slice(state + 2, work.in + 4, UINT32_MAX);
        rounds(state, work.keys);
        unslice(work.out, state, 0);
        unslice(work.out + 4, state + 2, UINT32_MAX);
        add_blocks(work.sum, work.out);
    } while (tc_skinny64_next_batch(run, &work));
    tc_wipe_words(state, sizeof state);
}

TC_INLINE uint32_t step_in_place(uint32_t x, unsigned pair) {
    return x ^ (x >> (pair + 3) % 4 & TC_NIBBLES) << pair % 4;
}

void tc_skinny64_spread_keys(wide_key *out, const tc_wide64_key *key, uint32_t tweak_upper,
                             uint32_t tweak_lower) {
    tc_half tweak = {tweak_upper, tweak_lower};
    for (unsigned pair = 0; pair < ROUNDS / 2; pair++, out += 2) {
        TC_UNROLL
        for (unsigned i = 0; i < 8; i++) {
            const unsigned odd = i / 4, j = i % 4, bit = 4 * odd + (j + pair) % 4;
            out[odd].row[0][j] = tc_spread(key->pair[pair].upper ^ tweak.upper, bit);
            out[odd].row[1][j] = tc_spread(key->pair[pair].lower ^ tweak.lower, bit + 24);
        }
        tweak = tc_permute_half(tweak);
        tweak = (tc_half){step_in_place(tweak.upper, pair), step_in_place(tweak.lower, pair)};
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

/* The shortcuts take a counter's commonest changes, of 8 and of 16. A counter is public. */
TC_INLINE void add_cell(wide_key *keys, unsigned cell, uint32_t bits) {
    const uint8_t *offsets = orbit + tc_orbit_start(cell);
    if (cell / 8)
        keys++, bits = step(bits);
#if TC_CORTEX_M4
    const uint32_t blocks = bits >> 24;
    if (bits == blocks << 24)
        tc_skinny64_add_cell_8(keys, offsets, blocks);
    else if (bits == (blocks << 24 | blocks << 16))
        tc_skinny64_add_cell_12(keys, offsets, blocks);
    else
#endif
        tc_skinny64_add_cell(keys, offsets, bits);
}

/* Bits 2 and 3 are flipped, as the S-box leaves them so. */
void tc_skinny64_wide_setup(tc_wide64_key *key, const tc_key_pair *pairs) {
    for (unsigned first = 0; first < ROUNDS / 2; first += 4) {
        TC_UNROLL
        for (unsigned p = 0; p < 4; p++) {
            uint32_t bits[4];
            TC_UNROLL
            for (unsigned j = 0; j < 4; j++)
                bits[(j + p) % 4] = pairs[first + p].word[j] ^ (0u - j / 2);
            uint32_t upper = tc_ct_select(TC_LOW_HALVES, bits[0], bits[1]);
            uint32_t lower = tc_ct_select(TC_LOW_HALVES, bits[2], bits[3]);
            tc_swap_bits(&upper, &lower, 2);
            lower = tc_ct_select(TC_TOP_ROWS, tc_ror32(lower, 8 * TC_DRIFT(2 * p, 1)),
                                 tc_ror32(lower, 8 * TC_DRIFT(2 * p + 1, 1)));
            key->pair[first + p] = (tc_half){upper, lower};
        }
    }
}

/* The eight cells of four bytes, each in a low nibble. */
TC_INLINE tc_half load_half(const uint8_t *bytes) {
    const uint32_t word = tc_load_le32(bytes);
    tc_half x = {word >> 4 & TC_TOP_ROWS, word & TC_TOP_ROWS};
    tc_swap_bits(&x.upper, &x.lower, 8);
    tc_swap_bits(&x.upper, &x.lower, 16);
    return x;
}

/* Up to seven blocks. */
TC_INLINE void copy_blocks(uint8_t *out, const uint8_t *in, size_t count) {
    TC_UNROLL
    for (size_t blocks = 4; blocks; blocks /= 2) {
        if (count & blocks) {
            tc_copy_words(out, in, blocks * BLOCK);
            out += blocks * BLOCK, in += blocks * BLOCK;
        }
    }
}

/* Every second batch has the same low counter cell, so those are taken one after another. */
TC_INLINE void patch_counter(wide_run *run, wide_work *work) {
    const unsigned high_cell = 2 * (unsigned)run->counter_at;
    uint32_t cells[2];
    tc_slice_counters(cells, run->first + (uint32_t)run->at, run->first);
    if (run->at < 2 * TC_WIDE_BLOCKS)
        add_cell(work->keys, high_cell + 1, cells[0] ^ run->added[0]);
    if (cells[1] != run->added[1])
        add_cell(work->keys, high_cell, cells[1] ^ run->added[1]);
    run->added[0] = cells[0], run->added[1] = cells[1];
}

/* A short batch is filled up with zeros. */
TC_INLINE void prepare_batch(wide_run *run, wide_work *work) {
    patch_counter(run, work);
    const size_t left = run->count - run->at;
    work->in = run->in + run->at * BLOCK;
    work->out = run->out + run->at * BLOCK;
    if (left < TC_WIDE_BLOCKS) {
        tc_wipe_words(run->short_batch, sizeof run->short_batch);
        copy_blocks((uint8_t *)run->short_batch, work->in, left);
        work->in = work->out = (uint8_t *)run->short_batch;
    }
}

/* The ciphertexts of those zeros are taken out of the sum again. */
TC_INLINE void complete_batch(wide_run *run, wide_work *work) {
    const size_t left = run->count - run->at;
    if (left < TC_WIDE_BLOCKS) {
        copy_blocks(run->out + run->at * BLOCK, work->out, left);
        for (size_t i = left; i < TC_WIDE_BLOCKS; i++)
            tc_xor_words(work->sum, work->out + i * BLOCK, BLOCK);
        tc_wipe_words(run->short_batch, sizeof run->short_batch);
    }
}

void tc_skinny64_first_batch(wide_run *run, wide_work *work) {
    const tc_half even = load_half(run->tweak), odd = tc_permute_half(load_half(run->tweak + 4));
    tc_skinny64_spread_keys(work->keys, run->key, even.upper | tc_lfsr3_4(odd.upper) << 4,
                            even.lower | tc_lfsr3_4(odd.lower) << 4);
    tc_copy_words(work->sum, run->sum, BLOCK);
    prepare_batch(run, work);
}

int tc_skinny64_next_batch(wide_run *run, wide_work *work) {
    complete_batch(run, work);
    run->at += 2 * TC_WIDE_BLOCKS;
    if (run->at >= run->count && run->at % (2 * TC_WIDE_BLOCKS) == 0)
        run->at = TC_WIDE_BLOCKS;
    if (run->at < run->count) {
        prepare_batch(run, work);
        return 1;
    }
    tc_copy_words(run->sum, work->sum, BLOCK);
    tc_wipe_words(work, offsetof(wide_work, in));
    for (unsigned round = 0; round < ROUNDS; round += 10)
        tc_wipe_words(work->keys + round, 10 * sizeof(wide_key));
    return 0;
}

void tc_skinny64_wide(const tc_wide64_key *key, const uint8_t *tweak, size_t counter_at,
                      const uint8_t *in, uint8_t *out, size_t count, uint8_t *sum) {
    wide_run run; /* no initialiser, which would clear all of it */
    run.key = key, run.tweak = tweak, run.counter_at = counter_at, run.first = tweak[counter_at];
    run.in = in, run.out = out, run.count = count, run.sum = sum;
    run.at = run.added[0] = run.added[1] = 0;
    tc_skinny64_run_batches(&run);
}

#endif
