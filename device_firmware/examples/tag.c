/* Authenticates a public reading with a 16-byte tag, and verifies it in two pieces. */
#include <stdio.h>

#include "transcipher.h"

int main(void) {
    const uint8_t secret[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t reading[] = {'2', '1', '.', '5', ' ', 'C'};
    static TC_STORAGE(key_storage, TC_SUPERSONIC_FORKSKINNY_128_256_KEY_STORAGE);
    static TC_STORAGE(stream_storage, TC_SUPERSONIC_FORKSKINNY_128_256_STREAM_STORAGE);
    tc_mac_key key = {0};
    tc_mac_stream stream = {0};
    uint8_t tag[16];

    tc_status status = tc_mac_init(&key, &tc_supersonic_forkskinny_128_256, key_storage,
                                   sizeof key_storage, secret, sizeof secret, sizeof tag);
    if (status == TC_OK)
        status = tc_mac_tag(&key, NULL, 0, reading, sizeof reading, tag, sizeof tag);

    if (status == TC_OK)
        status = tc_mac_start(&stream, &key, stream_storage, sizeof stream_storage, NULL, 0);
    if (status == TC_OK)
        status = tc_mac_update(&stream, reading, 4);
    if (status == TC_OK)
        status = tc_mac_update(&stream, reading + 4, sizeof reading - 4);
    if (status == TC_OK)
        status = tc_mac_finish_verify(&stream, tag, sizeof tag);
    tc_mac_abort(&stream);
    tc_mac_wipe(&key);
    printf("tag: %s\n", tc_status_text(status));
    return status != TC_OK;
}
