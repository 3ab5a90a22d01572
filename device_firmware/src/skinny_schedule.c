/* The passes of skinny_schedule.h in portable C. */
#include "skinny_schedule.h"

#include "transcipher.h"

#if !TC_CORTEX_M4 && !defined(TC_PROFILE_SMALL)

typedef tc_half half;

/* The permutation and one LFSR step. */
TC_INLINE half two_rounds_on(half x, unsigned word, unsigned cell_bits) {
    x = tc_permute_half(x);
    if (word == 2)
        x = (half){tc_lfsr2_8(x.upper, 8 / cell_bits), tc_lfsr2_8(x.lower, 8 / cell_bits)};
    if (word == 3)
        x = (half){tc_lfsr3_8(x.upper, 8 / cell_bits), tc_lfsr3_8(x.lower, 8 / cell_bits)};
    return x;
}

/* Four rounds on, they are 7 3 1 6, 0 4 2 5. The LFSR steps are left for later. */
TC_INLINE half four_rounds_on(half x) {
    const uint32_t a = x.upper, b = x.lower;
    x.upper = tc_rol32((b & 0xffff0000) | (a & 0xff00), 8) | (a >> 16 & 0xff00);
    x.lower = (a & 0x00ff00ff) | (b & 0xff) << 8 | (b & 0xff00) << 16;
    return x;
}

/* An even number of LFSR steps, on sliced words. */
TC_INLINE void step_sliced(uint32_t q[4], unsigned steps, unsigned word, unsigned cell_bits) {
    const unsigned xors = steps * 4 / cell_bits;
    TC_UNROLL
    for (unsigned i = 0; i < xors; i++) {
        const uint32_t q0 = q[0], q2 = q[2], q3 = q[3];
        if (word == 2)
            q[3] = q2, q[2] = q[1], q[1] = q0, q[0] = q3 ^ q2;
        if (word == 3)
            q[0] = q[1], q[1] = q2, q[2] = q3, q[3] = q0 ^ q3;
    }
}

TC_INLINE void add(tc_key_pair *out, const tc_key_pair *base, const uint8_t *cells, uint32_t extent,
                   unsigned word, unsigned cell_bits) {
    const unsigned pairs = cell_bits == 4                ? 20
                           : extent & TC_ROUNDS_76_TO_87 ? 44
                           : extent & TC_ROUNDS_56_TO_75 ? 38
                           : extent & TC_ROUNDS_48_TO_55 ? 28
                                                         : 24;
    half start[4] = {{tc_load_le32(cells), tc_load_le32(cells + 4)},
                     {tc_load_le32(cells + 8), tc_load_le32(cells + 12)}};
    start[1] = two_rounds_on(start[1], word, cell_bits);
    start[2] = two_rounds_on(start[0], word, cell_bits);
    start[3] = two_rounds_on(start[1], word, cell_bits);
    for (unsigned phase = 0; phase < 4; phase += 2) {
        half even = start[phase], odd = start[phase + 1];
        for (unsigned i = 0; i < 4; i++) {
            uint32_t q[4] = {even.upper, tc_rol32(even.lower, 8 * TC_DRIFT(phase, 1)), odd.upper,
                             tc_rol32(odd.lower, 8 * TC_DRIFT(phase + 1, 1))};
            tc_slice_rows(q);
            for (unsigned step = 0; step < i; step++)
                step_sliced(q, 2, word, cell_bits);
            for (unsigned pair = 2 * i + phase / 2; pair < pairs; pair += 8) {
                TC_UNROLL
                for (unsigned j = 0; j < 4; j++)
                    out[pair].word[j] = base[pair].word[j] ^ q[j];
                step_sliced(q, 8, word, cell_bits);
            }
            even = four_rounds_on(even);
            odd = four_rounds_on(odd);
        }
    }
    tc_wipe(start, sizeof start);
}

#define PASS(block_bits, word)                                                                     \
    void tc_skinny##block_bits##_add_tk##word(tc_key_pair *out, const tc_key_pair *base,           \
                                              const uint8_t *cells, uint32_t extent) {             \
        add(out, base, cells, extent, word, block_bits / 16);                                      \
    }

PASS(64, 1)
PASS(64, 2)
PASS(64, 3)
PASS(128, 1)
PASS(128, 2)
PASS(128, 3)

#endif
