/* A radix sort that can be undone without a record of what it moved (Chan, Munro and Raman,
 * "Selection and sorting in the restore model", SODA 2014). */
#include "distinct.h"

enum { BLOCK = TC_DISTINCT_BLOCK };

#define UPPER_HALF 0x80000000u

static unsigned bit_of(const uint8_t *blocks, uint32_t index, unsigned bit) {
    return blocks[(size_t)BLOCK * index + bit / 8] >> bit % 8 & 1;
}

static void swap_after(uint8_t *a, uint8_t *b, unsigned bit) {
    unsigned mask = 0xfeu << bit % 8;
    for (unsigned at = bit / 8; at < BLOCK; at++, mask = 0xff) {
        const uint8_t difference = (uint8_t)((a[at] ^ b[at]) & mask);
        a[at] ^= difference;
        b[at] ^= difference;
    }
}

/* Sorts the blocks from `low` to before `high` by one bit, and returns where the ones begin. Only
 * the later bits move, so a second call makes the same swaps and restores the order. */
static uint32_t partition(uint8_t *blocks, uint32_t low, uint32_t high, unsigned bit) {
    while (low < high) {
        if (!bit_of(blocks, low, bit))
            low++;
        else if (bit_of(blocks, --high, bit) == 0)
            swap_after(blocks + (size_t)BLOCK * low++, blocks + (size_t)BLOCK * high, bit);
    }
    return low;
}

int tc_distinct(uint8_t *blocks, uint32_t count, size_t width) {
    uint32_t outer[8 * BLOCK]; /* by bit: the end of the enclosing range that is not ours too */
    uint32_t low = 0, high = count;
    unsigned bit = 0;
    int distinct = 1;
    for (;;) {
        for (; high - low > 1 && bit < 8 * width; bit++) {
            outer[bit] = high;
            high = partition(blocks, low, high, bit);
        }
        distinct &= high - low <= 1;
        while (bit && outer[bit - 1] & UPPER_HALF) {
            low = outer[--bit] & ~UPPER_HALF;
            partition(blocks, low, high, bit);
        }
        if (!bit)
            return distinct;
        const uint32_t end = outer[bit - 1];
        outer[bit - 1] = low | UPPER_HALF;
        low = high;
        high = end;
    }
}
