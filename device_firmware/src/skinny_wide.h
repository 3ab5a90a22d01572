/* SKINNY on eight blocks at once, for tweaks that differ in one counter byte.
 *
 * A word holds one bit of the four cells of a row, in all eight blocks:
 *
 *     bit position = 8 * column + block
 *
 * so the S-box is plain logic, ShiftRows a rotation and MixColumns three XORs a bit. The two lower
 * rows are kept complemented. Together with flips that the round keys absorb, that leaves the
 * S-boxes without a single NOT.
 */
#ifndef TC_SKINNY_WIDE_H
#define TC_SKINNY_WIDE_H

#include "skinny_schedule.h"

#define TC_WIDE_BLOCKS 8

typedef struct {
    uint8_t word;    /* 2 or 3, for TK2 or TK3 */
    uint8_t byte;    /* its place in that word */
    uint8_t first;   /* its value in the first block */
    uint8_t in_keys; /* its value in the round keys given */
} tc_counter;

/* The key's part of SKINNY-64-192's round keys, from 20 pairs whose lanes are equal. */
typedef struct {
    tc_half pair[20];
} tc_wide64_key;

void tc_skinny64_wide_setup(tc_wide64_key *key, const tc_key_pair *pairs);

/* Encrypts `count` blocks, from one to the next of which tweak[counter_at] grows by one. All of
 * them and their ciphertexts are XORed into `sum`. */
void tc_skinny64_wide(const tc_wide64_key *key, const uint8_t *tweak, size_t counter_at,
                      const uint8_t *in, uint8_t *out, size_t count, uint8_t *sum);

/* Encrypts `count` blocks from round 0 or from the fork. `in_stride` is 16, or 0 to repeat one. */
void tc_skinny128_wide(const tc_key_pair *keys, unsigned first_round, unsigned end_round,
                       tc_counter counter, const uint8_t *in, size_t in_stride, uint8_t *out,
                       size_t count);

/* How many 128-bit blocks of a run go in batches. Up to three left over are quicker one by one. */
TC_INLINE size_t tc_wide_blocks128(size_t count) {
    return count % TC_WIDE_BLOCKS > 3 ? count : count - count % TC_WIDE_BLOCKS;
}

/* A tweakey cell enters every second round key, at the cells 0 2 4 6 5 3 7 1 in turn. This is its
 * start in that orbit. Cells 8 to 15 start in round 1, after one LFSR step. */
TC_INLINE unsigned tc_orbit_start(unsigned cell) {
    return (0x63425170u >> 4 * (cell % 8) & 7) + cell / 8;
}

TC_INLINE unsigned tc_orbit_cell(unsigned index) {
    return 0x17356420u >> 4 * (index % 8) & 7;
}

/* The orbit, as byte offsets into two rows of n bytes each, after ShiftRows. It is long enough to
 * be read on from any start. */
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define TC_COLUMN(column) (3 - (column))
#else
#define TC_COLUMN(column) (column)
#endif
#define TC_ORBIT_TURN(n)                                                                           \
    TC_COLUMN(0), TC_COLUMN(2), n + TC_COLUMN(1), n + TC_COLUMN(3), n + TC_COLUMN(2),              \
        TC_COLUMN(3), n + TC_COLUMN(0), TC_COLUMN(1)
#define TC_ORBIT(n)                                                                                \
    { TC_ORBIT_TURN(n), TC_ORBIT_TURN(n), TC_ORBIT_TURN(n), TC_ORBIT_TURN(n), TC_ORBIT_TURN(n) }

/* Bit i of byte b of the result is bit b of (first + i) ^ other. */
TC_INLINE void tc_slice_counters(uint32_t bits[2], uint32_t first, uint32_t other) {
    const uint32_t skew = first % 8, changes = (first ^ (first + 8)) & 0xf8;
    const uint32_t common = (first & 0xf8) ^ other, carried = 0xff00u >> skew & 0xff;
    TC_UNROLL
    for (unsigned i = 0; i < 2; i++) { /* the first product gives each of four bits its own byte */
        bits[i] = ((common >> 4 * i & 15) * 0x204081 & TC_BYTES) * 0xff ^
                  ((changes >> 4 * i & 15) * 0x204081 & TC_BYTES) * carried;
    }
    bits[0] ^=
        (0xaaaau >> skew & 0xff) | (0xccccu >> skew & 0xff) << 8 | (0xf0f0u >> skew & 0xff) << 16;
}

/* One bit of each byte, spread over that byte. Bits from 8 on rotate the bytes as well. */
TC_INLINE uint32_t tc_spread(uint32_t x, unsigned bit) {
    x = tc_ror32(x, bit) & TC_BYTES;
    return (x << 8) - x;
}

#endif
