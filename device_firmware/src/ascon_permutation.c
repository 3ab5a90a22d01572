/* The portable permutation. ascon_permutation_m4.S replaces it on the Cortex-M4. */
#include "ascon_permutation.h"

#include "bytes.h"
#include "target.h"

#if !TC_CORTEX_M4
TC_INLINE uint64_t diffuse(uint64_t x, unsigned a, unsigned b) {
    return x ^ (x >> a | x << (64 - a)) ^ (x >> b | x << (64 - b));
}

TC_INLINE uint64_t join(const uint32_t *halves) {
    return halves[0] | (uint64_t)halves[1] << 32;
}

TC_INLINE void split(uint32_t *halves, uint64_t x) {
    halves[0] = (uint32_t)x;
    halves[1] = (uint32_t)(x >> 32);
}

void tc_ascon_permute(uint32_t state[TC_ASCON_WORDS], unsigned rounds) {
    uint64_t x0 = join(state), x1 = join(state + 2), x2 = join(state + 4), x3 = join(state + 6),
             x4 = join(state + 8);
    for (unsigned round = 12 - rounds; round < 12; round++) {
        x2 ^= 0xf0 - 0x0f * round;

        x0 ^= x4;
        x4 ^= x3;
        x2 ^= x1;
        const uint64_t y0 = x0 ^ (~x1 & x2), y1 = x1 ^ (~x2 & x3), y2 = x2 ^ (~x3 & x4),
                       y3 = x3 ^ (~x4 & x0), y4 = x4 ^ (~x0 & x1);

        x0 = diffuse(y0 ^ y4, 19, 28);
        x1 = diffuse(y1 ^ y0, 61, 39);
        x2 = diffuse(~y2, 1, 6);
        x3 = diffuse(y3 ^ y2, 10, 17);
        x4 = diffuse(y4, 7, 41);
    }
    split(state, x0);
    split(state + 2, x1);
    split(state + 4, x2);
    split(state + 6, x3);
    split(state + 8, x4);
}
#endif
