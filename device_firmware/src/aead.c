/* The AEAD calls: every check of sizes, limits and handles, in front of the schemes. */
#include "aead_limits.h"
#include "checks.h"
#include "scheme.h"

/* Checks what encryption and decryption have in common, and replaces NULL pointers. */
TC_INLINE tc_status check_input(const tc_aead_key *key, tc_aead_input *in, size_t nonce_size,
                                const uint8_t *tag, size_t tag_size) {
    if (!TC_IS_OPEN(key))
        return TC_ERR_STATE;
    if (nonce_size != key->scheme->nonce_bytes || tag_size != key->scheme->tag_bytes)
        return TC_ERR_SIZE;
    if (!tag || tc_missing(in->nonce, nonce_size) || tc_missing(in->ad, in->ad_size) ||
        tc_missing(in->text, in->text_size))
        return TC_ERR_NULL;
    in->nonce = tc_present(in->nonce);
    in->ad = tc_present(in->ad);
    in->text = tc_present(in->text);
    return TC_OK;
}

TC_INLINE tc_status check_output(const tc_aead *scheme, const uint8_t *in, size_t in_size,
                                 const uint8_t *out, size_t out_size, size_t capacity) {
    if (tc_missing(out, out_size))
        return TC_ERR_NULL;
    int in_place = in == out && !scheme->ops->ciphertext_size;
    if (capacity < out_size || (!in_place && tc_overlap(in, in_size, out, out_size)))
        return TC_ERR_BUFFER;
    return TC_OK;
}

tc_status tc_aead_init(tc_aead_key *key, const tc_aead *scheme, void *storage, size_t storage_size,
                       const uint8_t *secret, size_t secret_size) {
    if (!key || !scheme || !storage || !secret)
        return TC_ERR_NULL;
    if (secret_size != scheme->key_bytes)
        return TC_ERR_SIZE;
    if (!tc_storage_fits(storage, storage_size, scheme->key_storage))
        return TC_ERR_BUFFER;
    const tc_aead_key fresh = {key, scheme, storage};
    tc_status status = scheme->ops->setup(&fresh, secret);
    if (status == TC_OK)
        *key = fresh;
    return status;
}

void tc_aead_wipe(tc_aead_key *key) {
    if (TC_IS_OPEN(key)) {
        tc_wipe(key->state, key->scheme->key_storage);
        tc_wipe(key, sizeof *key);
    }
}

size_t tc_aead_ciphertext_size(const tc_aead *scheme, size_t message_size) {
    return scheme && scheme->ops->ciphertext_size ? scheme->ops->ciphertext_size(message_size)
                                                  : message_size;
}

tc_status tc_aead_encrypt(const tc_aead_key *key, const uint8_t *nonce, size_t nonce_size,
                          const uint8_t *ad, size_t ad_size, const uint8_t *message,
                          size_t message_size, uint8_t *ciphertext, size_t ciphertext_capacity,
                          uint8_t *tag, size_t tag_size) {
    tc_aead_input in = {nonce, ad, message, ad_size, message_size};
    tc_status status = check_input(key, &in, nonce_size, tag, tag_size);
    if (status != TC_OK)
        return status;
    const tc_aead *scheme = key->scheme;
    if (!complete(scheme, ad_size, message_size))
        return TC_ERR_LENGTH;
    size_t size = tc_aead_ciphertext_size(scheme, message_size);
    if (size == SIZE_MAX)
        return TC_ERR_LENGTH;
    status = check_output(scheme, message, message_size, ciphertext, size, ciphertext_capacity);
    if (status != TC_OK)
        return status;
    if (tc_overlap(tag, tag_size, ciphertext, size) ||
        tc_overlap(tag, tag_size, message, message_size))
        return TC_ERR_BUFFER;
    scheme->ops->encrypt(key, &in, tc_present(ciphertext), tag);
    TC_DECLASSIFY(ciphertext, size);
    TC_DECLASSIFY(tag, tag_size);
    return TC_OK;
}

