#include "bytes.h"

#include "ct.h"

void tc_move(uint8_t *out, const uint8_t *in, size_t size) {
#ifndef TC_PROFILE_SMALL
    for (; size >= 8; size -= 8, out += 8, in += 8) {
        const uint32_t x = tc_load_le32(in), y = tc_ct_barrier(tc_load_le32(in + 4));
        tc_store_le32(out, x), tc_store_le32(out + 4, y);
    }
#endif
    for (; size >= 4; size -= 4, out += 4, in += 4)
        tc_store_le32(out, tc_ct_barrier(tc_load_le32(in))); /* or this becomes a call of memmove */
    while (size--)
        *out++ = (uint8_t)tc_ct_barrier(*in++);
}

void tc_xor(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size) {
#ifndef TC_PROFILE_SMALL
    for (; size >= 16; size -= 16, out += 16, a += 16, b += 16) {
        TC_UNROLL
        for (unsigned at = 0; at < 16; at += 4)
            tc_store_le32(out + at, tc_load_le32(a + at) ^ tc_load_le32(b + at));
    }
#endif
    for (; size >= 4; size -= 4, out += 4, a += 4, b += 4)
        tc_store_le32(out, tc_load_le32(a) ^ tc_load_le32(b));
    while (size--)
        *out++ = *a++ ^ *b++;
}

void tc_xor_blocks(uint8_t *sum, size_t block_size, const uint8_t *blocks, size_t count) {
#ifdef TC_PROFILE_SMALL
    for (; count; count--, blocks += block_size)
        tc_xor(sum, sum, blocks, block_size);
#else
    uint32_t total[4] = {0};
    size_t size = count * block_size;
    for (; size >= 16; size -= 16, blocks += 16) {
        TC_UNROLL
        for (unsigned i = 0; i < 4; i++)
            total[i] ^= tc_load_le32(blocks + 4 * i);
    }
    if (size)
        total[0] ^= tc_load_le32(blocks), total[1] ^= tc_load_le32(blocks + 4);
    TC_UNROLL
    for (unsigned i = 0; i < 4; i++) {
        uint8_t *word = sum + (4 * i & (block_size - 1));
        tc_store_le32(word, tc_load_le32(word) ^ total[i]);
    }
#endif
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
