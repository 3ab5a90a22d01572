/* What Umbreon, Jolteon and Espeon share: associated data, the final call and verification. */
#include "eevee.h"

TC_STATIC_ASSERT(sizeof(tc_eevee_state) <= TC_EEVEE_STREAM_STORAGE, eevee_stream_storage);

/* The bytes of a non-empty string that come before its last piece. */
static size_t body_size(size_t size, size_t block_bytes) {
    return (size - 1) & ~(block_bytes - 1);
}

static size_t block_count(size_t size, size_t block_bytes) {
    return block_bytes == 8 ? size / 8 : size / 16;
}

/* Bytes beyond a short block are zero in both. */
TC_INLINE void add_carry(tc_eevee_state *state) {
#ifdef TC_PROFILE_SMALL
    tc_xor(state->mask, state->mask, state->carry, sizeof state->mask);
#else
    tc_xor_words(state->mask, state->carry, sizeof state->mask);
#endif
}

/* A nonce has at least a word. The fast profile copies words, of which the last two may overlap. */
TC_INLINE void copy_nonce(uint8_t *tweak, const uint8_t *nonce, size_t size) {
#ifdef TC_PROFILE_SMALL
    tc_move(tweak, nonce, size);
#else
    for (size_t at = 0; at + 4 < size; at += 4)
        tc_store_le32(tweak + at, tc_ct_barrier(tc_load_le32(nonce + at))); /* not memcpy */
    tc_copy_words(tweak + size - 4, nonce + size - 4, 4);
#endif
}

/* Whether the last piece is a whole 8-byte block, for which calls would cost more than the work. */
TC_INLINE int is_two_words(size_t rest, size_t block_bytes) {
#ifdef TC_PROFILE_SMALL
    return (void)rest, (void)block_bytes, 0;
#else
    return rest + block_bytes == 16; /* one comparison, as 0 < rest <= block_bytes */
#endif
}

tc_status tc_eevee_setup(const tc_aead_key *key, const uint8_t *secret) {
    tc_eevee_cipher(key)->setup(key->state, secret);
    return TC_OK;
}

void tc_eevee_counted(const tc_aead_key *key, tc_eevee_state *state, uint32_t first,
                      const uint8_t *in, uint8_t *out, size_t count) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    while (count) {
        size_t run = 1;
        if (cipher->forward_run && !tc_eevee_mode_of(key)->counter_end) {
            run = tc_min(count, 256 - first % 256);
            tc_eevee_set_counter(state, cipher->tweak_bytes, first);
            cipher->forward_run(key->state, state->tweak, in, out, run);
        } else {
            tc_eevee_leg0(key, state, first, in, out);
        }
        in += run * cipher->block_bytes;
        out += run * cipher->block_bytes;
        first += (uint32_t)run;
        count -= run;
    }
}

/* Sums the AD but for its last piece, whose call depends on whether a message follows. */
static TC_NOINLINE void absorb(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *ad,
                               size_t size) {
    const size_t n = tc_eevee_cipher(key)->block_bytes;
    uint32_t counter = tc_eevee_mode_of(key)->first_ad;
#ifdef TC_PROFILE_SMALL
    for (; size > n; size -= n, ad += n) {
        tc_eevee_leg0(key, state, counter++, ad, state->carry);
        add_carry(state);
    }
#else
    uint8_t batch[256];
    const size_t used = tc_min(body_size(size, n), sizeof batch);
    while (size > n) {
        size_t bytes = tc_min(body_size(size, n), sizeof batch), count = block_count(bytes, n);
        tc_eevee_counted(key, state, counter, ad, batch, count);
        tc_xor_blocks(state->mask, n, batch, count);
        counter += (uint32_t)count;
        ad += bytes;
        size -= bytes;
    }
    tc_wipe(batch, used);
#endif
    tc_pad(state->carry, n, ad, size);
    state->ad_pending = 1;
    state->ad_padded = size < n;
}

/* This and `finish` are inlined into the one-shot call, which saves it their stack frames. */
TC_INLINE void start(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *nonce,
                     const uint8_t *ad, size_t ad_size) {
    tc_wipe_words(state, sizeof *state);
    copy_nonce(state->tweak, nonce, key->scheme->nonce_bytes);
    if (ad_size)
        absorb(key, state, ad, ad_size);
}

void tc_eevee_start(const tc_aead_key *key, void *state, const uint8_t *nonce, const uint8_t *ad,
                    size_t ad_size) {
    start(key, state, nonce, ad, ad_size);
}

