/* SKINNY-128 on eight blocks. Round keys are spread over the blocks as they are used, since a table
 * of them would take 3 KB of stack, and the counter's cell is added to the state by bytes. */
#include "skinny_wide.h"

#include "ct.h"

#ifndef TC_PROFILE_SMALL

enum { BLOCK = 16, MOST_STEPS = 28 };

static const uint8_t orbit[] = TC_ORBIT(32);

/* skinny_wide128_m4.S knows this layout. The pointers are for the first round to run. */
typedef struct {
    uint32_t row[4][8]; /* indexed by row, then bit */
    const tc_key_pair *keys;
    uint32_t first_round, end_round; /* in phase 0 or 1, and in phase 0 */
    uint32_t parity;                 /* of the rounds that the counter enters */
    const uint8_t *offsets;          /* where it enters them */
    const uint8_t *bits;             /* its eight sliced bits */
    int32_t stride;                  /* how `bits` moves with each LFSR step */
} wide_job;

/* Assembly on the Cortex-M4. */
void tc_skinny128_wide_rounds(wide_job *job);

#if !TC_CORTEX_M4

/* Leaves bits 0, 2, 5 and 6 flipped. */
TC_INLINE void sbox(uint32_t y[8], const uint32_t x[8]) {
    y[6] = x[4] ^ (x[7] | x[6]);
    y[5] = x[0] ^ (x[3] | x[2]);
    y[2] = x[6] ^ (x[2] | x[1]);
    y[7] = x[5] ^ (y[6] & y[5]);
    y[3] = x[1] ^ (y[5] & ~x[3]);
    y[1] = x[7] ^ (y[2] & ~y[7]);
    y[4] = x[3] ^ (y[6] & ~y[7]);
    y[0] = x[2] ^ (y[3] | y[1]);
}

TC_INLINE void complemented_sbox(uint32_t y[8], const uint32_t x[8]) {
    y[6] = x[4] ^ (x[7] & x[6]);
    y[5] = x[0] ^ (x[3] & x[2]);
    y[2] = x[6] ^ (x[2] & x[1]);
    y[7] = x[5] ^ (y[6] & y[5]);
    y[3] = x[1] ^ (y[5] & x[3]);
    y[1] = x[7] ^ (y[2] & y[7]);
    y[4] = x[3] ^ (y[6] & y[7]);
    y[0] = x[2] ^ (y[3] & y[1]);
}

void tc_skinny128_wide_rounds(wide_job *job) {
    const uint8_t *offsets = job->offsets, *bits = job->bits;
    const tc_key_pair *keys = job->keys;
    uint32_t upper[2][8];
    for (unsigned round = job->first_round; round < job->end_round; keys += round++ % 2) {
        for (unsigned row = 0; row < 2; row++) {
            const unsigned position = 4 * (round % 2) + 2 * row + 8 * TC_DRIFT(round, row);
            sbox(upper[row], job->row[row]);
            TC_UNROLL
            for (unsigned b = 0; b < 8; b++) {
                const uint32_t key = tc_spread(keys->word[b / 2], position + b % 2);
                upper[row][b] = tc_rol32(upper[row][b] ^ (0x65 >> b & 1 ? ~key : key), 8 * row);
            }
        }
        if (round % 2 == job->parity) {
            uint8_t *cell = (uint8_t *)upper + *offsets++;
            for (unsigned b = 0; b < 8; b++)
                cell[4 * b] ^= bits[b];
            if (round + 2 < job->end_round)
                bits += job->stride;
        }
        uint32_t c[8], d[8];
        complemented_sbox(c, job->row[2]);
        complemented_sbox(d, job->row[3]);
        c[1] ^= 0xff;
        TC_UNROLL
        for (unsigned b = 0; b < 8; b++) {
            job->row[1][b] = upper[0][b];
            job->row[2][b] = upper[1][b] ^ tc_rol32(c[b], 16);
            job->row[3][b] = upper[0][b] ^ tc_rol32(c[b], 16);
            job->row[0][b] = job->row[3][b] ^ tc_rol32(d[b], 24);
        }
    }
    tc_wipe(upper, sizeof upper);
}

#endif

TC_INLINE void transpose(uint32_t words[8]) {
    tc_exchange(words, 8, 1, 1);
    tc_exchange(words, 8, 2, 2);
    tc_exchange(words, 8, 4, 4);
}

