/* The MAC calls: every check of sizes, limits and handles, and the buffering of streams. */
#include "checks.h"
#include "scheme.h"

tc_status tc_mac_init(tc_mac_key *key, const tc_mac *scheme, void *storage, size_t storage_size,
                      const uint8_t *secret, size_t secret_size, size_t tag_size) {
    if (!key || !scheme || !storage || !secret)
        return TC_ERR_NULL;
    if (secret_size != scheme->key_bytes || tag_size < TC_MIN_MAC_TAG_BYTES ||
        tag_size > scheme->tag_bytes)
        return TC_ERR_SIZE;
    if (!tc_storage_fits(storage, storage_size, scheme->key_storage))
        return TC_ERR_BUFFER;
    *key = (tc_mac_key){key, scheme, storage, tag_size};
    scheme->ops->setup(key, secret);
    return TC_OK;
}

void tc_mac_wipe(tc_mac_key *key) {
    if (TC_IS_OPEN(key)) {
        tc_wipe(key->state, key->scheme->key_storage);
        tc_wipe(key, sizeof *key);
    }
}

static tc_status check_nonce(const tc_mac_key *key, const uint8_t *nonce, size_t size) {
    if (!TC_IS_OPEN(key))
        return TC_ERR_STATE;
    if (size != key->scheme->nonce_bytes)
        return TC_ERR_SIZE;
    return tc_missing(nonce, size) ? TC_ERR_NULL : TC_OK;
}

static tc_status check_tag(const tc_mac_key *key, const uint8_t *tag, size_t size) {
    if (size != key->tag_size)
        return TC_ERR_SIZE;
    return tag ? TC_OK : TC_ERR_NULL;
}

static int stream_is_open(const tc_mac_stream *stream) {
    return TC_IS_OPEN(stream) && TC_IS_OPEN(stream->key) && stream->key->scheme == stream->scheme;
}

/* Both of these consume the full tag that was computed with the given status. */
static tc_status release(tc_status status, uint8_t *full, uint8_t *tag, size_t size) {
    if (status == TC_OK) {
        tc_copy(tag, full, size);
        TC_DECLASSIFY(tag, size);
    }
    tc_wipe(full, TC_MAX_TAG_BYTES);
    return status;
}

static tc_status compare(tc_status status, uint8_t *full, const uint8_t *tag, size_t size) {
    if (status == TC_OK)
        status = tc_ct_verify(full, tag, size);
    tc_wipe(full, TC_MAX_TAG_BYTES);
    return status;
}

static tc_status compute(const tc_mac_key *key, const uint8_t *nonce, size_t nonce_size,
                         const uint8_t *message, size_t size, const uint8_t *tag, size_t tag_size,
                         uint8_t *full) {
    tc_status status = check_nonce(key, nonce, nonce_size);
    if (status == TC_OK)
        status = check_tag(key, tag, tag_size);
    if (status != TC_OK)
        return status;
    if (tc_missing(message, size))
        return TC_ERR_NULL;
    if (size > key->scheme->max_message)
        return TC_ERR_LENGTH;
    key->scheme->ops->compute(key, tc_present(nonce), tc_present(message), size, full);
    return TC_OK;
}

tc_status tc_mac_tag(const tc_mac_key *key, const uint8_t *nonce, size_t nonce_size,
                     const uint8_t *message, size_t message_size, uint8_t *tag, size_t tag_size) {
    uint8_t full[TC_MAX_TAG_BYTES];
    tc_status status = compute(key, nonce, nonce_size, message, message_size, tag, tag_size, full);
    return release(status, full, tag, tag_size);
}

tc_status tc_mac_verify(const tc_mac_key *key, const uint8_t *nonce, size_t nonce_size,
                        const uint8_t *message, size_t message_size, const uint8_t *tag,
                        size_t tag_size) {
    uint8_t full[TC_MAX_TAG_BYTES];
    tc_status status = compute(key, nonce, nonce_size, message, message_size, tag, tag_size, full);
    return compare(status, full, tag, tag_size);
}

tc_status tc_mac_start(tc_mac_stream *stream, const tc_mac_key *key, void *storage,
                       size_t storage_size, const uint8_t *nonce, size_t nonce_size) {
    tc_status status = check_nonce(key, nonce, nonce_size);
    if (status != TC_OK)
        return status;
    if (!stream || !storage)
        return TC_ERR_NULL;
    const tc_mac *scheme = key->scheme;
    if (!tc_storage_fits(storage, storage_size, scheme->stream_storage) ||
        tc_overlap(storage, scheme->stream_storage, key->state, scheme->key_storage))
        return TC_ERR_BUFFER;
    *stream = (tc_mac_stream){stream, key, scheme, storage, 0, {0}, 0};
    scheme->ops->start(key, storage, tc_present(nonce));
    return TC_OK;
}

/* The last block is treated differently, so a block is held back until a byte follows it. */
tc_status tc_mac_update(tc_mac_stream *stream, const uint8_t *message, size_t size) {
    if (!stream_is_open(stream))
        return TC_ERR_STATE;
    if (tc_missing(message, size))
        return TC_ERR_NULL;
    const tc_mac *scheme = stream->scheme;
    if (size > scheme->max_message - stream->message_size)
        return TC_ERR_LENGTH;
    stream->message_size += (uint32_t)size;

    const size_t block = scheme->block_bytes;
    while (size) {
        if (stream->pending_size == block) {
            scheme->ops->update(stream->key, stream->state, stream->pending, block);
            stream->pending_size = 0;
        }
        size_t taken;
        if (!stream->pending_size && size > block) {
            taken = (size - 1) / block * block;
            scheme->ops->update(stream->key, stream->state, message, taken);
        } else {
            taken = tc_min(size, block - stream->pending_size);
            tc_copy(stream->pending + stream->pending_size, message, taken);
            stream->pending_size = (uint8_t)(stream->pending_size + taken);
        }
        message += taken;
        size -= taken;
    }
    return TC_OK;
}

static tc_status finish(tc_mac_stream *stream, const uint8_t *tag, size_t tag_size, uint8_t *full) {
    if (!stream_is_open(stream))
        return TC_ERR_STATE;
    tc_status status = check_tag(stream->key, tag, tag_size);
    if (status == TC_OK) {
        stream->scheme->ops->finish(stream->key, stream->state, stream->pending,
                                    stream->pending_size, full);
        tc_mac_abort(stream);
    }
    return status;
}

tc_status tc_mac_finish(tc_mac_stream *stream, uint8_t *tag, size_t tag_size) {
    uint8_t full[TC_MAX_TAG_BYTES];
    return release(finish(stream, tag, tag_size, full), full, tag, tag_size);
}

tc_status tc_mac_finish_verify(tc_mac_stream *stream, const uint8_t *tag, size_t tag_size) {
    uint8_t full[TC_MAX_TAG_BYTES];
    return compare(finish(stream, tag, tag_size, full), full, tag, tag_size);
}

void tc_mac_abort(tc_mac_stream *stream) {
    if (TC_IS_OPEN(stream)) {
        tc_wipe(stream->state, stream->scheme->stream_storage);
        tc_wipe(stream, sizeof *stream);
    }
}
