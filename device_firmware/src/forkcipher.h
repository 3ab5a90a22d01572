/* A forkcipher, as the Eevee modes use it. Any output may be the same buffer as the input. */
#ifndef TC_FORKCIPHER_H
#define TC_FORKCIPHER_H

#include <stddef.h>
#include <stdint.h>

#define TC_FORK_MAX_BLOCK 16
#define TC_FORK_MAX_TWEAK 32

typedef struct {
    uint8_t block_bytes, tweak_bytes;
    void (*setup)(void *key, const uint8_t *secret);

    /* Leg 0 and, unless `leg1` is NULL, leg 1. */
    void (*forward)(const void *key, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                    uint8_t *leg1);

    /* The input that gives `leg0` and, unless `leg1` is NULL, its leg 1. */
    void (*inverse)(const void *key, const uint8_t *tweak, const uint8_t *leg0, uint8_t *in,
                    uint8_t *leg1);

    /* Optional: leg 0 of count >= 1 blocks. The last byte of the tweak, which is public, grows by
     * one from each block to the next and does not wrap. */
    void (*forward_run)(const void *key, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                        size_t count);

    /* Optional: the same for a chain. Each block is XORed with `carry` on its way in, and its leg 1
     * becomes the next carry and is XORed into `sum`. */
    void (*chain_run)(const void *key, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                      size_t count, uint8_t *carry, uint8_t *sum);

#ifndef TC_PROFILE_SMALL
    /* Optional: forward_run, which also XORs every block and its leg 0 into `sum`. */
    void (*summed_run)(const void *key, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                       size_t count, uint8_t *sum);
#endif
} tc_forkcipher;

#endif
