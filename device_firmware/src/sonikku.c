#include "sonikku.h"

void tc_sonic_derive(const tc_rekeyed_fork *cipher, const uint8_t *secret, uint8_t *mask) {
    uint8_t tweakey[TC_SONIC_MAX_TWEAKEY] = {0}, input[TC_SONIC_MAX_BLOCK] = {0};
    const size_t n = cipher->block_bytes;
    tc_copy(tweakey, secret, TC_SKINNY_KEY_BYTES);
    cipher->fork(tweakey, input, mask + n, mask);
    if (n < TC_SKINNY_KEY_BYTES) { /* both legs went into K1 */
        input[n - 1] = 1;
        cipher->leg0(tweakey, input, mask + TC_SKINNY_KEY_BYTES, 1);
    }
    mask[TC_SKINNY_KEY_BYTES + n - 1] &= (uint8_t)~TC_SONIC_USES;
    tc_wipe(tweakey, sizeof tweakey);
}

void tc_sonic_setup(const tc_mac_key *key, const uint8_t *secret) {
    tc_sonic_derive(key->scheme->params, secret, key->state);
}
