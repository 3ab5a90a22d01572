/* Constant-time helpers.
 *
 * A compiler that can tell that a value is 0 or 1 may turn arithmetic on it into a branch, and one
 * that can tell that memory is dead may drop its wiping. The barriers here hide both facts.
 */
#ifndef TC_CT_H
#define TC_CT_H

#include "bytes.h"
#include "transcipher.h"

/* Marks where a value that depends on secrets becomes public. Only a build for Valgrind, with
 * TC_VALGRIND defined, emits anything. */
#ifdef TC_VALGRIND
#include <valgrind/memcheck.h>
#define TC_DECLASSIFY(pointer, size) ((void)VALGRIND_MAKE_MEM_DEFINED(pointer, size))
#else
#define TC_DECLASSIFY(pointer, size) ((void)0)
#endif

TC_INLINE uint32_t tc_ct_barrier(uint32_t x) {
#ifdef __GNUC__
    __asm__("" : "+r"(x));
    return x;
#else
    volatile uint32_t hidden = x;
    return hidden;
#endif
}

/* All ones for 1, zero for 0. */
TC_INLINE uint32_t tc_ct_mask(uint32_t bit) {
    return 0u - tc_ct_barrier(bit);
}

/* a where the mask is set, b elsewhere. */
TC_INLINE uint32_t tc_ct_select(uint32_t mask, uint32_t a, uint32_t b) {
    return b ^ (mask & (a ^ b));
}

/* tc_wipe for a constant size in aligned words, where a call would cost more than the stores. */
TC_INLINE void tc_wipe_words(void *memory, size_t size) {
#if defined(__GNUC__) && !defined(TC_PROFILE_SMALL)
    typedef uint32_t __attribute__((may_alias)) any_word;
    const size_t count = size / 4;
    TC_UNROLL
    for (size_t i = 0; i < count; i++)
        ((volatile any_word *)memory)[i] = 0;
#else
    tc_wipe(memory, size);
#endif
}

/* TC_OK if a secret word is zero, else TC_ERR_AUTH. The verdict is public. */
tc_status tc_ct_verdict(uint32_t difference);

/* TC_OK if the strings are equal, else TC_ERR_AUTH. The verdict is public. */
tc_status tc_ct_verify(const uint8_t *a, const uint8_t *b, size_t size);

#endif
