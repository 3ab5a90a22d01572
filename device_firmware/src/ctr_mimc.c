/* CTR-pPMAC and CTR-HtMAC on MiMC-128 (Rotaru, Smart and Stam, ToSC 2017).
 *
 * Each 15 bytes of the message become a 16-byte field element, and a last byte gives the size of
 * the last piece. Both are baselines: 73 rounds is below the designers' rule.
 */
#include "blake2s.h"
#include "mimc.h"
#include "scheme.h"

enum { PIECE = 15, NONCE_BYTES = 15 };

typedef tc_mimc_element element;

typedef struct {
    element k, l0, l1; /* the key, E(0) and E(1) */
} expanded_key;

/* What tells the two schemes apart: the input of the cipher call that gives the tag. */
typedef struct {
    void (*digest)(element *x, const expanded_key *key, const tc_aead_input *record);
} authenticator;

TC_STATIC_ASSERT(sizeof(expanded_key) == TC_MIMC_KEY_STORAGE, mimc_key_storage);

static void load_piece(element *x, const uint8_t *bytes, size_t size) {
    uint8_t padded[TC_MIMC_BYTES] = {0};
    tc_copy(padded, bytes, size);
    tc_mimc_load(x, padded);
    tc_wipe(padded, sizeof padded);
}

static size_t last_piece_size(size_t size) {
    return size ? (size - 1) % PIECE + 1 : 0;
}

static size_t ciphertext_size(size_t message_size) {
    const size_t pieces = message_size / PIECE + (message_size % PIECE != 0);
    if (pieces > (SIZE_MAX - 2) / TC_MIMC_BYTES)
        return SIZE_MAX;
    return pieces ? TC_MIMC_BYTES * pieces + 1 : 0;
}

static size_t message_size(const uint8_t *ciphertext, size_t size) {
    if (!size)
        return 0;
    if (size == 1 || size % TC_MIMC_BYTES != 1)
        return SIZE_MAX;
    const size_t last = ciphertext[size - 1];
    return last < 1 || last > PIECE ? SIZE_MAX : PIECE * (size / TC_MIMC_BYTES - 1) + last;
}

static tc_status setup(const tc_aead_key *handle, const uint8_t *secret) {
    element k;
    /* Whether a key was refused is public. It says nothing about the one that is drawn instead. */
    const int accepted = tc_ct_verdict(tc_mimc_load(&k, secret) ^ 1) == TC_OK;
    if (accepted) {
        expanded_key *key = handle->state;
        tc_fill(key, 0, sizeof *key);
        tc_copy(&key->k, &k, sizeof k);
        key->l1.limb[0] = 1;
        tc_mimc_encrypt(&key->l0, &k);
        tc_mimc_encrypt(&key->l1, &k);
    }
    tc_wipe(&k, sizeof k);
    return accepted ? TC_OK : TC_ERR_KEY;
}

/* Steps a counter, nu + i L1, and encrypts it. */
static void next_keystream(element *keystream, element *counter, const expanded_key *key) {
    tc_mimc_add(counter, counter, &key->l1);
    *keystream = *counter;
    tc_mimc_encrypt(keystream, &key->k);
}

/* Steps a mask by L0, and adds E(x + mask) to the sum. */
static void absorb(element *sum, element *x, element *mask, const expanded_key *key) {
    tc_mimc_add(mask, mask, &key->l0);
    tc_mimc_add(x, x, mask);
    tc_mimc_encrypt(x, &key->k);
    tc_mimc_add(sum, sum, x);
}

static void ppmac(element *sum, const expanded_key *key, const tc_aead_input *record) {
    element x, mask = {{0, 0, 1, 0}};
    load_piece(sum, record->nonce, NONCE_BYTES);
    tc_mimc_multiply(&mask, &mask, &key->l0);
    for (size_t left = record->ad_size; left; left -= tc_min(left, PIECE)) {
        load_piece(&x, record->ad + (record->ad_size - left), tc_min(left, PIECE));
        absorb(sum, &x, &mask, key);
    }
    mask = (element){{0}};
    for (size_t i = 0; i < record->text_size / TC_MIMC_BYTES; i++) {
        tc_mimc_load(&x, record->text + TC_MIMC_BYTES * i);
        absorb(sum, &x, &mask, key);
    }
    const size_t last = record->text_size ? record->text[record->text_size - 1] : 0;
    x = (element){{(uint32_t)(1 + last + 16 * last_piece_size(record->ad_size))}};
    tc_mimc_multiply(&x, &x, &key->l0);
    tc_mimc_subtract(sum, sum, &x);
    tc_wipe(&x, sizeof x);
    tc_wipe(&mask, sizeof mask);
}

