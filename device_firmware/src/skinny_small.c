/* SKINNY and ForkSkinny in the small profile: one round at a time, with the tweakey schedule run
 * beside it. Words hold cells in reading order, so the first cell is in the top bits. */
#include "skinny.h"

#include "skinny_lfsr.h"
#include "transcipher.h"

#ifdef TC_PROFILE_SMALL

/* A context is an array of words: the round constant's register, the block, then TK1, TK2 and TK3.
 * Each of the last four has two words with 4-bit cells, and four with 8-bit cells. */
enum { CONSTANT = 0, BLOCK = 1 };
#define CONTEXT_WORDS(block_bytes, tweak_bytes)                                                    \
    (BLOCK + ((block_bytes) + TC_SKINNY_KEY_BYTES + (tweak_bytes)) / 4)

typedef struct variant variant;
typedef void round_function(const variant *cipher, uint32_t *context, unsigned rounds);

struct variant {
    round_function *rounds;
    const uint32_t *branch; /* ForkSkinny's branch constant; NULL for SKINNY */
    uint8_t block_bytes, tweak_bytes, trunk, leg;
};

TC_INLINE uint32_t next_constant(const variant *cipher, uint32_t rc) {
    unsigned top = cipher->branch ? 6 : 5;
    return (rc << 1 & ((2u << top) - 1)) | (~(rc >> top ^ rc >> (top - 1)) & 1);
}

/* ForkSkinny's register only, since SKINNY is never inverted. */
static uint32_t previous_constant(uint32_t rc) {
    return rc >> 1 | (~(rc ^ rc >> 6) & 1) << 6;
}

/* One gate of an S-box on complemented cells: bit `to` ^= bit `a` & bit `b`, where a > b. */
TC_INLINE uint32_t gate(uint32_t x, uint32_t cells, unsigned to, unsigned a, unsigned b) {
    return x ^ tc_rol32(x & x >> (a - b) & cells << b, to - b);
}

/* ---- 4-bit cells: a word is two rows --------------------------------------------------------- */

TC_INLINE uint32_t sbox4(uint32_t x) {
    x = gate(~x, TC_NIBBLES, 0, 3, 2);
    x = gate(x, TC_NIBBLES, 3, 2, 1);
    x = gate(x, TC_NIBBLES, 2, 1, 0);
    x = ~gate(x, TC_NIBBLES, 1, 3, 0);
    return (x >> 1 & 7 * TC_NIBBLES) | (x & TC_NIBBLES) << 3;
}

static uint32_t inverse_sbox4(uint32_t x) {
    x = (x & 7 * TC_NIBBLES) << 1 | (x >> 3 & TC_NIBBLES);
    x = gate(~x, TC_NIBBLES, 1, 3, 0);
    x = gate(x, TC_NIBBLES, 2, 1, 0);
    x = gate(x, TC_NIBBLES, 3, 2, 1);
    return ~gate(x, TC_NIBBLES, 0, 3, 2);
}

TC_INLINE uint32_t permute4(uint32_t x) {
    return (x & 0x0f0000f0) << 4 | (x & 0xf) << 24 | (x & 0xf0f0f000) >> 8 | (x & 0xf00) << 8 |
           (x >> 16 & 0xf);
}

static uint32_t inverse_permute4(uint32_t x) {
    return (x & 0xf0000f00) >> 4 | (x >> 24 & 0xf) | (x & 0x00f0f0f0) << 8 | (x >> 8 & 0xf00) |
           (x & 0xf) << 16;
}

/* Rotates the low 16 bits to the right. */
TC_INLINE uint32_t shift_row4(uint32_t row, unsigned cells) {
    return (row & 0xffff) * 0x10001 >> 4 * cells & 0xffff;
}

TC_INLINE uint32_t round_key4(const variant *cipher, uint32_t rc, const volatile uint32_t *tk) {
    return tk[0] ^ tk[2] ^ tk[4] ^ rc << 28 ^ (rc >> 4) << 12 ^ (cipher->branch ? 0x00200000u : 0);
}

/* Volatile, or compilers hold the context in more registers than exist, and deepen the stack. */
TC_INLINE void swap_halves4(volatile uint32_t *word, uint32_t top) {
    word[1] = word[0];
    word[0] = top;
}

static void rounds4(const variant *cipher, uint32_t *memory, unsigned rounds) {
    volatile uint32_t *context = memory, *s = context + BLOCK, *tk = s + 2;
    do {
        const uint32_t rc = next_constant(cipher, context[CONSTANT]);
        context[CONSTANT] = rc;
        uint32_t top = sbox4(s[0]) ^ round_key4(cipher, rc, tk), bottom = sbox4(s[1]) ^ 0x20000000;
        uint32_t a = top >> 16, b = shift_row4(top, 1);
        uint32_t c = shift_row4(bottom >> 16, 2), d = shift_row4(bottom, 3);
        s[0] = (a ^ c ^ d) << 16 | a;
        s[1] = (b ^ c) << 16 | (a ^ c);
        swap_halves4(tk, permute4(tk[1]));
        swap_halves4(tk + 2, tc_lfsr2_4(permute4(tk[3])));
        swap_halves4(tk + 4, tc_lfsr3_4(permute4(tk[5])));
    } while (--rounds);
}