/* Between one row of every block and its eight bits. */
static TC_NOINLINE void slice(uint32_t row[8], const uint8_t *in, uint32_t flip) {
    uint32_t words[8];
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        words[i] = tc_load_le32(in + BLOCK * i);
    transpose(words);
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        row[i] = words[i] ^ flip;
}

/* The same for eight copies of one block. */
TC_INLINE void repeat(uint32_t row[8], const uint8_t *in, uint32_t flip) {
    const uint32_t word = tc_load_le32(in) ^ flip;
    TC_UNROLL
    for (unsigned b = 0; b < 8; b++)
        row[b] = tc_spread(word, b);
}

static TC_NOINLINE void unslice(uint8_t *out, const uint32_t row[8], uint32_t flip) {
    uint32_t words[8];
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        words[i] = row[i] ^ flip;
    transpose(words);
    TC_UNROLL
    for (unsigned i = 0; i < 8; i++)
        tc_store_le32(out + BLOCK * i, words[i]);
}

/* After t LFSR steps, the counters' cell has its bit b in sequence[t + b] for TK3. TK2's register
 * shifts the other way, and has it in sequence[MOST_STEPS - t + b]. Four steps are taken at once.
 */
static void run_lfsr(uint8_t sequence[8 + MOST_STEPS], tc_counter counter, uint32_t first) {
    const int down = counter.word == 2;
    uint32_t bits[2];
    tc_slice_counters(bits, first, counter.in_keys);
    uint32_t low = bits[0], high = bits[1];
    tc_store_le32(sequence + (down ? MOST_STEPS : 0), low);
    tc_store_le32(sequence + (down ? MOST_STEPS : 0) + 4, high);
    TC_UNROLL
    for (unsigned t = 4; t <= MOST_STEPS; t += 4) {
        uint32_t next;
        if (down) {
            next = high ^ (high << 16 | low >> 16);
            high = low, low = next;
        } else {
            next = low ^ high >> 16;
            next ^= next << 16;
            low = high, high = next;
        }
        tc_store_le32(sequence + (down ? MOST_STEPS - t : t + 4), next);
    }
}

void tc_skinny128_wide(const tc_key_pair *keys, unsigned first_round, unsigned end_round,
                       tc_counter counter, const uint8_t *in, size_t in_stride, uint8_t *out,
                       size_t count) {
    struct {
        wide_job job;
        uint8_t sequence[8 + MOST_STEPS];
    } work;
    uint8_t blocks[TC_WIDE_BLOCKS * BLOCK];
    wide_job *job = &work.job;
    const unsigned parity = counter.byte / 8u, missed = (first_round + 1 - parity) / 2;
    const unsigned steps = missed + parity;
    job->keys = keys + first_round / 2;
    job->first_round = first_round, job->end_round = end_round, job->parity = parity;
    job->offsets = orbit + tc_orbit_start(counter.byte) + missed;
    job->bits = work.sequence + (counter.word == 2 ? MOST_STEPS - steps : steps);
    job->stride = counter.word == 2 ? -1 : 1;

    for (size_t at = 0; at < count; at += TC_WIDE_BLOCKS) {
        const size_t batch = tc_min(count - at, TC_WIDE_BLOCKS);
        const uint8_t *from = in + at * in_stride;
        uint8_t *to = batch < TC_WIDE_BLOCKS ? blocks : out + at * BLOCK;
        if (batch < TC_WIDE_BLOCKS && in_stride) {
            for (size_t i = 0; i < TC_WIDE_BLOCKS; i++)
                tc_copy_words(blocks + i * BLOCK, from + tc_min(i, batch - 1) * BLOCK, BLOCK);
            from = blocks;
        }
        run_lfsr(work.sequence, counter, counter.first + (uint32_t)at);
        for (unsigned row = 0; row < 4; row++) {
            if (in_stride)
                slice(job->row[row], from + 4 * row, 0u - row / 2);
            else
                repeat(job->row[row], from + 4 * row, 0u - row / 2);
        }
        tc_skinny128_wide_rounds(job);
        TC_UNROLL
        for (unsigned row = 0; row < 4; row++)
            unslice(to + 4 * row, job->row[row], 0u - row / 2);
        if (batch < TC_WIDE_BLOCKS) {
            for (size_t i = 0; i < batch; i++)
                tc_copy_words(out + (at + i) * BLOCK, blocks + i * BLOCK, BLOCK);
            tc_wipe(blocks, sizeof blocks);
        }
    }
    tc_wipe_words(&work, sizeof work);
}

#endif
