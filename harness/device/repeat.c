/* Loops for timing the library on a host, where a call from Python costs more than a short tag. */
#include "transcipher.h"

tc_status repeat_tc_aead_encrypt(size_t times, const tc_aead_key *key, const uint8_t *nonce,
                                 size_t nonce_size, const uint8_t *ad, size_t ad_size,
                                 const uint8_t *message, size_t message_size, uint8_t *ciphertext,
                                 size_t capacity, uint8_t *tag, size_t tag_size) {
    tc_status status = TC_OK;
    while (times-- && status == TC_OK) {
        status = tc_aead_encrypt(key, nonce, nonce_size, ad, ad_size, message, message_size,
                                 ciphertext, capacity, tag, tag_size);
    }
    return status;
}

tc_status repeat_tc_mac_tag(size_t times, const tc_mac_key *key, const uint8_t *nonce,
                            size_t nonce_size, const uint8_t *message, size_t message_size,
                            uint8_t *tag, size_t tag_size) {
    tc_status status = TC_OK;
    while (times-- && status == TC_OK) {
        status = tc_mac_tag(key, nonce, nonce_size, message, message_size, tag, tag_size);
    }
    return status;
}
