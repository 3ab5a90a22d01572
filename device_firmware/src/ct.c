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

void tc_wipe(void *memory, size_t size) {
    volatile uint8_t *byte = memory;
#ifdef __GNUC__
    typedef uint32_t __attribute__((may_alias)) any_word;
    if ((uintptr_t)memory % 4 == 0) {
        volatile any_word *word = memory;
        for (; size >= 16; size -= 16, word += 4) {
            word[0] = 0;
            word[1] = 0;
            word[2] = 0;
            word[3] = 0;
        }
        for (; size >= 4; size -= 4)
            *word++ = 0;
        byte = (volatile uint8_t *)word;
    }
#endif
    while (size--)
        *byte++ = 0;
}
