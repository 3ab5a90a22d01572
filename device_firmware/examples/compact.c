/* Writes a 4-byte reading and its time as a compact record of 26 bytes, and prints that in hex. */
#include <stdio.h>

#include "transcipher_compact.h"

static TC_STORAGE(storage, TC_UMBREON_FORKSKINNY_64_192_KEY_STORAGE);
static tc_aead_key key;

int main(void) {
    /* A device has its own random key, and a nonce counter that survives power loss. */
    const uint8_t secret[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t nonce[6] = {0x80, 0, 0, 0, 0, 1};
    const uint8_t time[4] = {0x6b, 0x49, 0xd2, 0x00}; /* 1,800,000,000, big-endian */
    const uint8_t reading[4] = {0, 0, 0x01, 0xf4};
    uint8_t record[26];
    size_t size = 0;

    tc_status status = tc_aead_init(&key, &tc_umbreon_forkskinny_64_192_encrypt_only, storage,
                                    sizeof storage, secret, sizeof secret);
    if (status == TC_OK)
        status = tc_compact_encrypt(&key, "17", nonce, sizeof nonce, time, sizeof time, reading,
                                    sizeof reading, record, sizeof record, &size);
    tc_aead_wipe(&key);
    for (size_t i = 0; i < size; i++)
        printf("%02x", record[i]);
    printf("%s\n", status == TC_OK ? "" : tc_status_text(status));
    return status != TC_OK;
}
