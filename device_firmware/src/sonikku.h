/* What the Sonikku schemes share: derived keys, and ForkSkinny with message bytes in its tweakey.
 * A descriptor's `params` is a tc_rekeyed_fork. */
#ifndef TC_SONIKKU_H
#define TC_SONIKKU_H

#include "scheme.h"
#include "skinny.h"

#define TC_SONIC_MAX_BLOCK 16
#define TC_SONIC_MAX_TWEAKEY (TC_SKINNY_KEY_BYTES + TC_SONIC_MAX_BLOCK)

/* The two low bits of the tweak's last byte say what a call is for. */
enum { TC_SONIC_FINAL = 1, TC_SONIC_KEYSTREAM = 2, TC_SONIC_FINAL_PADDED = 3, TC_SONIC_USES = 3 };

/* Writes K1 || K2, which masks every tweakey from then on. */
void tc_sonic_derive(const tc_rekeyed_fork *cipher, const uint8_t *secret, uint8_t *mask);
void tc_sonic_setup(const tc_mac_key *key, const uint8_t *secret);

/* SuperSonic, which SonicAE uses too. Update and finish are as in tc_mac_ops, except that finish
 * takes any size. The state starts as zeros. */
typedef struct {
    uint32_t blocks;
    uint8_t tweakey[TC_SONIC_MAX_TWEAKEY]; /* D3 || D1 */
    uint8_t input[TC_SONIC_MAX_BLOCK];     /* D2 */
} tc_supersonic;

#define TC_SUPERSONIC_BLOCK(n) (2 * (n) + 14)
#define TC_SUPERSONIC_LIMIT(n) (16383u * TC_SUPERSONIC_BLOCK(n))

void tc_supersonic_update(const tc_rekeyed_fork *cipher, const uint8_t *mask, tc_supersonic *state,
                          const uint8_t *in, size_t size);
void tc_supersonic_finish(const tc_rekeyed_fork *cipher, const uint8_t *mask, tc_supersonic *state,
                          const uint8_t *in, size_t size, uint8_t *tag);

#endif
