/*
 * The frames that both applications speak: a kind, a 16-bit sequence number, fields that each
 * follow a 16-bit length, and a CRC-32 of all that, in SLIP (RFC 1055) between two END bytes.
 * Numbers are big-endian. docs/how-to/device.md lists the fields of each kind.
 */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAME_VERSION 1u
#define FRAME_MAX_FIELDS 6u

/* The buffer that a frame needs whose fields hold this many bytes together. */
#define FRAME_BYTES(content) (3u + 2u * FRAME_MAX_FIELDS + (content) + 4u)

enum frame_kind {
    FRAME_HELLO = 0x01,
    FRAME_SET_KEY = 0x02,
    FRAME_PROTECT = 0x03,
    FRAME_FORGET = 0x04,
    FRAME_READING = 0x10,
    FRAME_IDENTITY = 0x20,
    FRAME_REPLY = 0x80, /* This kind and those above it come from a board. */
    FRAME_READY = 0x81,
    FRAME_RECORD = 0x82,
    FRAME_ERROR = 0xff
};

enum refusal {
    REFUSAL_NONE,
    REFUSAL_BAD_REQUEST,
    REFUSAL_UNKNOWN_SCHEME,
    REFUSAL_NO_KEY,
    REFUSAL_BAD_INPUT,
    REFUSAL_NOT_PROVISIONED,
    REFUSAL_COUNTER_EXHAUSTED,
    REFUSAL_STORAGE_FAILED
};

struct field {
    const uint8_t *data;
    size_t length;
};

struct frame {
    uint8_t kind;
    uint16_t sequence;
    size_t field_count;
    struct field fields[FRAME_MAX_FIELDS];
    size_t length; /* How much of its buffer it fills. */
};

/*
 * Waits for the next intact request, whose fields then point into the buffer. Skips and wipes
 * whatever is damaged or too long. Skips answers too, so that an echoing line starts no loop.
 */
void frame_receive(struct frame *frame, uint8_t *buffer, size_t capacity);

/* Reads a frame that is not in SLIP. */
bool frame_parse(struct frame *frame, const uint8_t *buffer, size_t length);

void frame_send(enum frame_kind kind, uint16_t sequence, const struct field *fields, size_t count);
void frame_refuse(uint16_t sequence, enum refusal reason);

struct field field_of_text(const char *text);
struct field field_of_number(uint8_t bytes[4], uint32_t number);
bool field_is_text(struct field field, const char *text);

#endif
