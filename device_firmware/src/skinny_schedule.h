/* The tweakey schedule of the fast profile, as tables of tc_key_pair.
 *
 * The schedule is linear, so a table is a sum: the round constants, plus one pass for each tweakey
 * word. Key set-up keeps the sum for the key, and a call adds only its tweak.
 *
 * The cell permutation repeats after 16 rounds, and commutes with the LFSRs. So only 16 round keys
 * are permuted and sliced. The rest follow from those by LFSR steps, which are a few XORs on sliced
 * words.
 */
#ifndef TC_SKINNY_SCHEDULE_H
#define TC_SKINNY_SCHEDULE_H

#include "skinny_sliced.h"

/* Two rows of a tweakey word, with a column in each byte. */
typedef struct {
    uint32_t upper, lower;
} tc_half;

/* Two rounds on, the cells of a half are 1 7 0 5, 2 6 4 3. */
TC_INLINE tc_half tc_permute_half(tc_half x) {
    const uint32_t a = x.upper, b = x.lower;
    x.upper = (a >> 8 & 0xff) | (a & 0xff) << 16 | tc_ror32(b & 0xff00ff00, 16);
    x.lower = tc_ror32((a & 0xff0000) | (b & 0xff), 16) | (a & 0xff000000) | (b >> 8 & 0xff00);
    return x;
}

/* The rounds that a pass with 8-bit cells covers, beyond the first 48. These are the
 * bits of the Cortex-M4's condition flags, where the assembly keeps them. */
#define TC_ROUNDS_48_TO_55 0x80000000u
#define TC_ROUNDS_56_TO_75 0x40000000u
#define TC_ROUNDS_76_TO_87 0x20000000u

/* out = base + the schedule of TK1, TK2 or TK3, given as 16 cells. With 4-bit cells a byte has both
 * lanes, their bits interleaved, and a pass covers 40 rounds; its `extent` is 0. */
typedef void tc_schedule_pass(tc_key_pair *out, const tc_key_pair *base, const uint8_t *cells,
                              uint32_t extent);

tc_schedule_pass tc_skinny64_add_tk1, tc_skinny64_add_tk2, tc_skinny64_add_tk3;
tc_schedule_pass tc_skinny128_add_tk1, tc_skinny128_add_tk2, tc_skinny128_add_tk3;

/* ---- Round constants, sliced at compile time ------------------------------------------------- */

/* clang-format off */
/* Four rounds at a time. */
#define TC_SKINNY_CONSTANTS_40(X) \
    X(0x01, 0x03, 0x07, 0x0f) X(0x1f, 0x3e, 0x3d, 0x3b) X(0x37, 0x2f, 0x1e, 0x3c) \
    X(0x39, 0x33, 0x27, 0x0e) X(0x1d, 0x3a, 0x35, 0x2b) X(0x16, 0x2c, 0x18, 0x30) \
    X(0x21, 0x02, 0x05, 0x0b) X(0x17, 0x2e, 0x1c, 0x38) X(0x31, 0x23, 0x06, 0x0d) \
    X(0x1b, 0x36, 0x2d, 0x1a)
#define TC_SKINNY_CONSTANTS_56(X) TC_SKINNY_CONSTANTS_40(X) \
    X(0x34, 0x29, 0x12, 0x24) X(0x08, 0x11, 0x22, 0x04) X(0x09, 0x13, 0x26, 0x0c) \
    X(0x19, 0x32, 0x25, 0x0a)
#define TC_FORK_CONSTANTS_40(X) \
    X(0x01, 0x03, 0x07, 0x0f) X(0x1f, 0x3f, 0x7e, 0x7d) X(0x7b, 0x77, 0x6f, 0x5f) \
    X(0x3e, 0x7c, 0x79, 0x73) X(0x67, 0x4f, 0x1e, 0x3d) X(0x7a, 0x75, 0x6b, 0x57) \
    X(0x2e, 0x5c, 0x38, 0x70) X(0x61, 0x43, 0x06, 0x0d) X(0x1b, 0x37, 0x6e, 0x5d) \
    X(0x3a, 0x74, 0x69, 0x53)
#define TC_FORK_CONSTANTS_88(X) TC_FORK_CONSTANTS_40(X) \
    X(0x26, 0x4c, 0x18, 0x31) X(0x62, 0x45, 0x0a, 0x15) X(0x2b, 0x56, 0x2c, 0x58) \
    X(0x30, 0x60, 0x41, 0x02) X(0x05, 0x0b, 0x17, 0x2f) X(0x5e, 0x3c, 0x78, 0x71) \
    X(0x63, 0x47, 0x0e, 0x1d) X(0x3b, 0x76, 0x6d, 0x5b) X(0x36, 0x6c, 0x59, 0x32) \
    X(0x64, 0x49, 0x12, 0x25) X(0x4a, 0x14, 0x29, 0x52) X(0x24, 0x48, 0x10, 0x00)

/* `cell(value, j)` gives the two bits that word j holds of a cell. `extra` goes on cell 2. */
#define TC_CONSTANT_BITS(cell, extra, rc, phase, j) \
    ((cell(rc, j) | cell((rc) >> 4, j) << (8 * TC_DRIFT(phase, 1) + 2) | cell(extra, j) << 16) \
     << 4 * ((phase) % 2))
#define TC_CONSTANT_WORD(cell, extra, even, odd, phase, j) \
    (TC_CONSTANT_BITS(cell, extra, even, phase, j) | TC_CONSTANT_BITS(cell, extra, odd, phase + 1, j))
#define TC_CONSTANT_PAIR(...) \
    {{TC_CONSTANT_WORD(__VA_ARGS__, 0), TC_CONSTANT_WORD(__VA_ARGS__, 1), \
      TC_CONSTANT_WORD(__VA_ARGS__, 2), TC_CONSTANT_WORD(__VA_ARGS__, 3)}},
#define TC_CONSTANT_PAIRS(cell, extra, a, b, c, d) \
    TC_CONSTANT_PAIR(cell, extra, a, b, 0) TC_CONSTANT_PAIR(cell, extra, c, d, 2)
/* clang-format on */

#endif