/* A message follows: leaves H in both the mask and the carry. */
static void close_ad(const tc_aead_key *key, tc_eevee_state *state) {
    tc_eevee_leg0(key, state, 2u * state->ad_padded, state->carry, state->carry);
    add_carry(state);
    tc_move(state->carry, state->mask, sizeof state->mask);
    state->ad_pending = 0;
}

/* No message follows. */
static void tag_ad(const tc_aead_key *key, tc_eevee_state *state, uint8_t *tag) {
    add_carry(state);
    tc_eevee_leg0(key, state, 2u * state->ad_padded + 1, state->mask, tag);
}

TC_INLINE void run_body(const tc_aead_key *key, tc_eevee_state *state, tc_eevee_body *body,
                        const uint8_t *in, size_t size, uint8_t *out) {
    if (state->ad_pending)
        close_ad(key, state);
    if (size)
        body(key, state, in, out, block_count(size, tc_eevee_cipher(key)->block_bytes));
}

void tc_eevee_update(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                     uint8_t *out) {
    run_body(key, state, tc_eevee_mode_of(key)->encrypt, in, size, out);
}

TC_INLINE void finish(const tc_aead_key *key, tc_eevee_state *state, const uint8_t *in, size_t size,
                      uint8_t *out, uint8_t *tag) {
    if (!size) {
        tag_ad(key, state, tag);
        return;
    }
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    const size_t n = cipher->block_bytes, body = body_size(size, n), rest = size - body;
    run_body(key, state, tc_eevee_mode_of(key)->encrypt, in, body, out);
    tc_eevee_mode_of(key)->final_tweak(state, cipher->tweak_bytes, rest < n);
    if (is_two_words(rest, n)) {
        tc_copy_words(state->carry, in + body, 8);
        tc_xor_words(state->mask, state->carry, 8);
        cipher->forward(key->state, state->tweak, state->mask, tag, out + body);
        tc_xor_words(out + body, state->carry, 8);
        return;
    }
    tc_pad(state->carry, n, in + body, rest);
    add_carry(state);
    cipher->forward(key->state, state->tweak, state->mask, tag, state->mask);
    tc_xor(out + body, state->carry, state->mask, rest);
}

void tc_eevee_finish(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                     uint8_t *out, uint8_t *tag) {
    finish(key, state, in, size, out, tag);
}

void tc_eevee_encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out, uint8_t *tag) {
    tc_eevee_state state;
    start(key, &state, in->nonce, in->ad, in->ad_size);
    finish(key, &state, in->text, in->text_size, out, tag);
    tc_wipe_words(state.mask, sizeof state.mask + sizeof state.carry);
}

/* The body is decrypted twice, first for the verdict alone, so that nothing unverified is written
 * and no buffer of the message's size is needed. */
tc_status tc_eevee_decrypt_if(tc_eevee_rule *rule, const tc_aead_key *key, const tc_aead_input *in,
                              const uint8_t *tag, uint8_t *out) {
    const tc_forkcipher *cipher = tc_eevee_cipher(key);
    const tc_eevee_mode *mode = tc_eevee_mode_of(key);
    const size_t n = cipher->block_bytes;
    struct {
        tc_eevee_state state, rewound;
        uint8_t input[TC_FORK_MAX_BLOCK], last[TC_FORK_MAX_BLOCK];
    } work;
    tc_status status;

    tc_eevee_start(key, &work.state, in->nonce, in->ad, in->ad_size);
    if (!in->text_size) {
        tag_ad(key, &work.state, work.last);
        status = tc_ct_verify(work.last, tag, n);
    } else {
        const size_t body = body_size(in->text_size, n), rest = in->text_size - body;
        if (work.state.ad_pending)
            close_ad(key, &work.state);
        work.rewound = work.state;
        run_body(key, &work.state, mode->decrypt, in->text, body, NULL);
        mode->final_tweak(&work.state, cipher->tweak_bytes, rest < n);
        cipher->inverse(key->state, work.state.tweak, tag, work.input, work.last);
        tc_xor(work.last, work.last, in->text + body, rest);
        tc_pad(work.last, n, work.last, rest);
        tc_xor(work.input, work.input, work.state.mask, n);
        status = tc_ct_verify(work.input, work.last, n);
        if (status == TC_OK && rule && !rule(key, in->nonce, in->text, block_count(body, n), out))
            status = TC_ERR_AUTH;
        if (status == TC_OK) {
            run_body(key, &work.rewound, mode->decrypt, in->text, body, out);
            tc_copy(out + body, work.last, rest);
        }
    }
    tc_wipe(&work, sizeof work);
    return status;
}

tc_status tc_eevee_decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                           uint8_t *out) {
    return tc_eevee_decrypt_if(NULL, key, in, tag, out);
}
