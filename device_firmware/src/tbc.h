/* A tweakable block cipher with a 16-byte key and the tweakey key || tweak, forward only.
 * `out` may be `in`, and every count is at least 1. */
#ifndef TC_TBC_H
#define TC_TBC_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t block_bytes, tweak_bytes;
    void (*setup)(void *key, const uint8_t *secret);

    /* Consecutive blocks under consecutive tweaks, all of which may be secret. */
    void (*encrypt)(const void *key, const uint8_t *tweaks, const uint8_t *in, uint8_t *out,
                    size_t count);

    /* Consecutive blocks under one tweak, whose byte at `counter_at` grows by one from each block
     * to the next and does not wrap. That byte must be public; the rest of the tweak may be secret.
     * On SKINNY in the fast profile, long runs are much faster than `encrypt`. */
    void (*encrypt_run)(const void *key, const uint8_t *tweak, size_t counter_at, const uint8_t *in,
                        uint8_t *out, size_t count);
} tc_tbc;

/* Their expanded keys take TC_SKINNY_64_192_STORAGE bytes and so on, 4-byte aligned. */
extern const tc_tbc tc_skinny_64_192, tc_skinny_128_256, tc_skinny_128_384;

#endif
