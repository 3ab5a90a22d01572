/*
 * The sensor node: turns each reading that arrives on the serial line into an encrypted record.
 *
 * NODE_SCHEME names the one descriptor to link, and NODE_KEY_STORAGE its constant. The image holds
 * no key: that is in the first storage sector, as a length and an identity frame.
 */
#include "board.h"
#include "counter.h"
#include "frame.h"
#include "transcipher.h"

#define IDENTITY_SECTOR 0u
#define TIME_BYTES 4u
#define READING_CAPACITY 1024u
#define CIPHERTEXT_CAPACITY (16u * (READING_CAPACITY / 15u + 1u) + 1u)
#define COUNTER_BYTES 6u

/* Set in a nonce's first byte, to keep it apart from those that a host counts under this key. */
#define NODE_NONCE_MARK 0x80u

static const tc_aead *const scheme = &NODE_SCHEME;
static tc_aead_key key;
static TC_STORAGE(key_storage, NODE_KEY_STORAGE);
static struct field device;
static struct counter counter;

static enum refusal load_identity(void) {
    const volatile uint32_t *sector = board_sector(IDENTITY_SECTOR);
    const size_t length = sector[0];
    struct frame identity;
    if (scheme->nonce_bytes < COUNTER_BYTES) {
        return REFUSAL_UNKNOWN_SCHEME;
    }
    if (length > 4u * (BOARD_SECTOR_WORDS - 1u) ||
        !frame_parse(&identity, (const uint8_t *)(uintptr_t)(sector + 1), length) ||
        identity.kind != FRAME_IDENTITY || identity.sequence != FRAME_VERSION ||
        identity.field_count != 3 || !field_is_text(identity.fields[1], scheme->name) ||
        tc_aead_init(&key, scheme, key_storage, sizeof key_storage, identity.fields[2].data,
                     identity.fields[2].length) != TC_OK) {
        return REFUSAL_NOT_PROVISIONED;
    }
    device = identity.fields[0];
    return REFUSAL_NONE;
}

static enum refusal next_nonce(uint8_t nonce[TC_MAX_NONCE_BYTES]) {
    uint64_t value = 0;
    const enum refusal refusal = counter_take(&counter, &value);
    for (size_t i = scheme->nonce_bytes; i-- > 0; value >>= 8) {
        nonce[i] = (uint8_t)value;
    }
    nonce[0] |= NODE_NONCE_MARK;
    return refusal;
}

static enum refusal send_record(const struct frame *request) {
    static uint8_t ciphertext[CIPHERTEXT_CAPACITY];
    uint8_t nonce[TC_MAX_NONCE_BYTES] = {0}, tag[TC_MAX_TAG_BYTES];
    if (request->kind != FRAME_READING || request->field_count != 2) {
        return REFUSAL_BAD_REQUEST;
    }
    const struct field time = request->fields[0], reading = request->fields[1];
    if (time.length != TIME_BYTES || reading.length > READING_CAPACITY) {
        return REFUSAL_BAD_INPUT;
    }
    const enum refusal refusal = next_nonce(nonce);
    if (refusal != REFUSAL_NONE) {
        return refusal;
    }
    if (tc_aead_encrypt(&key, nonce, scheme->nonce_bytes, time.data, time.length, reading.data,
                        reading.length, ciphertext, sizeof ciphertext, tag,
                        scheme->tag_bytes) != TC_OK) {
        return REFUSAL_BAD_INPUT;
    }
    const struct field record[] = {device,
                                   field_of_text(scheme->name),
                                   {nonce, scheme->nonce_bytes},
                                   time,
                                   {ciphertext, tc_aead_ciphertext_size(scheme, reading.length)},
                                   {tag, scheme->tag_bytes}};
    frame_send(FRAME_RECORD, request->sequence, record, 6);
    return REFUSAL_NONE;
}

int main(void) {
    static uint8_t buffer[FRAME_BYTES(TIME_BYTES + READING_CAPACITY)];
    /* Once stopped, the node has no expanded key, and answers everything with the reason. */
    enum refusal stopped = load_identity();
    if (stopped == REFUSAL_NONE) {
        frame_send(FRAME_READY, 0, NULL, 0);
    } else {
        frame_refuse(0, stopped);
    }
    for (;;) {
        struct frame request;
        frame_receive(&request, buffer, sizeof buffer);
        const enum refusal refusal = stopped != REFUSAL_NONE ? stopped : send_record(&request);
        tc_wipe(buffer, request.length);
        if (refusal == REFUSAL_COUNTER_EXHAUSTED || refusal == REFUSAL_STORAGE_FAILED) {
            stopped = refusal;
            tc_aead_wipe(&key);
        }
        if (refusal != REFUSAL_NONE) {
            frame_refuse(request.sequence, refusal);
        }
    }
}
