/* The pseudorandom streams from which a party makes its shares of zero. */
#include "vector.h"

#define IN_FLIGHT 8 /* independent AES instructions, to fill the processor's pipeline */
#define EACH_IN_FLIGHT(statement)                                                                  \
    _Pragma("GCC unroll 8") for (size_t n = 0; n < IN_FLIGHT; n++) statement
#define STRIDE (IN_FLIGHT * sizeof(blocks))

INLINE void expand(const uint8_t key[16], blocks round_keys[11]) {
    typedef uint32_t words __attribute__((vector_size(16), aligned(1), may_alias));
    words w = *(const words *)key;
    uint32_t constant = 1;
    round_keys[0] = repeated((block)w);
    for (int round = 1; round <= 10; round++) {
        uint32_t last = w[3] >> 8 | w[3] << 24;
        /* With four equal columns, ShiftRows changes nothing. */
        w[0] ^= (uint32_t)substituted((block)(words){last, last, last, last})[0] ^ constant;
        w[1] ^= w[0];
        w[2] ^= w[1];
        w[3] ^= w[2];
        round_keys[round] = repeated((block)w);
        constant = constant << 1 ^ (constant >> 7) * 0x11b;
    }
}

INLINE void add_stride(const blocks round_keys[11], uint64_t counter, uint8_t *bytes) {
    blocks state[IN_FLIGHT];
    EACH_IN_FLIGHT(state[n] = counters(counter + n * sizeof(blocks) / 16) ^ round_keys[0]);
    for (int round = 1; round < 10; round++)
        EACH_IN_FLIGHT(state[n] = aes_round(state[n], round_keys[round]));
    EACH_IN_FLIGHT(((blocks *)bytes)[n] ^= last_aes_round(state[n], round_keys[10]));
}

EXPORTED void kernel_mask(struct stream *stream, uint8_t *bytes, size_t size) {
    blocks round_keys[11];
    uint8_t tail[STRIDE] = {0};
    size_t whole = size - size % STRIDE;
    expand(stream->key, round_keys);
    for (size_t at = 0; at < whole; at += STRIDE)
        add_stride(round_keys, stream->counter + at / 16, bytes + at);
    add_stride(round_keys, stream->counter + whole / 16, tail);
    for (size_t at = whole; at < size; at++)
        bytes[at] ^= tail[at - whole];
    stream->counter += (size + 15) / 16;
}