static void inverse_rounds4(const variant *cipher, uint32_t *context, unsigned rounds) {
    uint32_t *s = context + BLOCK, *tk = s + 2;
    do {
        tk[2] = tc_lfsr3_4(tk[2]);
        tk[4] = tc_lfsr2_4(tk[4]);
        for (uint32_t *word = tk; word < tk + 6; word += 2) {
            uint32_t bottom = inverse_permute4(word[0]);
            word[0] = word[1], word[1] = bottom;
        }
        uint32_t a = s[0] >> 16, b = s[0], c = s[1] >> 16, d = s[1];
        s[0] = inverse_sbox4((b << 16 | shift_row4(b ^ c ^ d, 3)) ^
                             round_key4(cipher, context[CONSTANT], tk));
        s[1] = inverse_sbox4((shift_row4(b ^ d, 2) << 16 | shift_row4(a ^ d, 1)) ^ 0x20000000);
        context[CONSTANT] = previous_constant(context[CONSTANT]);
    } while (--rounds);
}

/* ---- 8-bit cells: a word is one row ---------------------------------------------------------- */

TC_INLINE uint32_t move_bit(uint32_t x, unsigned from, unsigned to) {
    return tc_rol32(x & TC_BYTES << from, to - from);
}

static uint32_t sbox8(uint32_t x) {
    x = gate(~x, 0x11 * TC_BYTES, 0, 3, 2); /* and bit 4 ^= bit 7 & bit 6 */
    x = gate(x, TC_BYTES, 6, 2, 1);
    x = gate(x, TC_BYTES, 5, 4, 0);
    x = gate(x, TC_BYTES, 1, 3, 0);
    x = gate(x, TC_BYTES, 7, 6, 5);
    x = gate(x, TC_BYTES, 3, 5, 4);
    x = ~gate(x, TC_BYTES, 2, 7, 1);
    return (x & 0x32 * TC_BYTES) << 2 | move_bit(x, 0, 5) | move_bit(x, 2, 0) | move_bit(x, 3, 4) |
           move_bit(x, 6, 2) | move_bit(x, 7, 1);
}

static uint32_t inverse_sbox8(uint32_t x) {
    x = (x & 0xc8 * TC_BYTES) >> 2 | move_bit(x, 5, 0) | move_bit(x, 0, 2) | move_bit(x, 4, 3) |
        move_bit(x, 2, 6) | move_bit(x, 1, 7);
    x = gate(~x, TC_BYTES, 2, 7, 1);
    x = gate(x, TC_BYTES, 3, 5, 4);
    x = gate(x, TC_BYTES, 7, 6, 5);
    x = gate(x, TC_BYTES, 1, 3, 0);
    x = gate(x, TC_BYTES, 5, 4, 0);
    x = gate(x, TC_BYTES, 6, 2, 1);
    return ~gate(x, 0x11 * TC_BYTES, 0, 3, 2);
}

/* Steps 2 and 3 of a round, which are their own inverse. */
static void add_round_key8(const variant *cipher, uint32_t *context) {
    uint32_t *s = context + BLOCK, rc = context[CONSTANT];
    s[0] ^= (rc & 0xf) << 24 ^ (cipher->branch ? 0x200u : 0);
    s[1] ^= (rc >> 4) << 24;
    s[2] ^= 2u << 24;
    for (const uint32_t *tk = s + 4; tk <= s + 4 + cipher->tweak_bytes / 4; tk += 4) {
        s[0] ^= tk[0];
        s[1] ^= tk[1];
    }
}

static void rounds8(const variant *cipher, uint32_t *context, unsigned rounds) {
    uint32_t *s = context + BLOCK;
    do {
        context[CONSTANT] = next_constant(cipher, context[CONSTANT]);
        for (unsigned row = 0; row < 4; row++)
            s[row] = sbox8(s[row]);
        add_round_key8(cipher, context);
        uint32_t a = s[0], b = tc_ror32(s[1], 8), c = tc_ror32(s[2], 16), d = tc_ror32(s[3], 24);
        s[0] = a ^ c ^ d, s[1] = a, s[2] = b ^ c, s[3] = a ^ c;

        for (unsigned word = 0; word <= cipher->tweak_bytes / 16u; word++) {
            uint32_t *tk = s + 4 + 4 * word, x = tk[2], y = tk[3];
            tk[2] = tk[0], tk[3] = tk[1];
            tk[0] = (x & 0xff0000) << 8 | (y & 0xff) << 16 | (x >> 24) << 8 | (y >> 16 & 0xff);
            tk[1] = (x & 0xff00) << 16 | (y & 0xff00) << 8 | (y >> 24) << 8 | (x & 0xff);
            for (unsigned row = 0; word && row < 2; row++)
                tk[row] = word == 1 ? tc_lfsr2_8(tk[row], 1) : tc_lfsr3_8(tk[row], 1);
        }
    } while (--rounds);
}

