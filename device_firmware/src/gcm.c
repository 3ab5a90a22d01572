/* AES-128-GCM (SP 800-38D, section 7) with a 12-byte IV and a 16-byte tag. */
#include "aes.h"
#include "polyval.h"
#include "scheme.h"

typedef struct {
    tc_aes_key cipher;
    tc_polyval_key hash;
} gcm_key;

typedef struct {
    tc_polyval sum;
    uint8_t counter[16];
    uint32_t ad_size, text_size;
} gcm_state;

TC_STATIC_ASSERT(sizeof(gcm_key) <= TC_AES_128_GCM_KEY_STORAGE, gcm_key);
TC_STATIC_ASSERT(sizeof(gcm_state) <= TC_AES_128_GCM_STREAM_STORAGE, gcm_state);

static tc_status gcm_setup(const tc_aead_key *key, const uint8_t *secret) {
    gcm_key *k = key->state;
    uint8_t h[16] = {0};
    tc_aes_setup(&k->cipher, secret);
    tc_aes_encipher(&k->cipher, h, h, 1);
    tc_ghash_setup(&k->hash, h);
    tc_wipe(h, sizeof h);
    return TC_OK;
}

static void gcm_start(const tc_aead_key *key, void *state, const uint8_t *nonce, const uint8_t *ad,
                      size_t ad_size) {
    const gcm_key *k = key->state;
    gcm_state *s = state;
    tc_fill(s, 0, sizeof *s);
    tc_copy(s->counter, nonce, 12);
    s->counter[15] = 2;
    s->ad_size = (uint32_t)ad_size;
    tc_polyval_absorb(&s->sum, &k->hash, ad, ad_size);
}

static void hash_text(const gcm_key *k, gcm_state *s, const uint8_t *ciphertext, size_t size) {
    tc_polyval_absorb(&s->sum, &k->hash, ciphertext, size);
    s->text_size += (uint32_t)size;
}

static void gcm_update(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                       uint8_t *out) {
    const gcm_key *k = key->state;
    gcm_state *s = state;
    tc_aes_ctr(&k->cipher, TC_COUNTER_LAST_BIG_ENDIAN, s->counter, in, out, size);
    hash_text(k, s, out, size);
}

/* The kernel takes two blocks at a time. The tag's mask leaves a lane free, which serves the last
 * block of a text with an odd number of them. Returns the size of that block, or zero. */
static size_t odd_block_size(size_t size) {
    return size % 32 <= 16 ? size % 32 : 0;
}

/* The tag's mask, then the keystream block `skip` bytes ahead of the counter. */
static void make_masks(const gcm_key *k, const gcm_state *s, size_t skip, uint8_t masks[32]) {
    tc_copy(masks, s->counter, 12);
    tc_store_be32(masks + 12, 1);
    tc_copy(masks + 16, s->counter, 12);
    tc_store_be32(masks + 28, tc_load_be32(s->counter + 12) + (uint32_t)(skip / 16));
    tc_aes_encipher(&k->cipher, masks, masks, 2);
}

static void make_tag(const gcm_key *k, gcm_state *s, const uint8_t mask[16], uint8_t tag[16]) {
    uint8_t block[16];
    tc_store_be32(block, s->ad_size >> 29);
    tc_store_be32(block + 4, s->ad_size << 3);
    tc_store_be32(block + 8, s->text_size >> 29);
    tc_store_be32(block + 12, s->text_size << 3);
    tc_polyval_absorb(&s->sum, &k->hash, block, 16);
    tc_polyval_finish(&s->sum, &k->hash, block);
    tc_xor(tag, block, mask, 16);
    tc_wipe(block, sizeof block);
}

static void gcm_finish(const tc_aead_key *key, void *state, const uint8_t *in, size_t size,
                       uint8_t *out, uint8_t *tag) {
    const gcm_key *k = key->state;
    gcm_state *s = state;
    size_t body = size - odd_block_size(size);
    uint8_t masks[32];
    make_masks(k, s, body, masks);
    tc_aes_ctr(&k->cipher, TC_COUNTER_LAST_BIG_ENDIAN, s->counter, in, out, body);
    tc_xor(out + body, in + body, masks + 16, size - body);
    hash_text(k, s, out, size);
    make_tag(k, s, masks, tag);
    tc_wipe(masks, sizeof masks);
}

static void gcm_encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out,
                        uint8_t *tag) {
    gcm_state s; /* finishing clears its only secret, the sum */
    gcm_start(key, &s, in->nonce, in->ad, in->ad_size);
    gcm_finish(key, &s, in->text, in->text_size, out, tag);
}

static tc_status gcm_decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                             uint8_t *out) {
    const gcm_key *k = key->state;
    size_t body = in->text_size - odd_block_size(in->text_size);
    gcm_state s;
    uint8_t masks[32];
    gcm_start(key, &s, in->nonce, in->ad, in->ad_size);
    hash_text(k, &s, in->text, in->text_size);
    make_masks(k, &s, body, masks);
    make_tag(k, &s, masks, masks);
    tc_status status = tc_ct_verify(masks, tag, 16);
    if (status == TC_OK) {
        tc_aes_ctr(&k->cipher, TC_COUNTER_LAST_BIG_ENDIAN, s.counter, in->text, out, body);
        tc_xor(out + body, in->text + body, masks + 16, in->text_size - body);
    }
    tc_wipe(masks, sizeof masks);
    return status;
}

static const tc_aead_ops gcm_ops = {
    .setup = gcm_setup,
    .encrypt = gcm_encrypt,
    .decrypt = gcm_decrypt,
    .start = gcm_start,
    .update = gcm_update,
    .finish = gcm_finish,
};

const tc_aead tc_aes_128_gcm = {
    .name = "aes-128-gcm",
    .key_bytes = 16,
    .nonce_bytes = 12,
    .tag_bytes = 16,
    .block_bytes = 16,
    .key_storage = TC_AES_128_GCM_KEY_STORAGE,
    .stream_storage = TC_AES_128_GCM_STREAM_STORAGE,
    .max_message = UINT32_MAX,
    .max_ad = UINT32_MAX,
    .ops = &gcm_ops,
};
