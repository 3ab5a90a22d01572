/* The tweakey schedule's two LFSRs, on every cell of a word. Each is the other's inverse. */
#ifndef TC_SKINNY_LFSR_H
#define TC_SKINNY_LFSR_H

#include "bytes.h"

#define TC_NIBBLES 0x11111111u
#define TC_BYTES 0x01010101u

TC_INLINE uint32_t tc_lfsr2_4(uint32_t x) {
    return (x & 7 * TC_NIBBLES) << 1 | ((x ^ x >> 1) >> 2 & TC_NIBBLES);
}

TC_INLINE uint32_t tc_lfsr3_4(uint32_t x) {
    return (x >> 1 & 7 * TC_NIBBLES) | ((x ^ x >> 3) & TC_NIBBLES) << 3;
}

TC_INLINE uint32_t tc_lfsr2_4_four_steps(uint32_t x) {
    x ^= x << 1 & ~TC_NIBBLES;
    return x ^ (x >> 3 & TC_NIBBLES);
}

/* One or two steps on 8-bit cells. Two are also one step on two interleaved 4-bit cells. */
TC_INLINE uint32_t tc_lfsr2_8(uint32_t x, unsigned steps) {
    const uint32_t low = ((1u << steps) - 1) * TC_BYTES;
    return (x << steps & ~low) | ((x ^ x >> 2) >> (6 - steps) & low);
}

TC_INLINE uint32_t tc_lfsr3_8(uint32_t x, unsigned steps) {
    const uint32_t low = ((1u << steps) - 1) * TC_BYTES;
    return (x & ~low) >> steps | ((x ^ x >> 6) & low) << (8 - steps);
}

#endif
