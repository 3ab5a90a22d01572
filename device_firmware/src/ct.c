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
    uint8_t *at = memory;
#if defined(__GNUC__) && !defined(TC_PROFILE_SMALL)
    if ((uintptr_t)at % 4 == 0) {
        for (; size >= 128; size -= 128, at += 128)
            tc_wipe_words(at, 128);
        for (; size >= 32; size -= 32, at += 32)
            tc_wipe_words(at, 32);
        for (; size >= 4; size -= 4, at += 4)
            tc_wipe_words(at, 4);
    }
#endif
    while (size--)
        *(volatile uint8_t *)at++ = 0;
}
