/* What a scheme supplies to the core (aead.c and mac.c).
 *
 * The core has checked every size, limit and handle before it calls an operation, and passes no
 * NULL pointer. The expanded key is at key->state and the descriptor's own constants are at
 * key->scheme->params. Key and stream storage is 8-byte aligned, and the core wipes both; an
 * operation wipes its own stack. `out` is either the input text or disjoint from it.
 */
#ifndef TC_SCHEME_H
#define TC_SCHEME_H

#include "bytes.h"
#include "ct.h"
#include "transcipher.h"

typedef struct {
    const uint8_t *nonce, *ad, *text; /* the text is the message or the ciphertext */
    size_t ad_size, text_size;
} tc_aead_input;

typedef struct tc_aead_ops {
    /* Fills key->state, or returns TC_ERR_KEY having written nothing. */
    tc_status (*setup)(const tc_aead_key *key, const uint8_t *secret);
    void (*encrypt)(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out, uint8_t *tag);
    /* TC_OK, or TC_ERR_AUTH having written no plaintext. NULL in an encrypt-only descriptor. */
    tc_status (*decrypt)(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                         uint8_t *out);

    /* Online schemes only. Update gets a non-zero number of bytes in whole blocks, and more will
     * follow. Finish gets the rest, of any size, which is zero only if the message is empty. */
    void (*start)(const tc_aead_key *key, void *state, const uint8_t *nonce, const uint8_t *ad,
                  size_t ad_size);
    void (*update)(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                   uint8_t *out);
    void (*finish)(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                   uint8_t *out, uint8_t *tag);

    /* Schemes with a longer ciphertext only; these never work in place and do not stream. Both
     * return SIZE_MAX if there is no answer: on overflow, or for a malformed ciphertext. */
    size_t (*ciphertext_size)(size_t message_size);
    size_t (*message_size)(const uint8_t *ciphertext, size_t size);
} tc_aead_ops;

/* `tag` has room for the scheme's full tag, of which only key->tag_size bytes are needed. */
typedef struct tc_mac_ops {
    void (*setup)(const tc_mac_key *key, const uint8_t *secret);
    /* Usually start and finish, on a state on the stack. */
    void (*compute)(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                    size_t size, uint8_t *tag);

    /* Update gets a non-zero number of bytes in whole blocks, and more will follow. From the core,
     * finish gets the last 1 to block_bytes bytes, or none if the message is empty. */
    void (*start)(const tc_mac_key *key, void *state, const uint8_t *nonce);
    void (*update)(const tc_mac_key *key, void *state, const uint8_t *in, size_t size);
    void (*finish)(const tc_mac_key *key, void *state, const uint8_t *in, size_t size,
                   uint8_t *tag);
} tc_mac_ops;

#endif
