#include "ct.h"

tc_status tc_ct_verdict(uint32_t difference) {
    uint32_t differs = tc_ct_barrier(difference | (0u - difference)) >> 31;
    TC_DECLASSIFY(&differs, sizeof differs);
    return differs ? TC_ERR_AUTH : TC_OK;
}

tc_status tc_ct_verify(const uint8_t *a, const uint8_t *b, size_t size) {
    uint32_t difference = 0;
    for (size_t i = 0; i < size; i++)
        difference = tc_ct_barrier(difference | (uint32_t)(a[i] ^ b[i]));
    return tc_ct_verdict(difference);
}

#if defined(__GNUC__) && !defined(TC_PROFILE_SMALL)
typedef uint32_t __attribute__((may_alias)) any_word;

TC_INLINE void zero_words(volatile any_word *words, unsigned count) {
    TC_UNROLL
    for (unsigned i = 0; i < count; i++)
        words[i] = 0;
}
#endif

void tc_wipe(void *memory, size_t size) {
    volatile uint8_t *byte = memory;
#if defined(__GNUC__) && !defined(TC_PROFILE_SMALL)
    if ((uintptr_t)memory % 4 == 0) {
        volatile any_word *word = memory;
        for (size_t chunks = size / 128; chunks; chunks--, word += 32)
            zero_words(word, 32);
        TC_UNROLL
        for (unsigned shift = 0; shift < 5; shift++) {
            if (size & 64u >> shift) {
                zero_words(word, 16u >> shift);
                word += 16u >> shift;
            }
        }
        byte = (volatile uint8_t *)word;
        size %= 4;
    }
#endif
    while (size--)
        *byte++ = 0;
}