static void htmac(element *x, const expanded_key *key, const tc_aead_input *record) {
    tc_blake2s hash;
    uint8_t digest[TC_BLAKE2S_BYTES];
    tc_htmac_start(&hash, record->nonce, NONCE_BYTES, record->ad, record->ad_size);
    tc_blake2s_update(&hash, record->text, record->text_size);
    tc_blake2s_finish(&hash, digest);
    tc_mimc_load(x, digest);
    tc_mimc_subtract(x, x, &key->l1);
}

static void authenticate(const tc_aead_key *handle, const tc_aead_input *record, uint8_t *tag) {
    const expanded_key *key = handle->state;
    const authenticator *mac = handle->scheme->params;
    element x;
    mac->digest(&x, key, record);
    tc_mimc_encrypt(&x, &key->k);
    tc_mimc_store(tag, &x);
    tc_wipe(&x, sizeof x);
}

static void encrypt(const tc_aead_key *handle, const tc_aead_input *in, uint8_t *out,
                    uint8_t *tag) {
    const tc_aead_input record = {in->nonce, in->ad, out, in->ad_size,
                                  ciphertext_size(in->text_size)};
    element counter, keystream, piece;
    load_piece(&counter, in->nonce, NONCE_BYTES);
    for (size_t left = in->text_size; left; left -= tc_min(left, PIECE), out += TC_MIMC_BYTES) {
        next_keystream(&keystream, &counter, handle->state);
        load_piece(&piece, in->text + (in->text_size - left), tc_min(left, PIECE));
        tc_mimc_add(&piece, &piece, &keystream);
        tc_mimc_store(out, &piece);
    }
    if (in->text_size)
        *out = (uint8_t)last_piece_size(in->text_size);
    tc_wipe(&counter, sizeof counter);
    tc_wipe(&keystream, sizeof keystream);
    authenticate(handle, &record, tag);
}

/* Decrypts to `out`, or nowhere if that is NULL. Returns zero if every element was canonical and
 * every piece fits its size. */
static uint32_t unwrap(const expanded_key *key, const tc_aead_input *in, uint8_t *out) {
    struct {
        element counter, keystream, piece;
        uint8_t bytes[TC_MIMC_BYTES];
    } secret;
    const size_t total = message_size(in->text, in->text_size);
    const uint8_t *next = in->text;
    uint32_t excess = 0;
    load_piece(&secret.counter, in->nonce, NONCE_BYTES);
    for (size_t done = 0, size; done < total; done += size, next += TC_MIMC_BYTES) {
        size = tc_min(total - done, PIECE);
        next_keystream(&secret.keystream, &secret.counter, key);
        excess |= tc_mimc_load(&secret.piece, next) ^ 1;
        tc_mimc_subtract(&secret.piece, &secret.piece, &secret.keystream);
        tc_mimc_store(secret.bytes, &secret.piece);
        for (size_t i = size; i < TC_MIMC_BYTES; i++)
            excess |= secret.bytes[i];
        if (out)
            tc_copy(out + done, secret.bytes, size);
    }
    tc_wipe(&secret, sizeof secret);
    return excess;
}

/* One verdict covers the tag and the pieces. A tag that is not canonical equals no computed one. */
static tc_status decrypt(const tc_aead_key *handle, const tc_aead_input *in, const uint8_t *tag,
                         uint8_t *out) {
    uint8_t expected[TC_MIMC_BYTES];
    authenticate(handle, in, expected);
    uint32_t difference = unwrap(handle->state, in, NULL);
    for (unsigned i = 0; i < TC_MIMC_BYTES; i += 4)
        difference |= tc_load_le32(expected + i) ^ tc_load_le32(tag + i);
    tc_wipe(expected, sizeof expected);
    const tc_status status = tc_ct_verdict(difference);
    if (status == TC_OK)
        unwrap(handle->state, in, out);
    return status;
}

static const tc_aead_ops ops = {.setup = setup,
                                .encrypt = encrypt,
                                .decrypt = decrypt,
                                .ciphertext_size = ciphertext_size,
                                .message_size = message_size};

#define DESCRIPTOR(text, mac)                                                                      \
    {                                                                                              \
        .name = text, .key_bytes = TC_MIMC_BYTES, .nonce_bytes = NONCE_BYTES,                      \
        .tag_bytes = TC_MIMC_BYTES, .key_storage = TC_MIMC_KEY_STORAGE, .max_message = UINT32_MAX, \
        .max_ad = UINT32_MAX, .ops = &ops, .params = &mac                                          \
    }

static const authenticator with_ppmac = {ppmac}, with_htmac = {htmac};

const tc_aead tc_ctr_ppmac_mimc_128 = DESCRIPTOR("ctr-ppmac-mimc-128", with_ppmac);
const tc_aead tc_ctr_htmac_mimc_128 = DESCRIPTOR("ctr-htmac-mimc-128", with_htmac);
