/* All that differs between instruction sets. The compiler is given one of them as SET. */
#ifndef VECTOR_H
#define VECTOR_H

#include "kernel.h"

#define ID_sse4 1
#define ID_avx2 2
#define ID_vaes 3
#define ID_avx512 4
#define ID_neon 5
#define ID_OF(set) ID_##set
#define ID(set) ID_OF(set)
#define IS(set) (ID(SET) == ID(set))

#if IS(avx512)
#define FEATURES "avx512f,avx512bw,avx512vl,vaes,aes,pclmul"
#define VECTOR_BYTES 64
#elif IS(vaes)
#define FEATURES "avx2,vaes,aes,pclmul"
#define VECTOR_BYTES 32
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

#if IS(avx512) || IS(vaes)

typedef vector blocks;

#if IS(avx512)
#define WIDE(name, a, b) (blocks) _mm512_##name((__m512i)(a), (__m512i)(b))
#define EACH_BLOCK(f)                                                                              \
    (blocks) {                                                                                     \
        f(0), f(1), f(2), f(3)                                                                     \
    }
#else
#define WIDE(name, a, b) (blocks) _mm256_##name((__m256i)(a), (__m256i)(b))
#define EACH_BLOCK(f)                                                                              \
    (blocks) {                                                                                     \
        f(0), f(1)                                                                                 \
    }
#endif

INLINE blocks repeated(block one) {
#define SAME(n) one[0], one[1]
    return EACH_BLOCK(SAME);
}

INLINE blocks counters(uint64_t first) {
#define NUMBER(n) 0, n
    blocks numbers = EACH_BLOCK(NUMBER) + repeated((block){0, first});
    return WIDE(shuffle_epi8, numbers, repeated((block){0x0706050403020100, 0x08090a0b0c0d0e0f}));
}

INLINE blocks aes_round(blocks state, blocks key) {
    return WIDE(aesenc_epi128, state, key);
}

INLINE blocks last_aes_round(blocks state, blocks key) {
    return WIDE(aesenclast_epi128, state, key);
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
