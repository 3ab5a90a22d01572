#include "bytes.h"

#include "ct.h"

void tc_move(uint8_t *out, const uint8_t *in, size_t size) {
    for (; size >= 4; size -= 4, out += 4, in += 4)
        tc_store_le32(out, tc_ct_barrier(tc_load_le32(in))); /* or this becomes a call of memmove */
    while (size--)
        *out++ = (uint8_t)tc_ct_barrier(*in++);
}

void tc_xor(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size) {
    for (; size >= 4; size -= 4, out += 4, a += 4, b += 4)
        tc_store_le32(out, tc_load_le32(a) ^ tc_load_le32(b));
    while (size--)
        *out++ = *a++ ^ *b++;
}

void tc_xor_blocks(uint8_t *sum, size_t block_size, const uint8_t *blocks, size_t count) {
    for (size_t column = 0; column < block_size; column += 8) {
        uint32_t low = tc_load_le32(sum + column), high = tc_load_le32(sum + column + 4);
        for (size_t at = column; at < count * block_size; at += block_size) {
            low ^= tc_load_le32(blocks + at);
            high ^= tc_load_le32(blocks + at + 4);
        }
        tc_store_le32(sum + column, low);
        tc_store_le32(sum + column + 4, high);
    }
}

void tc_pad(uint8_t *block, size_t block_size, const uint8_t *data, size_t size) {
    tc_move(block, data, size);
    for (uint8_t filler = 0x80; size < block_size; filler = 0)
        block[size++] = filler;
}

void tc_double(uint8_t *block, size_t size) {
    uint32_t carry = tc_ct_mask(block[0] >> 7) & (size == 16 ? 0x87 : 0x1b);
    for (; size; size -= 4) {
        uint32_t word = tc_load_be32(block + size - 4);
        tc_store_be32(block + size - 4, word << 1 ^ carry);
        carry = word >> 31;
    }
}
