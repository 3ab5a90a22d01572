/*
 * The benchmark server: encrypts or tags with any scheme on request, and reports the cycles.
 * Keys reach it in the clear, so it belongs on a bench and not in a product.
 */
#include "board.h"
#include "frame.h"
#include "transcipher.h"

/* Nonce, associated data and message together. MiMC turns 15 bytes into 16, and adds one. */
#define CAPACITY 32768u
#define CIPHERTEXT_CAPACITY (16u * (CAPACITY / 15u + 1u) + 1u)
#define NAME_CAPACITY 64u

/* At most one of the two keys is set up. */
static const tc_aead *aead;
static const tc_mac *mac;
static tc_aead_key aead_key;
static tc_mac_key mac_key;
static TC_STORAGE(key_storage, 16384);

static TC_STORAGE(request_buffer, FRAME_BYTES(CAPACITY));
static TC_STORAGE(ciphertext, CIPHERTEXT_CAPACITY);

/* What two readings of the counter take with nothing between them. Zero if it does not count. */
static uint32_t overhead;

static uint32_t cycles_since(uint32_t start) {
    return board_cycles() - start - overhead;
}

static void forget(void) {
    tc_aead_wipe(&aead_key);
    tc_mac_wipe(&mac_key);
    aead = NULL;
    mac = NULL;
}

static enum refusal hello(const struct frame *request) {
    uint8_t numbers[3][4];
    const struct field reply[] = {
        field_of_number(numbers[0], FRAME_VERSION), field_of_text(tc_profile()),
        field_of_number(numbers[1], CAPACITY), field_of_number(numbers[2], overhead != 0)};
    frame_send(FRAME_REPLY, request->sequence, reply, 4);
    return REFUSAL_NONE;
}

static bool find_scheme(struct field name) {
    char text[NAME_CAPACITY] = {0};
    for (size_t i = 0; i < name.length && i < sizeof text - 1; i++) {
        text[i] = (char)name.data[i];
    }
    if (field_is_text(name, text)) {
        aead = tc_aead_find(text);
        mac = tc_mac_find(text);
    }
    return aead || mac;
}

static enum refusal set_key(const struct frame *request) {
    const struct field key = request->fields[1];
    forget();
    if (!find_scheme(request->fields[0])) {
        return REFUSAL_UNKNOWN_SCHEME;
    }
    const uint32_t start = board_cycles();
    const tc_status status =
        aead ? tc_aead_init(&aead_key, aead, key_storage, sizeof key_storage, key.data, key.length)
             : tc_mac_init(&mac_key, mac, key_storage, sizeof key_storage, key.data, key.length,
                           mac->tag_bytes);
    const uint32_t cycles = cycles_since(start);
    if (status != TC_OK) {
        forget();
        return REFUSAL_BAD_INPUT;
    }
    uint8_t number[4];
    const struct field reply = field_of_number(number, cycles);
    frame_send(FRAME_REPLY, request->sequence, &reply, 1);
    return REFUSAL_NONE;
}

/* Fields lie anywhere in a frame. Unaligned words would cost cycles that a product need not pay. */
static struct field align(struct field field, uint8_t **free_space) {
    uint8_t *start = *free_space;
    for (size_t i = 0; i < field.length; i++) {
        start[i] = field.data[i];
    }
    *free_space += (field.length + 3u) & ~(size_t)3u;
    return (struct field){start, field.length};
}

static enum refusal protect(const struct frame *request) {
    if (!aead && !mac) {
        return REFUSAL_NO_KEY;
    }
    /* No field moves up: 5, 7 and 9 bytes of framing precede them, and 0, 3 and 6 of padding. */
    uint8_t *free_space = (uint8_t *)request_buffer;
    const struct field nonce = align(request->fields[0], &free_space);
    const struct field ad = align(request->fields[1], &free_space);
    const struct field message = align(request->fields[2], &free_space);
    if (mac && ad.length) {
        return REFUSAL_BAD_INPUT;
    }
    TC_STORAGE(tag, TC_MAX_TAG_BYTES);
    const size_t tag_size = aead ? aead->tag_bytes : mac->tag_bytes;
    const uint32_t start = board_cycles();
    const tc_status status =
        aead ? tc_aead_encrypt(&aead_key, nonce.data, nonce.length, ad.data, ad.length,
                               message.data, message.length, (uint8_t *)ciphertext,
                               sizeof ciphertext, (uint8_t *)tag, tag_size)
             : tc_mac_tag(&mac_key, nonce.data, nonce.length, message.data, message.length,
                          (uint8_t *)tag, tag_size);
    const uint32_t cycles = cycles_since(start);
    if (status != TC_OK) {
        return REFUSAL_BAD_INPUT;
    }
    uint8_t number[4];
    const struct field reply[] = {
        {(uint8_t *)ciphertext, aead ? tc_aead_ciphertext_size(aead, message.length) : 0},
        {(uint8_t *)tag, tag_size},
        field_of_number(number, cycles)};
    frame_send(FRAME_REPLY, request->sequence, reply, 3);
    return REFUSAL_NONE;
}

static enum refusal serve(const struct frame *request) {
    if (request->kind == FRAME_HELLO && request->field_count == 0) {
        return hello(request);
    }
    if (request->kind == FRAME_SET_KEY && request->field_count == 2) {
        return set_key(request);
    }
    if (request->kind == FRAME_PROTECT && request->field_count == 3) {
        return protect(request);
    }
    if (request->kind == FRAME_FORGET && request->field_count == 0) {
        forget();
        frame_send(FRAME_REPLY, request->sequence, NULL, 0);
        return REFUSAL_NONE;
    }
    return REFUSAL_BAD_REQUEST;
}

int main(void) {
    overhead = cycles_since(board_cycles());
    for (;;) {
        struct frame request;
        frame_receive(&request, (uint8_t *)request_buffer, sizeof request_buffer);
        const enum refusal refusal = serve(&request);
        tc_wipe(request_buffer, request.length);
        if (refusal != REFUSAL_NONE) {
            frame_refuse(request.sequence, refusal);
        }
    }
}