tc_status tc_aead_decrypt(const tc_aead_key *key, const uint8_t *nonce, size_t nonce_size,
                          const uint8_t *ad, size_t ad_size, const uint8_t *ciphertext,
                          size_t ciphertext_size, const uint8_t *tag, size_t tag_size,
                          uint8_t *message, size_t message_capacity, size_t *message_size) {
    tc_aead_input in = {nonce, ad, ciphertext, ad_size, ciphertext_size};
    tc_status status = check_input(key, &in, nonce_size, tag, tag_size);
    if (status != TC_OK)
        return status;
    const tc_aead *scheme = key->scheme;
    if (!scheme->ops->decrypt)
        return TC_ERR_UNSUPPORTED;
    size_t size = ciphertext_size;
    if (scheme->ops->message_size) {
        size = scheme->ops->message_size(in.text, ciphertext_size);
        if (size == SIZE_MAX)
            return TC_ERR_AUTH;
    }
    if (!complete(scheme, ad_size, size))
        return TC_ERR_LENGTH;
    status = check_output(scheme, ciphertext, ciphertext_size, message, size, message_capacity);
    if (status != TC_OK)
        return status;
    if (tc_overlap(tag, tag_size, message, size))
        return TC_ERR_BUFFER;
    status = scheme->ops->decrypt(key, &in, tag, tc_present(message));
    if (status == TC_OK && message_size)
        *message_size = size;
    return status;
}

tc_status tc_aead_start(tc_aead_stream *stream, const tc_aead_key *key, void *storage,
                        size_t storage_size, const uint8_t *nonce, size_t nonce_size,
                        const uint8_t *ad, size_t ad_size) {
    if (!TC_IS_OPEN(key))
        return TC_ERR_STATE;
    const tc_aead *scheme = key->scheme;
    if (!scheme->block_bytes)
        return TC_ERR_UNSUPPORTED;
    if (nonce_size != scheme->nonce_bytes)
        return TC_ERR_SIZE;
    if (!stream || !storage || tc_missing(nonce, nonce_size) || tc_missing(ad, ad_size))
        return TC_ERR_NULL;
    if (!tc_storage_fits(storage, storage_size, scheme->stream_storage) ||
        tc_overlap(storage, scheme->stream_storage, key->state, scheme->key_storage))
        return TC_ERR_BUFFER;
    if (!within_limits(scheme, ad_size, 0))
        return TC_ERR_LENGTH;
    *stream = (tc_aead_stream){stream, key, scheme, storage, (uint32_t)ad_size, 0};
    scheme->ops->start(key, storage, tc_present(nonce), tc_present(ad), ad_size);
    return TC_OK;
}

/* Checks what update and finish have in common. */
static tc_status check_piece(const tc_aead_stream *stream, const uint8_t *message, size_t size,
                             const uint8_t *ciphertext) {
    if (!TC_IS_OPEN(stream) || !TC_IS_OPEN(stream->key) || stream->key->scheme != stream->scheme)
        return TC_ERR_STATE;
    if (tc_missing(message, size))
        return TC_ERR_NULL;
    if (size > UINT32_MAX - stream->message_size ||
        !within_limits(stream->scheme, stream->ad_size, stream->message_size + size))
        return TC_ERR_LENGTH;
    return check_output(stream->scheme, message, size, ciphertext, size, size);
}

tc_status tc_aead_update(tc_aead_stream *stream, const uint8_t *message, size_t size,
                         uint8_t *ciphertext) {
    tc_status status = check_piece(stream, message, size, ciphertext);
    if (status != TC_OK || !size)
        return status;
    const tc_aead *scheme = stream->scheme;
    if (size % scheme->block_bytes)
        return TC_ERR_SIZE;
    if (stream->message_size + size == scheme->max_message) /* no room for the last byte */
        return TC_ERR_LENGTH;
    scheme->ops->update(stream->key, stream->state, message, size, ciphertext);
    stream->message_size += (uint32_t)size;
    TC_DECLASSIFY(ciphertext, size);
    return TC_OK;
}

tc_status tc_aead_finish(tc_aead_stream *stream, const uint8_t *message, size_t size,
                         uint8_t *ciphertext, uint8_t *tag, size_t tag_size) {
    tc_status status = check_piece(stream, message, size, ciphertext);
    if (status != TC_OK)
        return status;
    const tc_aead *scheme = stream->scheme;
    if (tag_size != scheme->tag_bytes || (!size && stream->message_size))
        return TC_ERR_SIZE;
    if (!tag)
        return TC_ERR_NULL;
    if (!complete(scheme, stream->ad_size, stream->message_size + size))
        return TC_ERR_LENGTH;
    if (tc_overlap(tag, tag_size, ciphertext, size) || tc_overlap(tag, tag_size, message, size))
        return TC_ERR_BUFFER;
    scheme->ops->finish(stream->key, stream->state, tc_present(message), size,
                        tc_present(ciphertext), tag);
    TC_DECLASSIFY(ciphertext, size);
    TC_DECLASSIFY(tag, tag_size);
    tc_aead_abort(stream);
    return TC_OK;
}

void tc_aead_abort(tc_aead_stream *stream) {
    if (TC_IS_OPEN(stream)) {
        tc_wipe(stream->state, stream->scheme->stream_storage);
        tc_wipe(stream, sizeof *stream);
    }
}
