#include "frame.h"

#include <string.h>

#include "board.h"

enum { END = 0xc0, ESCAPE = 0xdb, ESCAPED_END = 0xdc, ESCAPED_ESCAPE = 0xdd };
enum { HEADER_BYTES = 3, CRC_BYTES = 4 };

/* CRC-32 as in zlib, on the complemented register. */
static uint32_t crc_update(uint32_t crc, const uint8_t *data, size_t length) {
    for (size_t i = 0; i < length; i++) {
        crc ^= data[i];
        for (unsigned bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (0xedb88320u & (0u - (crc & 1u)));
        }
    }
    return crc;
}

static uint32_t read_number(const uint8_t *bytes, size_t length) {
    uint32_t number = 0;
    for (size_t i = 0; i < length; i++) {
        number = number << 8 | bytes[i];
    }
    return number;
}

/* Reads up to the next END, which always ends a frame: that is how the stream resynchronises. */
static bool receive_unstuffed(uint8_t *buffer, size_t capacity, size_t *length) {
    bool intact = true, escaped = false;
    *length = 0;
    for (uint8_t byte; (byte = board_receive()) != END;) {
        if (escaped) {
            intact = intact && (byte == ESCAPED_END || byte == ESCAPED_ESCAPE);
            byte = byte == ESCAPED_END ? END : ESCAPE;
            escaped = false;
        } else if (byte == ESCAPE) {
            escaped = true;
            continue;
        }
        if (*length < capacity) {
            buffer[(*length)++] = byte;
        } else {
            intact = false;
        }
    }
    return intact && !escaped;
}

bool frame_parse(struct frame *frame, const uint8_t *buffer, size_t length) {
    if (length < HEADER_BYTES + CRC_BYTES) {
        return false;
    }
    const size_t end = length - CRC_BYTES;
    if (~crc_update(UINT32_MAX, buffer, end) != read_number(buffer + end, CRC_BYTES)) {
        return false;
    }
    frame->length = length;
    frame->kind = buffer[0];
    frame->sequence = (uint16_t)read_number(buffer + 1, 2);
    frame->field_count = 0;
    for (size_t position = HEADER_BYTES; position < end;) {
        if (frame->field_count == FRAME_MAX_FIELDS || end - position < 2) {
            return false;
        }
        const size_t size = read_number(buffer + position, 2);
        position += 2;
        if (size > end - position) {
            return false;
        }
        frame->fields[frame->field_count++] = (struct field){buffer + position, size};
        position += size;
    }
    return true;
}

void frame_receive(struct frame *frame, uint8_t *buffer, size_t capacity) {
    size_t length;
    while (!receive_unstuffed(buffer, capacity, &length) || !frame_parse(frame, buffer, length) ||
           frame->kind >= FRAME_REPLY) {
        memset(buffer, 0, length);
    }
}

static uint32_t send_stuffed(uint32_t crc, const uint8_t *data, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (data[i] == END || data[i] == ESCAPE) {
            board_send(ESCAPE);
            board_send(data[i] == END ? ESCAPED_END : ESCAPED_ESCAPE);
        } else {
            board_send(data[i]);
        }
    }
    return crc_update(crc, data, length);
}

static uint32_t send_number(uint32_t crc, uint32_t number, size_t length) {
    uint8_t bytes[4];
    return send_stuffed(crc, field_of_number(bytes, number).data + 4 - length, length);
}

void frame_send(enum frame_kind kind, uint16_t sequence, const struct field *fields, size_t count) {
    board_send(END);
    uint32_t crc = send_number(UINT32_MAX, (uint32_t)kind << 16 | sequence, HEADER_BYTES);
    for (size_t i = 0; i < count; i++) {
        crc = send_number(crc, (uint32_t)fields[i].length, 2);
        crc = send_stuffed(crc, fields[i].data, fields[i].length);
    }
    send_number(0, ~crc, CRC_BYTES);
    board_send(END);
}

void frame_refuse(uint16_t sequence, enum refusal reason) {
    const uint8_t code = (uint8_t)reason;
    const struct field field = {&code, 1};
    frame_send(FRAME_ERROR, sequence, &field, 1);
}

struct field field_of_text(const char *text) {
    struct field field = {(const uint8_t *)text, 0};
    while (text[field.length] != '\0') {
        field.length++;
    }
    return field;
}

struct field field_of_number(uint8_t bytes[4], uint32_t number) {
    for (unsigned i = 0; i < 4; i++) {
        bytes[i] = (uint8_t)(number >> (24 - 8 * i));
    }
    return (struct field){bytes, 4};
}

bool field_is_text(struct field field, const char *text) {
    const struct field other = field_of_text(text);
    bool equal = field.length == other.length;
    for (size_t i = 0; equal && i < field.length; i++) {
        equal = field.data[i] == other.data[i];
    }
    return equal;
}
