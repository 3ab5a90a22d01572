/* Byte strings and words: copying, XOR, byte order, rotation. Nothing here needs alignment. */
#ifndef TC_BYTES_H
#define TC_BYTES_H

#include <stddef.h>
#include <stdint.h>

/* Freestanding toolchains may have no <string.h>. */
#ifdef __GNUC__
#define tc_copy __builtin_memcpy
#define tc_fill __builtin_memset
#define TC_INLINE static inline __attribute__((always_inline, unused))
#define TC_NOINLINE __attribute__((noinline))
#else
#include <string.h>
#define tc_copy memcpy
#define tc_fill memset
#define TC_INLINE static inline
#define TC_NOINLINE
#endif

/* Before a loop with constant bounds: the fast profile unrolls it, to make indices constant. */
#if defined(TC_PROFILE_SMALL) || !defined(__OPTIMIZE__)
#define TC_UNROLL
#elif defined(__clang__)
#define TC_UNROLL _Pragma("clang loop unroll(full)")
#elif __GNUC__ >= 8
#define TC_UNROLL _Pragma("GCC unroll 128")
#else
#define TC_UNROLL
#endif

#define TC_STATIC_ASSERT(condition, name) typedef char tc_assert_##name[(condition) ? 1 : -1]

#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
typedef struct __attribute__((packed, may_alias)) {
    uint32_t value;
} tc_unaligned32;

TC_INLINE uint32_t tc_load_le32(const uint8_t *p) {
    return ((const tc_unaligned32 *)p)->value;
}

TC_INLINE void tc_store_le32(uint8_t *p, uint32_t x) {
    ((tc_unaligned32 *)p)->value = x;
}
#else
TC_INLINE uint32_t tc_load_le32(const uint8_t *p) {
    return p[0] | (uint32_t)p[1] << 8 | (uint32_t)p[2] << 16 | (uint32_t)p[3] << 24;
}

TC_INLINE void tc_store_le32(uint8_t *p, uint32_t x) {
    for (unsigned i = 0; i < 4; i++)
        p[i] = (uint8_t)(x >> 8 * i);
}
#endif

TC_INLINE uint32_t tc_swap32(uint32_t x) {
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

TC_INLINE uint32_t tc_load_be32(const uint8_t *p) {
    return tc_swap32(tc_load_le32(p));
}

TC_INLINE void tc_store_be32(uint8_t *p, uint32_t x) {
    tc_store_le32(p, tc_swap32(x));
}

/* The count is taken modulo 32. */
TC_INLINE uint32_t tc_ror32(uint32_t x, unsigned count) {
    return x >> (count & 31) | x << (-count & 31);
}

TC_INLINE uint32_t tc_rol32(uint32_t x, unsigned count) {
    return tc_ror32(x, -count);
}

TC_INLINE size_t tc_min(size_t a, size_t b) {
    return a < b ? a : b;
}

/* For a constant size that is a multiple of 4. */
TC_INLINE void tc_copy_words(uint8_t *out, const uint8_t *in, size_t size) {
    TC_UNROLL
    for (size_t at = 0; at < size; at += 4)
        tc_store_le32(out + at, tc_load_le32(in + at));
}

TC_INLINE void tc_xor_words(uint8_t *sum, const uint8_t *in, size_t size) {
    TC_UNROLL
    for (size_t at = 0; at < size; at += 4)
        tc_store_le32(sum + at, tc_load_le32(sum + at) ^ tc_load_le32(in + at));
}

/* Copies by words, which the memcpy of a small libc does not. `out` may be `in`. */
void tc_move(uint8_t *out, const uint8_t *in, size_t size);

/* out = a ^ b, where out may be a or b. */
void tc_xor(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size);

/* XORs `count` consecutive blocks into `sum`. The block size is 8 or 16. */
void tc_xor_blocks(uint8_t *sum, size_t block_size, const uint8_t *blocks, size_t count);

/* Copies size <= block_size bytes, and fills what is left of the block with 80 00 ... 00. */
void tc_pad(uint8_t *block, size_t block_size, const uint8_t *data, size_t size);

/* Doubles a big-endian element of GF(2^64) or GF(2^128) in place; size is 8 or 16. */
void tc_double(uint8_t *block, size_t size);

#endif
