/* Short names for the 128-bit intrinsics that the AES-NI files use. */
#ifndef TC_X86_VECTOR_H
#define TC_X86_VECTOR_H

#include <tmmintrin.h>
#include <wmmintrin.h>

#include "bytes.h"

/* Marks each function that may use these instructions, so that the build needs no -m flag. */
#define TC_X86 __attribute__((target("aes,pclmul,ssse3")))
#define TC_X86_INLINE TC_X86 TC_INLINE
#define TC_X86_AVX __attribute__((target("aes,pclmul,avx,movbe")))
#define TC_X86_UNROLL _Pragma("GCC unroll 17")

/* Blocks in flight: enough for two AES units with a latency of four cycles. */
#define TC_X86_LANES 8

typedef __m128i tc_vector;

TC_X86_INLINE tc_vector tc_vload(const void *p) {
    return _mm_loadu_si128((const tc_vector *)p);
}

TC_X86_INLINE void tc_vstore(void *p, tc_vector x) {
    _mm_storeu_si128((tc_vector *)p, x);
}

TC_X86_INLINE tc_vector tc_vxor(tc_vector a, tc_vector b) {
    return _mm_xor_si128(a, b);
}

/* The shuffle that leaves every byte where it is, and the one that reverses them. */
TC_X86_INLINE tc_vector tc_vorder(int reversed) {
    return reversed ? _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
                    : _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

TC_X86_INLINE tc_vector tc_vswap_halves(tc_vector x) {
    return _mm_shuffle_epi32(x, 0x4e);
}

#endif
