#include "bytes.h"

#include "ct.h"

void tc_xor(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size) {
    for (; size >= 4; size -= 4, out += 4, a += 4, b += 4)
        tc_store_le32(out, tc_load_le32(a) ^ tc_load_le32(b));
    while (size--)
        *out++ = *a++ ^ *b++;
}

void tc_pad(uint8_t *block, size_t block_size, const uint8_t *data, size_t size) {
    size_t i = 0;
    for (; i + 4 <= size; i += 4)
        tc_store_le32(block + i, tc_load_le32(data + i));
    for (uint8_t filler = 0x80; i < block_size; i++) {
        if (i < size) {
            block[i] = data[i];
        } else {
            block[i] = filler;
            filler = 0;
        }
    }
}

void tc_double(uint8_t *block, size_t size) {
    uint32_t carry = tc_ct_mask(block[0] >> 7) & (size == 16 ? 0x87 : 0x1b);
    for (; size; size -= 4) {
        uint32_t word = tc_load_be32(block + size - 4);
        tc_store_be32(block + size - 4, word << 1 ^ carry);
        carry = word >> 31;
    }
}
