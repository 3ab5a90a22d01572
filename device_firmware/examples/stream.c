/* Encrypts a log in pieces of 64 bytes, without ever holding all of it. */
#include <stdio.h>
#include <string.h>

#include "transcipher.h"

enum { PIECES = 4 };

int main(void) {
    const uint8_t secret[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t nonce[14] = {[13] = 1}, ad[] = {'l', 'o', 'g'};
    static TC_STORAGE(key_storage, TC_UMBREON_FORKSKINNY_128_256_KEY_STORAGE);
    static TC_STORAGE(stream_storage, TC_UMBREON_FORKSKINNY_128_256_STREAM_STORAGE);
    tc_aead_key key = {0};
    tc_aead_stream stream = {0};
    uint8_t piece[64], tag[16];

    tc_status status = tc_aead_init(&key, &tc_umbreon_forkskinny_128_256_encrypt_only, key_storage,
                                    sizeof key_storage, secret, sizeof secret);
    if (status == TC_OK)
        status = tc_aead_start(&stream, &key, stream_storage, sizeof stream_storage, nonce,
                               sizeof nonce, ad, sizeof ad);
    for (int i = 1; i <= PIECES && status == TC_OK; i++) {
        memset(piece, i, sizeof piece); /* read the next piece here, and send it after the call */
        if (i < PIECES)
            status = tc_aead_update(&stream, piece, sizeof piece, piece);
        else
            status = tc_aead_finish(&stream, piece, sizeof piece, piece, tag, sizeof tag);
    }
    tc_aead_abort(&stream);
    tc_aead_wipe(&key);
    printf("stream: %s\n", tc_status_text(status));
    return status != TC_OK;
}