static void inverse_rounds8(const variant *cipher, uint32_t *context, unsigned rounds) {
    uint32_t *s = context + BLOCK;
    do {
        for (unsigned word = 0; word <= cipher->tweak_bytes / 16u; word++) {
            uint32_t *tk = s + 4 + 4 * word;
            for (unsigned row = 0; word && row < 2; row++)
                tk[row] = word == 1 ? tc_lfsr3_8(tk[row], 1) : tc_lfsr2_8(tk[row], 1);
            uint32_t x = tk[0], y = tk[1];
            tk[0] = tk[2], tk[1] = tk[3];
            tk[2] = (x & 0xff00) << 16 | (x >> 24) << 16 | (y >> 24) << 8 | (y & 0xff);
            tk[3] = (y & 0xff00) << 16 | (x & 0xff) << 16 | (y >> 8 & 0xff00) | (x >> 16 & 0xff);
        }
        uint32_t a = s[0], b = s[1], c = s[2], d = s[3];
        s[0] = b, s[1] = tc_rol32(b ^ c ^ d, 8), s[2] = tc_rol32(b ^ d, 16);
        s[3] = tc_rol32(a ^ d, 24);
        add_round_key8(cipher, context);
        for (unsigned row = 0; row < 4; row++)
            s[row] = inverse_sbox8(s[row]);
        context[CONSTANT] = previous_constant(context[CONSTANT]);
    } while (--rounds);
}

/* ---- The ciphers ----------------------------------------------------------------------------- */

static uint32_t *load(uint32_t *words, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 4)
        *words++ = tc_load_be32(bytes + at);
    return words;
}

static void store(const variant *cipher, uint8_t *bytes, const uint32_t *context) {
    for (size_t i = 0; i < cipher->block_bytes / 4u; i++)
        tc_store_be32(bytes + 4 * i, context[BLOCK + i]);
}

TC_INLINE void load_context(const variant *cipher, uint32_t *context, const uint8_t *key,
                            const uint8_t *tweak, const uint8_t *block) {
    context[CONSTANT] = 0;
    context = load(context + BLOCK, block, cipher->block_bytes);
    load(load(context, key, TC_SKINNY_KEY_BYTES), tweak, cipher->tweak_bytes);
}

/* The callers know their variant, so each context on the stack is as small as it can be. */
TC_INLINE void forward(const variant *cipher, uint32_t *context, size_t context_size,
                       const uint8_t *key, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                       uint8_t *leg1) {
    load_context(cipher, context, key, tweak, in);
    cipher->rounds(cipher, context, cipher->trunk);
    if (leg1)
        store(cipher, leg1, context); /* parks the fork state */
    cipher->rounds(cipher, context, cipher->leg);
    store(cipher, leg0, context);
    if (leg1) {
        for (size_t i = 0; i < cipher->block_bytes / 4u; i++)
            context[BLOCK + i] = tc_load_be32(leg1 + 4 * i) ^ cipher->branch[i];
        cipher->rounds(cipher, context, cipher->leg);
        store(cipher, leg1, context);
    }
    tc_wipe(context, context_size);
}

static void inverse(const variant *cipher, round_function *undo, const uint8_t *key,
                    const uint8_t *tweak, const uint8_t *leg0, uint8_t *in, uint8_t *leg1) {
    struct {
        uint32_t words[CONTEXT_WORDS(16, 32)];
    } back = {{0}}, other;
    load_context(cipher, back.words, key, tweak, leg0);
    cipher->rounds(cipher, back.words, (unsigned)cipher->trunk + cipher->leg); /* for its tweakey */
    load(back.words + BLOCK, leg0, cipher->block_bytes);
    other = back;
    undo(cipher, back.words, cipher->leg);
    if (leg1) {
        for (size_t i = 0; i < cipher->block_bytes / 4u; i++)
            other.words[BLOCK + i] = back.words[BLOCK + i] ^ cipher->branch[i];
        cipher->rounds(cipher, other.words, cipher->leg);
        store(cipher, leg1, other.words);
    }
    undo(cipher, back.words, cipher->trunk);
    store(cipher, in, back.words);
    tc_wipe(&back, sizeof back);
    tc_wipe(&other, sizeof other);
}

