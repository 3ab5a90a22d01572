/* All that differs between instruction sets. The compiler is given one of them as SET. */
#ifndef VECTOR_H
#define VECTOR_H

#include "kernel.h"

#define ID_sse4 1
#define ID_avx2 2
#define ID_avx512 3
#define ID_neon 4
#define ID_OF(set) ID_##set
#define ID(set) ID_OF(set)
#define IS(set) (ID(SET) == ID(set))

#if IS(avx512)
#define FEATURES "avx512f,avx512bw,avx512vl,vaes,aes,pclmul"
#define VECTOR_BYTES 64
#elif IS(avx2)
#define FEATURES "avx2,aes,pclmul"
#define VECTOR_BYTES 32
#elif IS(sse4)
#define FEATURES "sse4.1,aes,pclmul"
#define VECTOR_BYTES 16
#elif IS(neon)
#define FEATURES "+crypto"
#define VECTOR_BYTES 16
#endif

#define EXPORTED __attribute__((target(FEATURES)))
#define INLINE static inline __attribute__((always_inline, target(FEATURES)))

/* Either may be at any address. */
typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint64_t block __attribute__((vector_size(16), aligned(1), may_alias));

#if IS(neon)

#include <arm_neon.h>

typedef block blocks; /* as many as one AES instruction takes */

INLINE blocks repeated(block one) {
    return one;
}

INLINE blocks counters(uint64_t first) {
    return (block){0, __builtin_bswap64(first)};
}

/* Without a key: SubBytes and ShiftRows. */
INLINE block substituted(block state) {
    return (block)vaeseq_u8((uint8x16_t)state, vdupq_n_u8(0));
}

INLINE blocks aes_round(blocks state, blocks key) {
    return (blocks)vaesmcq_u8((uint8x16_t)substituted(state)) ^ key;
}

INLINE blocks last_aes_round(blocks state, blocks key) {
    return substituted(state) ^ key;
}

INLINE block carryless(uint64_t a, uint64_t b) {
    return (block)vreinterpretq_u64_p128(vmull_p64((poly64_t)a, (poly64_t)b));
}

#else

#include <immintrin.h>

INLINE block substituted(block state) {
    return (block)_mm_aesenclast_si128((__m128i)state, _mm_setzero_si128());
}

INLINE block carryless(uint64_t a, uint64_t b) {
    return (block)_mm_clmulepi64_si128((__m128i)(block){a}, (__m128i)(block){b}, 0);
}

#if IS(avx512)

typedef vector blocks;

INLINE blocks repeated(block one) {
    return (blocks)_mm512_broadcast_i32x4((__m128i)one);
}

INLINE blocks counters(uint64_t first) {
    blocks numbers = (blocks){0, 0, 0, 1, 0, 2, 0, 3} + repeated((block){0, first});
    blocks reversal = repeated((block){0x0706050403020100, 0x08090a0b0c0d0e0f});
    return (blocks)_mm512_shuffle_epi8((__m512i)numbers, (__m512i)reversal);
}

INLINE blocks aes_round(blocks state, blocks key) {
    return (blocks)_mm512_aesenc_epi128((__m512i)state, (__m512i)key);
}

INLINE blocks last_aes_round(blocks state, blocks key) {
    return (blocks)_mm512_aesenclast_epi128((__m512i)state, (__m512i)key);
}

#else

typedef block blocks;

INLINE blocks repeated(block one) {
    return one;
}

INLINE blocks counters(uint64_t first) {
    return (block){0, __builtin_bswap64(first)};
}

INLINE blocks aes_round(blocks state, blocks key) {
    return (blocks)_mm_aesenc_si128((__m128i)state, (__m128i)key);
}

INLINE blocks last_aes_round(blocks state, blocks key) {
    return (blocks)_mm_aesenclast_si128((__m128i)state, (__m128i)key);
}

#endif
#endif
#endif
