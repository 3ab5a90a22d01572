/* AEAD_AES_128_GCM_SIV (RFC 8452, sections 4 and 5). */
#include "aes.h"
#include "polyval.h"
#include "scheme.h"

/* Plaintext that decryption holds on its stack before the verdict. An even number of blocks. */
#ifdef TC_AESNI
#define PIECE_BYTES 1024
#elif defined(TC_PROFILE_SMALL)
#define PIECE_BYTES 32
#else
#define PIECE_BYTES 128
#endif

/* The keys of one nonce, and the hash so far. */
typedef struct {
    tc_aes_key cipher;
    tc_polyval_key hash;
    tc_polyval sum;
} siv_state;

TC_STATIC_ASSERT(sizeof(tc_aes_key) <= TC_AES_128_GCM_SIV_KEY_STORAGE, gcm_siv_key);

static tc_status siv_setup(const tc_aead_key *key, const uint8_t *secret) {
    tc_aes_setup(key->state, secret);
    return TC_OK;
}

static void siv_start(siv_state *s, const tc_aes_key *master, const tc_aead_input *in) {
    uint8_t blocks[64];
    for (uint32_t i = 0; i < 4; i++) {
        tc_store_le32(blocks + 16 * i, i);
        tc_copy(blocks + 16 * i + 4, in->nonce, 12);
    }
    tc_aes_encipher(master, blocks, blocks, 4);
    tc_copy(blocks + 8, blocks + 16, 8);
    tc_copy(blocks + 40, blocks + 48, 8);
    tc_polyval_setup(&s->hash, blocks);
    tc_aes_setup(&s->cipher, blocks + 32);
    tc_wipe(blocks, sizeof blocks);
    tc_fill(&s->sum, 0, sizeof s->sum);
    tc_polyval_absorb(&s->sum, &s->hash, in->ad, in->ad_size);
}

static void make_tag(siv_state *s, const tc_aead_input *in, uint8_t tag[16]) {
    uint8_t block[16];
    tc_store_le32(block, (uint32_t)in->ad_size << 3);
    tc_store_le32(block + 4, (uint32_t)in->ad_size >> 29);
    tc_store_le32(block + 8, (uint32_t)in->text_size << 3);
    tc_store_le32(block + 12, (uint32_t)in->text_size >> 29);
    tc_polyval_absorb(&s->sum, &s->hash, block, 16);
    tc_polyval_finish(&s->sum, &s->hash, block);
    tc_xor(block, block, in->nonce, 12);
    block[15] &= 0x7f;
    tc_aes_encipher(&s->cipher, block, tag, 1);
    tc_wipe(block, sizeof block);
}

/* XORs in the keystream from byte `at` on, which is a multiple of 16. */
static void apply_keystream(const siv_state *s, const uint8_t tag[16], size_t at, const uint8_t *in,
                            uint8_t *out, size_t size) {
    uint8_t counter[16];
    tc_copy(counter, tag, 16);
    tc_store_le32(counter, tc_load_le32(tag) + (uint32_t)(at / 16));
    counter[15] |= 0x80;
    tc_aes_ctr(&s->cipher, TC_COUNTER_FIRST_LITTLE_ENDIAN, counter, in, out, size);
}

static void siv_encrypt(const tc_aead_key *key, const tc_aead_input *in, uint8_t *out,
                        uint8_t *tag) {
    siv_state s;
    siv_start(&s, key->state, in);
    tc_polyval_absorb(&s.sum, &s.hash, in->text, in->text_size);
    make_tag(&s, in, tag);
    apply_keystream(&s, tag, 0, in->text, out, in->text_size);
    tc_wipe(&s, sizeof s);
}

/* The tag covers the plaintext, which may not be written yet. So a first pass decrypts piece by
 * piece on the stack, and after the verdict all but the last piece are decrypted again. */
static tc_status siv_decrypt(const tc_aead_key *key, const tc_aead_input *in, const uint8_t *tag,
                             uint8_t *out) {
    siv_state s;
    uint8_t piece[PIECE_BYTES], expected[16];
    size_t at = 0, size;
    siv_start(&s, key->state, in);
    for (;; at += size) {
        size = tc_min(in->text_size - at, sizeof piece);
        apply_keystream(&s, tag, at, in->text + at, piece, size);
        tc_polyval_absorb(&s.sum, &s.hash, piece, size);
        if (at + size == in->text_size)
            break;
    }
    make_tag(&s, in, expected);
    tc_status status = tc_ct_verify(expected, tag, 16);
    if (status == TC_OK) {
        apply_keystream(&s, expected, 0, in->text, out, at);
        tc_copy(out + at, piece, size);
    }
    tc_wipe(&s, sizeof s);
    tc_wipe(piece, tc_min(in->text_size, sizeof piece));
    tc_wipe(expected, sizeof expected);
    return status;
}

static const tc_aead_ops siv_ops = {
    .setup = siv_setup,
    .encrypt = siv_encrypt,
    .decrypt = siv_decrypt,
};

const tc_aead tc_aes_128_gcm_siv = {
    .name = "aes-128-gcm-siv",
    .key_bytes = 16,
    .nonce_bytes = 12,
    .tag_bytes = 16,
    .key_storage = TC_AES_128_GCM_SIV_KEY_STORAGE,
    .max_message = UINT32_MAX,
    .max_ad = UINT32_MAX,
    .ops = &siv_ops,
};
