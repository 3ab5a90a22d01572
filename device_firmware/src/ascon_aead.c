/* Ascon-AEAD128 (NIST SP 800-232, section 4), with the full tag and without nonce masking. */
#include "ascon_permutation.h"
#include "scheme.h"

enum { RATE = 16, TAG_BYTES = 16, OUTER_ROUNDS = 12, INNER_ROUNDS = 8 };

/* A short message is little more than two permutations, so the calls around them count. */
#ifdef TC_PROFILE_SMALL
#define PHASE static
#else
#define PHASE TC_INLINE
#endif

TC_STATIC_ASSERT(TC_ASCON_AEAD128_STREAM_STORAGE == 4 * TC_ASCON_WORDS, ascon_stream_storage);

static tc_status setup(const tc_aead_key *key, const uint8_t *secret) {
    uint32_t *words = key->state;
    for (unsigned i = 0; i < 4; i++)
        words[i] = tc_load_le32(secret + 4 * i);
    return TC_OK;
}

TC_INLINE void add_key(uint32_t *words, const tc_aead_key *key) {
    const uint32_t *k = key->state;
    words[0] ^= k[0];
    words[1] ^= k[1];
    words[2] ^= k[2];
    words[3] ^= k[3];
}

TC_INLINE void add_block(uint32_t *state, const uint8_t *block) {
    state[0] ^= tc_load_le32(block);
    state[1] ^= tc_load_le32(block + 4);
    state[2] ^= tc_load_le32(block + 8);
    state[3] ^= tc_load_le32(block + 12);
}

TC_INLINE void store_block(uint8_t *block, const uint32_t *words) {
    const uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
    tc_store_le32(block, a);
    tc_store_le32(block + 4, b);
    tc_store_le32(block + 8, c);
    tc_store_le32(block + 12, d);
}

/* Adds fewer than RATE bytes and their padding to the rate, and copies the sums to `out` if any. */
TC_INLINE void add_last(uint32_t *state, const uint8_t *in, size_t size, uint8_t *out) {
    size_t i = 0;
    for (; i + 4 <= size; i += 4, state++) {
        *state ^= tc_load_le32(in + i);
        if (out)
            tc_store_le32(out + i, *state);
    }
    unsigned shift = 0;
    for (; i < size; i++, shift += 8) {
        *state ^= (uint32_t)in[i] << shift;
        if (out)
            out[i] = (uint8_t)(*state >> shift);
    }
    *state ^= (uint32_t)1 << shift;
}

PHASE void start(const tc_aead_key *key, void *stream, const uint8_t *nonce, const uint8_t *ad,
                 size_t ad_size) {
    const uint32_t *k = key->state;
    uint32_t *state = stream;
    state[0] = 0x808c0001;
    state[1] = 0x00001000;
    state[2] = k[0];
    state[3] = k[1];
    state[4] = k[2];
    state[5] = k[3];
    state[6] = tc_load_le32(nonce);
    state[7] = tc_load_le32(nonce + 4);
    state[8] = tc_load_le32(nonce + 8);
    state[9] = tc_load_le32(nonce + 12);
    tc_ascon_permute(state, OUTER_ROUNDS);
    add_key(state + 6, key);
    if (ad_size) {
        for (; ad_size >= RATE; ad_size -= RATE, ad += RATE) {
            add_block(state, ad);
            tc_ascon_permute(state, INNER_ROUNDS);
        }
        add_last(state, ad, ad_size, NULL);
        tc_ascon_permute(state, INNER_ROUNDS);
    }
    state[9] ^= 0x80000000;
}

static void update(const tc_aead_key *key, void *stream, const uint8_t *in, size_t size,
                   uint8_t *out) {
    (void)key;
    for (; size; size -= RATE, in += RATE, out += RATE) {
        add_block(stream, in);
        store_block(out, stream);
        tc_ascon_permute(stream, INNER_ROUNDS);
    }
}

TC_INLINE void finalize(const tc_aead_key *key, uint32_t *state, uint8_t *tag) {
    add_key(state + 4, key);
    tc_ascon_permute(state, OUTER_ROUNDS);
    add_key(state + 6, key);
    store_block(tag, state + 6);
}

PHASE void finish(const tc_aead_key *key, void *stream, const uint8_t *in, size_t size,
                  uint8_t *out, uint8_t *tag) {
    const size_t whole = size - size % RATE;
    if (whole)
        update(key, stream, in, whole, out);
    add_last(stream, in + whole, size % RATE, out + whole);
    finalize(key, stream, tag);
}

static void encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out, uint8_t *tag) {
    uint32_t state[TC_ASCON_WORDS];
    start(key, state, in->nonce, in->ad, in->ad_size);
    finish(key, state, in->text, in->text_size, out, tag);
    volatile uint32_t *spent = state;
    spent[0] = 0, spent[1] = 0, spent[2] = 0, spent[3] = 0, spent[4] = 0;
    spent[5] = 0, spent[6] = 0, spent[7] = 0, spent[8] = 0, spent[9] = 0;
}

/* Runs the duplex over a ciphertext. The message goes to `out`, or nowhere if that is NULL. */
static void unwrap(uint32_t *state, const uint8_t *in, size_t size, uint8_t *out) {
    uint8_t block[RATE];
    for (size_t done = 0;; done += RATE) {
        const size_t piece = tc_min(size - done, RATE);
        store_block(block, state);
        tc_xor(block, block, in + done, piece);
        if (out)
            tc_copy(out + done, block, piece);
        if (piece < RATE) {
            add_last(state, block, piece, NULL);
            break;
        }
        add_block(state, block);
        tc_ascon_permute(state, INNER_ROUNDS);
    }
    tc_wipe(block, sizeof block);
}

/* The standard decrypts and then verifies. This makes two passes, so as to write nothing first. */
static tc_status decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                         uint8_t *out) {
    struct {
        uint32_t first[TC_ASCON_WORDS], second[TC_ASCON_WORDS];
        uint8_t tag[TAG_BYTES];
    } secret;
    start(key, secret.first, in->nonce, in->ad, in->ad_size);
    tc_copy(secret.second, secret.first, sizeof secret.first);
    unwrap(secret.first, in->text, in->text_size, NULL);
    finalize(key, secret.first, secret.tag);
    const tc_status status = tc_ct_verify(secret.tag, tag, TAG_BYTES);
    if (status == TC_OK)
        unwrap(secret.second, in->text, in->text_size, out);
    tc_wipe(&secret, sizeof secret);
    return status;
}

static const tc_aead_ops ops = {.setup = setup,
                                .encrypt = encrypt,
                                .decrypt = decrypt,
                                .start = start,
                                .update = update,
                                .finish = finish};

const tc_aead tc_ascon_aead128 = {.name = "ascon-aead128",
                                  .key_bytes = 16,
                                  .nonce_bytes = 16,
                                  .tag_bytes = TAG_BYTES,
                                  .block_bytes = RATE,
                                  .key_storage = TC_ASCON_AEAD128_KEY_STORAGE,
                                  .stream_storage = TC_ASCON_AEAD128_STREAM_STORAGE,
                                  .max_message = UINT32_MAX,
                                  .max_ad = UINT32_MAX,
                                  .ops = &ops};
