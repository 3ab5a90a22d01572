/* The fixsliced SKINNY state of the fast profile, after Adomnicai and Peyrin's technique.
 *
 * A state is four words, and a cell takes two adjacent bits in each:
 *
 *     bit position = 8 * column + 2 * row + half
 *
 * With 8-bit cells, word j holds bits 2j and 2j + 1 of one block. With 4-bit cells it holds bit j
 * of two blocks, the "lanes". All bits are kept complemented, which turns the S-box's NORs into
 * ANDs.
 *
 * ShiftRows moves nothing. Rows drift against each other instead, and MixColumns reaches across the
 * drift with rotations, which cost nothing on ARM. After four rounds, the "phases", the rows are in
 * line again. MixColumns works in place, so each row must then move down by one; that is a rotation
 * of the whole word, and is left to the next key addition.
 */
#ifndef TC_SKINNY_SLICED_H
#define TC_SKINNY_SLICED_H

#include "skinny_lfsr.h"
#include "target.h"

#define TC_TOP_ROWS 0x0f0f0f0fu
#define TC_LOW_HALVES 0x55555555u

/* The round keys of an even round and, in the high nibbles, of the odd round after it. */
typedef struct {
    uint32_t word[4];
} tc_key_pair;

/* By how many bytes a row is rotated left when the key is added in a phase. */
#define TC_DRIFT(phase, row)                                                                       \
    ((unsigned)(0x2210132001200000u >> (16 * ((phase) % 4) + 4 * (row))) & 3)

/* The left rotation that a key addition owes to the round before. */
TC_INLINE unsigned tc_owed_rotation(unsigned phase) {
    return 0x0a121202u >> 8 * (phase % 4) & 0xff;
}

/* Exchanges bit `distance` of each bit's position with whether it is in *a (0) or in *b (1). */
TC_INLINE void tc_swap_bits(uint32_t *a, uint32_t *b, unsigned distance) {
    if (distance == 16) {
        const uint32_t low = (*a & 0xffff) | *b << 16;
        *b = (*b & 0xffff0000) | *a >> 16;
        *a = low;
    } else {
        const uint32_t difference = (*b ^ *a >> distance) & 0xffffffffu / ((1u << distance) + 1);
        *b ^= difference;
        *a ^= difference << distance;
    }
}

/* Exchanges one bit of the word's index, worth `stride`, with one bit of the position in the word,
 * worth `distance`. Every change of layout is a few of these. */
TC_INLINE void tc_exchange(uint32_t *words, unsigned count, unsigned stride, unsigned distance) {
    TC_UNROLL
    for (unsigned i = 0; i < count; i++)
        if (!(i & stride))
            tc_swap_bits(&words[i], &words[i + stride], distance);
}

/* Complements one bit of the word's index. This only renames registers. */
TC_INLINE void tc_reverse(uint32_t *words, unsigned count, unsigned stride) {
    TC_UNROLL
    for (unsigned i = 0; i < count; i++) {
        if (!(i & stride)) {
            const uint32_t first = words[i];
            words[i] = words[i + stride], words[i + stride] = first;
        }
    }
}

/* Between four rows, with a column in each byte, and the four words above. Its own inverse. */
TC_INLINE void tc_slice_rows(uint32_t words[4]) {
    tc_exchange(words, 4, 1, 2);
    tc_exchange(words, 4, 2, 4);
}

/* A word of a state that is about to enter a phase, from one with its rows in line; and back. */
TC_INLINE uint32_t tc_enter_phase(uint32_t x, unsigned phase) {
    uint32_t drifted = phase % 4 ? 0 : x;
    TC_UNROLL
    for (unsigned row = 0; row < 4; row++)
        if (phase % 4)
            drifted |= tc_rol32(x & 3 * TC_BYTES << 2 * row, 8 * TC_DRIFT(phase, row));
    return tc_ror32(drifted, tc_owed_rotation(phase));
}

TC_INLINE uint32_t tc_leave_phase(uint32_t x, unsigned phase) {
    x = tc_rol32(x, tc_owed_rotation(phase));
    uint32_t in_line = phase % 4 ? 0 : x;
    TC_UNROLL
    for (unsigned row = 0; row < 4; row++)
        if (phase % 4)
            in_line |= tc_ror32(x & 3 * TC_BYTES << 2 * row, 8 * TC_DRIFT(phase, row));
    return in_line;
}

/* Rounds `first` to `end` - 1, where `first` is in phase 0 or 1 and `end` in phase 0, 1 or 3. That
 * covers ForkSkinny's trunks and legs. `keys` starts at round 0. Assembly on the Cortex-M4. */
void tc_skinny64_rounds(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end);
void tc_skinny128_rounds(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end);

/* Undoes rounds `end` - 1 down to `first`, both of which are in phase 0 or 1. */
void tc_skinny64_undo(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end);
void tc_skinny128_undo(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end);

#endif
