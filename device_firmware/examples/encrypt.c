/* Encrypts one reading, decrypts it, and shows that a changed record is refused. */
#include <stdio.h>
#include <string.h>

#include "transcipher.h"

static TC_STORAGE(storage, TC_UMBREON_FORKSKINNY_64_192_KEY_STORAGE);
static tc_aead_key key;

int main(void) {
    /* A device has its own random key, and a nonce counter that survives power loss. */
    const uint8_t secret[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t nonce[6] = {0, 0, 0, 0, 0, 1};
    const uint8_t reading[] = {'2', '1', '.', '5', ' ', 'C'};
    uint8_t ciphertext[sizeof reading], tag[8], message[sizeof reading];

    tc_status status = tc_aead_init(&key, &tc_umbreon_forkskinny_64_192, storage, sizeof storage,
                                    secret, sizeof secret);
    if (status == TC_OK)
        status = tc_aead_encrypt(&key, nonce, sizeof nonce, NULL, 0, reading, sizeof reading,
                                 ciphertext, sizeof ciphertext, tag, sizeof tag);
    if (status == TC_OK)
        status = tc_aead_decrypt(&key, nonce, sizeof nonce, NULL, 0, ciphertext, sizeof ciphertext,
                                 tag, sizeof tag, message, sizeof message, NULL);
    printf("round trip: %s\n", tc_status_text(status));
    if (status != TC_OK || memcmp(message, reading, sizeof reading) != 0)
        return 1;

    ciphertext[0] ^= 1;
    status = tc_aead_decrypt(&key, nonce, sizeof nonce, NULL, 0, ciphertext, sizeof ciphertext, tag,
                             sizeof tag, message, sizeof message, NULL);
    printf("changed record: %s\n", tc_status_text(status));
    tc_aead_wipe(&key);
    return status != TC_ERR_AUTH;
}
