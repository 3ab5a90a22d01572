/* SKINNY rounds on the fixsliced state of skinny_sliced.h. */
#include "skinny_sliced.h"

#ifndef TC_PROFILE_SMALL

/* XORs one row into another, as they stand after ShiftRows. */
TC_INLINE uint32_t add_row(uint32_t x, unsigned phase, unsigned to, unsigned from) {
    const unsigned columns = TC_DRIFT(phase, to) - to - TC_DRIFT(phase, from) + from;
    return x ^ tc_rol32(x & 3 * TC_BYTES << 2 * from, 8 * columns + 2 * (to - from));
}

/* What a round adds to word j. Flipping the two lower rows keeps the state complemented through
 * MixColumns; `two` is the round constant on cell 8. */
TC_INLINE uint32_t round_key(const tc_key_pair *keys, unsigned phase, unsigned j,
                             unsigned cell_bits) {
    const uint32_t key = keys->word[j] >> 4 * (phase % 2) | ~TC_TOP_ROWS;
    const uint32_t two = cell_bits == 8 ? (j == 0 ? 0x20u : 0) : (j == 1 ? 0x30u : 0);
    return key ^ two << 8 * TC_DRIFT(phase, 2);
}

/* With 8-bit cells, an even-numbered bit is computed in the low halves and an odd-numbered one in
 * the high halves. The other halves hold junk until two results are joined. */
TC_INLINE uint32_t join(uint32_t even, uint32_t odd) {
    return (even & TC_LOW_HALVES) | (odd & ~TC_LOW_HALVES);
}

TC_INLINE void inverse_sbox4(uint32_t s[4]) {
    const uint32_t x1 = s[0] ^ (s[3] & s[2]), x2 = s[1] ^ (x1 & s[3]), x3 = s[2] ^ (x2 & x1);
    s[0] = s[3] ^ (x3 & x2), s[1] = x1, s[2] = x2, s[3] = x3;
}

TC_INLINE void inverse_sbox8(uint32_t s[4]) {
    const uint32_t x3 = (s[3] & s[3] << 1) ^ s[2] << 1;
    const uint32_t x2 = s[0] ^ (s[1] & s[0]) >> 1, x7 = s[0] ^ (s[3] & s[1] << 1);
    const uint32_t x5 = s[3] ^ (s[2] & s[3] << 1), x1 = s[1] ^ (s[2] & x3);
    const uint32_t x0 = (s[2] ^ (x3 & x2 << 1)) >> 1, x6 = s[1] ^ (x2 & x1 >> 1);
    const uint32_t x4 = s[3] ^ (x6 & x7 >> 1);
    s[0] = join(x0, x1), s[1] = join(x2, x3), s[2] = join(x4, x5), s[3] = join(x6, x7);
}

TC_INLINE void undo_round(uint32_t s[4], const tc_key_pair *keys, unsigned phase,
                          unsigned cell_bits) {
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++) {
        const uint32_t x = add_row(add_row(add_row(s[j], phase, 3, 2), phase, 2, 0), phase, 1, 2);
        s[j] = tc_ror32(x ^ round_key(keys, phase, j, cell_bits), tc_owed_rotation(phase));
    }
    if (cell_bits == 4)
        inverse_sbox4(s);
    else
        inverse_sbox8(s);
}

TC_INLINE void undo(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end,
                    unsigned cell_bits) {
    uint32_t s[4] = {state[0], state[1], state[2], state[3]};
    while (end > first) {
        if (end % 4 == 0) {
            undo_round(s, keys + end / 2 - 1, 3, cell_bits);
            undo_round(s, keys + end / 2 - 1, 2, cell_bits);
            undo_round(s, keys + end / 2 - 2, 1, cell_bits);
            end -= 3;
        } else {
            undo_round(s, keys + --end / 2, 0, cell_bits);
        }
    }
    state[0] = s[0], state[1] = s[1], state[2] = s[2], state[3] = s[3];
}

void tc_skinny64_undo(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end) {
    undo(state, keys, first, end, 4);
}

void tc_skinny128_undo(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end) {
    undo(state, keys, first, end, 8);
}

#if !TC_CORTEX_M4

TC_INLINE void sbox4(uint32_t s[4]) {
    const uint32_t y3 = s[0] ^ (s[3] & s[2]), y2 = s[3] ^ (s[2] & s[1]);
    s[0] = s[1] ^ (y3 & y2), s[1] = s[2] ^ (s[1] & y3), s[2] = y2, s[3] = y3;
}

TC_INLINE void sbox8(uint32_t s[4]) {
    const uint32_t y6 = s[2] ^ (s[3] & s[3] >> 1), y5 = (s[1] & s[1] << 1) ^ s[0] << 1;
    const uint32_t y2 = s[3] ^ (s[1] & s[0] >> 1), y7 = s[2] ^ (y5 & y6 << 1);
    const uint32_t y3 = s[0] ^ (y5 & s[1]), y1 = s[3] ^ (y7 & y2 << 1);
    const uint32_t y4 = (y6 & y7 >> 1) ^ s[1] >> 1, y0 = s[1] ^ (y3 & y1) >> 1;
    s[0] = join(y0, y1), s[1] = join(y2, y3), s[2] = join(y4, y5), s[3] = join(y6, y7);
}

TC_INLINE void one_round(uint32_t s[4], const tc_key_pair *keys, unsigned phase,
                         unsigned cell_bits) {
    if (cell_bits == 4)
        sbox4(s);
    else
        sbox8(s);
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++) {
        const uint32_t x =
            tc_rol32(s[j], tc_owed_rotation(phase)) ^ round_key(keys, phase, j, cell_bits);
        s[j] = add_row(add_row(add_row(x, phase, 1, 2), phase, 2, 0), phase, 3, 2);
    }
}

TC_INLINE void rounds(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end,
                      unsigned cell_bits) {
    uint32_t s[4] = {state[0], state[1], state[2], state[3]};
    for (unsigned round = first - first % 4; round < end; round += 4) {
        if (round >= first)
            one_round(s, keys + round / 2, 0, cell_bits);
        if (round + 1 == end)
            break;
        one_round(s, keys + round / 2, 1, cell_bits);
        one_round(s, keys + round / 2 + 1, 2, cell_bits);
        if (round + 3 == end)
            break;
        one_round(s, keys + round / 2 + 1, 3, cell_bits);
    }
    state[0] = s[0], state[1] = s[1], state[2] = s[2], state[3] = s[3];
}

void tc_skinny64_rounds(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end) {
    rounds(state, keys, first, end, 4);
}

void tc_skinny128_rounds(uint32_t state[4], const tc_key_pair *keys, unsigned first, unsigned end) {
    rounds(state, keys, first, end, 8);
}

#endif
#endif