static void encrypt(const variant *cipher, const uint8_t *key, const uint8_t *tweak,
                    const uint8_t *in, uint8_t *out) {
    uint32_t context[CONTEXT_WORDS(16, 32)];
    forward(cipher, context, sizeof context, key, tweak, in, out, NULL);
}

static void encrypt_run(const variant *cipher, const uint8_t *key, const uint8_t *first_tweak,
                        size_t counter_at, const uint8_t *in, uint8_t *out, size_t count) {
    uint8_t tweak[32];
    tc_copy(tweak, first_tweak, cipher->tweak_bytes);
    for (; count; count--, tweak[counter_at]++) {
        encrypt(cipher, key, tweak, in, out);
        in += cipher->block_bytes;
        out += cipher->block_bytes;
    }
    tc_wipe(tweak, sizeof tweak);
}

static void setup(void *key, const uint8_t *secret) {
    tc_move(key, secret, TC_SKINNY_KEY_BYTES);
}

static const uint32_t branch4[] = {0x124936da, 0x5b7fec81};
static const uint32_t branch8[] = {0x01020408, 0x10204182, 0x050a1428, 0x51a24488};

#define FIELDS(size, n, t)                                                                         \
    .block_bytes = n, .tweak_bytes = t, .setup = setup, .forward = forward_##size

/* Defines SKINNY and ForkSkinny of one size, with cells of c bits, blocks of n bytes and tweaks of
 * t bytes. */
#define CIPHERS(size, c, n, t)                                                                     \
    static const variant skinny_##size = {rounds##c, NULL, n, t, TC_TRUNK_##size, TC_LEG_##size};  \
    static const variant fork_##size = {                                                           \
        rounds##c, branch##c, n, t, TC_TRUNK_##size, TC_LEG_##size};                               \
                                                                                                   \
    static void forward_##size(const void *key, const uint8_t *tweak, const uint8_t *in,           \
                               uint8_t *leg0, uint8_t *leg1) {                                     \
        uint32_t context[CONTEXT_WORDS(n, t)];                                                     \
        forward(&fork_##size, context, sizeof context, key, tweak, in, leg0, leg1);                \
    }                                                                                              \
    static void inverse_##size(const void *key, const uint8_t *tweak, const uint8_t *leg0,         \
                               uint8_t *in, uint8_t *leg1) {                                       \
        inverse(&fork_##size, inverse_rounds##c, key, tweak, leg0, in, leg1);                      \
    }                                                                                              \
    static void encrypt_##size(const void *key, const uint8_t *tweaks, const uint8_t *in,          \
                               uint8_t *out, size_t count) {                                       \
        for (size_t i = 0; i < count; i++)                                                         \
            encrypt(&skinny_##size, key, tweaks + t * i, in + n * i, out + n * i);                 \
    }                                                                                              \
    static void run_##size(const void *key, const uint8_t *tweak, size_t counter_at,               \
                           const uint8_t *in, uint8_t *out, size_t count) {                        \
        encrypt_run(&skinny_##size, key, tweak, counter_at, in, out, count);                       \
    }                                                                                              \
                                                                                                   \
    const tc_tbc tc_skinny_##size = {n, t, setup, encrypt_##size, run_##size};                     \
    TC_FORKSKINNY(tc_forkskinny_##size, inverse_##size, FIELDS(size, n, t))

#define REKEYED(size, n)                                                                           \
    static void rekeyed_fork_##size(const uint8_t *tweakey, const uint8_t *in, uint8_t *leg0,      \
                                    uint8_t *leg1) {                                               \
        forward_##size(tweakey, tweakey + TC_SKINNY_KEY_BYTES, in, leg0, leg1);                    \
    }                                                                                              \
    static void rekeyed_leg0_##size(const uint8_t *tweakeys, const uint8_t *in, uint8_t *out,      \
                                    size_t count) {                                                \
        for (size_t i = 0; i < count; i++)                                                         \
            rekeyed_fork_##size(tweakeys + (TC_SKINNY_KEY_BYTES + n) * i, in + n * i, out + n * i, \
                                NULL);                                                             \
    }                                                                                              \
    const tc_rekeyed_fork tc_rekeyed_forkskinny_##size = {n, rekeyed_fork_##size,                  \
                                                          rekeyed_leg0_##size}

CIPHERS(64_192, 4, 8, 8);
CIPHERS(128_256, 8, 16, 16);
CIPHERS(128_384, 8, 16, 32);
REKEYED(64_192, 8);
REKEYED(128_256, 16);

/* This profile has no multi-block calls. */
TC_FORKSKINNY(tc_forkskinny_64_192_runs, inverse_64_192, FIELDS(64_192, 8, 8));
TC_FORKSKINNY(tc_forkskinny_128_256_runs, inverse_128_256, FIELDS(128_256, 16, 16));

#endif
