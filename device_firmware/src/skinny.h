/* SKINNY and ForkSkinny, as the modes see them. The SKINNY ciphers are declared in tbc.h.
 *
 * skinny_small.c implements all of this in the small profile, and skinny_fast64.c and
 * skinny_fast128.c in the fast one. The fast profile has these kernels, each as portable C and as
 * the same steps in an _m4.S file:
 *
 *   skinny_rounds    Two 64-bit lanes, for short messages and for both legs of a fork; or one
 *                    128-bit block, for short messages, Espeon, ZMAC and the Sonics. Its assembly
 *                    also has a whole ForkSkinny-64-192 call, for Umbreon's blocks, every last
 *                    block and SonicAE.
 *   skinny_wide64,   Eight blocks, for Jolteon, Eevee's associated data except Espeon's, counter
 *   skinny_wide128   mode, PMAC and leg 0 of Umbreon-128.
 *   skinny_schedule  The tweakey schedule. The Sonics put message bytes into the key, so they run
 *                    every pass of it for every call.
 *
 * The two fully unrolled 64-bit kernels take about 8 and 12 KB of flash, far more than the
 * STM32F407's 1 KB instruction cache.
 */
#ifndef TC_SKINNY_H
#define TC_SKINNY_H

#include "forkcipher.h"
#include "tbc.h"

#define TC_SKINNY_KEY_BYTES 16

/* Rounds before the fork, and in each leg. SKINNY has as many as the trunk and one leg. */
enum {
    TC_TRUNK_64_192 = 17,
    TC_LEG_64_192 = 23,
    TC_TRUNK_128_256 = 21,
    TC_LEG_128_256 = 27,
    TC_TRUNK_128_384 = 25,
    TC_LEG_128_384 = 31
};

/* Their expanded keys take TC_FORKSKINNY_64_192_STORAGE bytes and so on, 4-byte aligned. So that a
 * scheme links only what it calls, the `_runs` forms alone have the optional multi-block calls, and
 * the `_forward` forms have no inverse. */
extern const tc_forkcipher tc_forkskinny_64_192, tc_forkskinny_64_192_forward;
extern const tc_forkcipher tc_forkskinny_64_192_runs, tc_forkskinny_64_192_runs_forward;
extern const tc_forkcipher tc_forkskinny_128_256, tc_forkskinny_128_256_forward;
extern const tc_forkcipher tc_forkskinny_128_256_runs, tc_forkskinny_128_256_runs_forward;
extern const tc_forkcipher tc_forkskinny_128_384, tc_forkskinny_128_384_forward;

/* Defines a form with and without its inverse, from the other fields. */
#define TC_FORKSKINNY(name, inverse_call, ...)                                                     \
    const tc_forkcipher name##_forward = {__VA_ARGS__};                                            \
    const tc_forkcipher name = {__VA_ARGS__, .inverse = inverse_call}

/* ForkSkinny under a new tweakey for every call: 16 key bytes, then a tweak of one block. */
typedef struct {
    uint8_t block_bytes;
    void (*fork)(const uint8_t *tweakey, const uint8_t *in, uint8_t *leg0, uint8_t *leg1);
    /* Leg 0 of one or two consecutive blocks, under consecutive tweakeys. */
    void (*leg0)(const uint8_t *tweakeys, const uint8_t *in, uint8_t *out, size_t count);
} tc_rekeyed_fork;

extern const tc_rekeyed_fork tc_rekeyed_forkskinny_64_192, tc_rekeyed_forkskinny_128_256;

#endif
