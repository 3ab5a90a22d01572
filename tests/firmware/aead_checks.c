/* What transcipher.h promises of every AEAD. */
#include "support.h"

static const tc_aead *scheme;
static tc_aead_key key;
static buffer secret, storage;

typedef struct {
    buffer nonce, ad, message, ciphertext, tag;
} record;

static void set_up_key(void) {
    storage = blank(scheme->key_storage);
    for (;;) {
        secret = random_bytes(scheme->key_bytes);
        tc_status status = tc_aead_init(&key, scheme, ARG(storage), ARG(secret));
        if (status == TC_OK)
            return;
        CHECK(status == TC_ERR_KEY && untouched(storage));
    }
}

static tc_status encrypt(record r) {
    return tc_aead_encrypt(&key, ARG(r.nonce), ARG(r.ad), ARG(r.message), ARG(r.ciphertext),
                           ARG(r.tag));
}

static tc_status decrypt(record r) {
    return tc_aead_decrypt(&key, ARG(r.nonce), ARG(r.ad), ARG(r.ciphertext), ARG(r.tag),
                           ARG(r.message), NULL);
}

static record unsealed(size_t ad_size, size_t size) {
    return (record){random_bytes(scheme->nonce_bytes), random_bytes(ad_size), random_bytes(size),
                    blank(tc_aead_ciphertext_size(scheme, size)), blank(scheme->tag_bytes)};
}

static record sealed(size_t ad_size, size_t size) {
    record r = unsealed(ad_size, size);
    CHECK(encrypt(r) == TC_OK);
    return r;
}

static void refuses_to_decrypt(record r, tc_status expected) {
    r.message = blank(r.ciphertext.size);
    CHECK(decrypt(r) == expected && untouched(r.message));
}

/* A flipped bit in any byte of a record, and a record cut or extended by a byte. */
static void forgeries(void) {
    static const size_t sizes[][2] = {{3, 0}, {0, 1}, {0, 16}, {17, 33}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        record r = sealed(sizes[i][0], sizes[i][1]);
        const buffer fields[] = {r.nonce, r.ad, r.ciphertext, r.tag};
        for (size_t f = 0; f < 4; f++) {
            for (size_t byte = 0; byte < fields[f].size; byte++) {
                uint8_t bit = (uint8_t)(1 << random_below(8));
                fields[f].data[byte] ^= bit;
                refuses_to_decrypt(r, TC_ERR_AUTH);
                fields[f].data[byte] ^= bit;
            }
        }
        record longer = r, shorter = r;
        longer.ad = blank(r.ad.size + 1);
        for (size_t byte = 0; byte < longer.ad.size; byte++)
            longer.ad.data[byte] = byte < r.ad.size ? r.ad.data[byte] : 0x80;
        refuses_to_decrypt(longer, TC_ERR_AUTH);
        if (shorter.ciphertext.size-- > 1)
            refuses_to_decrypt(shorter, TC_ERR_AUTH);
    }
}

static buffer misaligned(buffer source) {
    size_t offset = 1 + random_below(3);
    buffer b = {blank(source.size + offset).data + offset, source.size};
    if (b.size)
        memcpy(b.data, source.data, b.size);
    return b;
}

/* In place, and at odd addresses. */
static void buffers(void) {
    for (size_t size = 1; size < 400; size += 1 + size / 2) {
        record r = sealed(random_below(40), size), moved = r;
        moved.nonce = misaligned(r.nonce);
        moved.ad = misaligned(r.ad);
        moved.tag = misaligned(blank(r.tag.size));
        moved.ciphertext = moved.message = misaligned(r.message);
        if (r.ciphertext.size != size) {
            moved.ciphertext.size = r.ciphertext.size;
            CHECK(encrypt(moved) == TC_ERR_BUFFER);
            moved.ciphertext = misaligned(blank(r.ciphertext.size));
        }
        CHECK(encrypt(moved) == TC_OK);
        CHECK(equal(moved.ciphertext, r.ciphertext) && equal(moved.tag, r.tag));
        moved.tag.data[0] ^= 1;
        CHECK(decrypt(moved) == TC_ERR_AUTH && equal(moved.ciphertext, r.ciphertext));
        moved.tag.data[0] ^= 1;
        CHECK(decrypt(moved) == TC_OK && equal(moved.message, r.message));
    }
}

/* Both directions must refuse a record after this change to it. */
#define REFUSED(change, expected)                                                                  \
    do {                                                                                           \
        record r = unsealed(5, 20);                                                                \
        const buffer ciphertext = r.ciphertext, tag = r.tag;                                       \
        change;                                                                                    \
        CHECK(encrypt(r) == (expected) && untouched(ciphertext) && untouched(tag));                \
        r = sealed(5, 20);                                                                         \
        const buffer message = r.message = blank(20);                                              \
        change;                                                                                    \
        CHECK(decrypt(r) == (expected) && untouched(message));                                     \
    } while (0)

static void bad_keys(void) {
    tc_aead_key other = {0};
    buffer memory = blank(scheme->key_storage + 8u);
    CHECK(tc_aead_init(&other, scheme, ARG(memory), secret.data, secret.size - 1) == TC_ERR_SIZE);
    CHECK(tc_aead_init(&other, scheme, ARG(memory), secret.data, secret.size + 1) == TC_ERR_SIZE);
    CHECK(tc_aead_init(&other, scheme, memory.data, storage.size - 1, ARG(secret)) ==
          TC_ERR_BUFFER);
    CHECK(tc_aead_init(&other, scheme, memory.data + 4, storage.size, ARG(secret)) ==
          TC_ERR_BUFFER);
    CHECK(tc_aead_init(&other, NULL, ARG(memory), ARG(secret)) == TC_ERR_NULL);
    CHECK(tc_aead_init(NULL, scheme, ARG(memory), ARG(secret)) == TC_ERR_NULL);
    CHECK(tc_aead_init(&other, scheme, NULL, memory.size, ARG(secret)) == TC_ERR_NULL);
    CHECK(tc_aead_init(&other, scheme, ARG(memory), NULL, secret.size) == TC_ERR_NULL);
    CHECK(untouched(memory) && zeroed((buffer){(uint8_t *)&other, sizeof other}));

    record r = unsealed(0, 1);
    other = key;
    CHECK(tc_aead_encrypt(&other, ARG(r.nonce), ARG(r.ad), ARG(r.message), ARG(r.ciphertext),
                          ARG(r.tag)) == TC_ERR_STATE);
    tc_aead_wipe(&key);
    tc_aead_wipe(&key);
    tc_aead_wipe(NULL);
    CHECK(zeroed(storage) && encrypt(r) == TC_ERR_STATE && decrypt(r) == TC_ERR_STATE);
    CHECK(untouched(r.ciphertext) && untouched(r.tag));
}

/* Sizes that are too large stand beside small buffers: a call that believed them would be caught.
 */
static void arguments(void) {
    REFUSED(r.nonce.size++, TC_ERR_SIZE);
    REFUSED(r.nonce.size--, TC_ERR_SIZE);
    REFUSED(r.tag.size++, TC_ERR_SIZE);
    REFUSED(r.tag.size--, TC_ERR_SIZE);
    REFUSED(r.tag.data = NULL, TC_ERR_NULL);
    REFUSED(r.ad.data = NULL, TC_ERR_NULL);
    REFUSED(r.message.data = NULL, TC_ERR_NULL);
    REFUSED(r.ciphertext.data = NULL, TC_ERR_NULL);
    if (scheme->nonce_bytes)
        REFUSED(r.nonce.data = NULL, TC_ERR_NULL);
    REFUSED(r.message.data = r.ciphertext.data + 1, TC_ERR_BUFFER);
    if ((size_t)scheme->max_ad + 1)
        REFUSED(r.ad.size = (size_t)scheme->max_ad + 1, TC_ERR_LENGTH);
    if (scheme->max_total)
        REFUSED(r.ad.size = scheme->max_total - 19, TC_ERR_LENGTH);
    if (scheme->needs_input)
        REFUSED(r.ad.size = r.message.size = r.ciphertext.size = 0, TC_ERR_LENGTH);

    record r = unsealed(0, 20);
    r.ciphertext.size--;
    CHECK(encrypt(r) == TC_ERR_BUFFER);
    r.ciphertext.size++;
    if ((r.message.size = (size_t)scheme->max_message + 1) != 0) {
        CHECK(encrypt(r) == TC_ERR_LENGTH);
        if (r.ciphertext.size == 20)
            CHECK(tc_aead_decrypt(&key, ARG(r.nonce), NULL, 0, ARG(r.message), ARG(r.tag),
                                  ARG(r.ciphertext), NULL) == TC_ERR_LENGTH);
    }
    r.message.size = 20;
    CHECK(tc_aead_encrypt(&key, ARG(r.nonce), NULL, 0, ARG(r.message), ARG(r.ciphertext),
                          r.ciphertext.data + 1, r.tag.size) == TC_ERR_BUFFER);
    CHECK(untouched(r.ciphertext) && untouched(r.tag));

    r = sealed(0, 20);
    r.message = blank(19);
    CHECK(decrypt(r) == TC_ERR_BUFFER && untouched(r.message));
    bad_keys();
}

/* One wrong call on an open stream that has taken `done` bytes. It must change nothing. */
static void misuse(tc_aead_stream *stream, buffer memory, size_t done) {
    const size_t block = scheme->block_bytes, excess = (size_t)scheme->max_message + 1 - done;
    const buffer before = copy_of(memory), in = random_bytes(2 * block), out = blank(2 * block);
    const buffer tag = blank(scheme->tag_bytes);
    tc_aead_stream copy = *stream;
    switch (random_below(10)) {
    case 0:
        CHECK(tc_aead_update(stream, in.data, block + 1 + random_below(block - 1), out.data) ==
              TC_ERR_SIZE);
        break;
    case 1:
        CHECK(tc_aead_update(stream, NULL, block, out.data) == TC_ERR_NULL);
        CHECK(tc_aead_update(stream, ARG(in), NULL) == TC_ERR_NULL);
        break;
    case 2:
        CHECK(tc_aead_update(stream, out.data, block, out.data + 1) == TC_ERR_BUFFER);
        break;
    case 3:
        CHECK(!excess || tc_aead_update(stream, in.data, excess, out.data) == TC_ERR_LENGTH);
        CHECK(!excess ||
              tc_aead_finish(stream, in.data, excess, out.data, ARG(tag)) == TC_ERR_LENGTH);
        break;
    case 4:
        CHECK(tc_aead_finish(stream, ARG(in), out.data, tag.data, tag.size - 1) == TC_ERR_SIZE);
        break;
    case 5:
        CHECK(tc_aead_finish(stream, ARG(in), out.data, NULL, tag.size) == TC_ERR_NULL);
        break;
    case 6:
        CHECK(!done || tc_aead_finish(stream, NULL, 0, NULL, ARG(tag)) == TC_ERR_SIZE);
        break;
    case 7:
        CHECK(tc_aead_update(&copy, ARG(in), out.data) == TC_ERR_STATE);
        tc_aead_abort(&copy);
        break;
    case 8:
        CHECK(tc_aead_start(stream, &key, ARG(memory), in.data, scheme->nonce_bytes + 1u, NULL,
                            0) == TC_ERR_SIZE);
        break;
    default:
        CHECK(tc_aead_start(stream, &key, memory.data, memory.size - 1, in.data,
                            scheme->nonce_bytes, NULL, 0) == TC_ERR_BUFFER);
    }
    CHECK(untouched(out) && untouched(tag) && equal(memory, before));
    CHECK(memcmp(&copy, stream, sizeof copy) == 0);
}

static void check_closed(tc_aead_stream *stream) {
    const buffer in = random_bytes(scheme->block_bytes), out = blank(in.size);
    const buffer tag = blank(scheme->tag_bytes);
    CHECK(tc_aead_update(stream, ARG(in), out.data) == TC_ERR_STATE);
    CHECK(tc_aead_finish(stream, ARG(in), out.data, ARG(tag)) == TC_ERR_STATE);
    CHECK(untouched(out) && untouched(tag));
}

/* Random cuts give the one-shot result, whatever wrong calls come between them. */
static void streams(void) {
    const buffer memory = blank(scheme->stream_storage);
    const size_t block = scheme->block_bytes;
    tc_aead_stream stream;
    memcpy(&stream, random_bytes(sizeof stream).data, sizeof stream);
    check_closed(&stream);
    check_closed(NULL);
    record r = unsealed(0, 0);
    if (!block) {
        CHECK(tc_aead_start(&stream, &key, ARG(memory), ARG(r.nonce), NULL, 0) ==
              TC_ERR_UNSUPPORTED);
        return;
    }
    for (size_t trial = 0; trial < 40; trial++) {
        /* The first message is empty, and the second carries out of a one-byte counter. */
        size_t size = trial < 2 ? trial * 270 * block : 1 + random_below(trial * block);
        r = sealed(trial % 2 ? 0 : 1 + random_below(5 * trial + 1), size);
        const buffer text = copy_of(r.message), tag = blank(r.tag.size);
        const buffer out = trial % 3 ? blank(size) : text;
        size_t done = 0;
        CHECK(tc_aead_start(&stream, &key, ARG(memory), ARG(r.nonce), ARG(r.ad)) == TC_OK);
        while (misuse(&stream, memory, done), size && random_below(6)) {
            size_t piece = random_below((size - done - 1) / block + 1) * block;
            CHECK(tc_aead_update(&stream, at(text, done), piece, at(out, done)) == TC_OK);
            done += piece;
        }
        CHECK(tc_aead_finish(&stream, at(text, done), size - done, at(out, done), ARG(tag)) ==
              TC_OK);
        CHECK(equal(out, r.ciphertext) && equal(tag, r.tag) && zeroed(memory));
        check_closed(&stream);
    }
    CHECK(tc_aead_start(&stream, &key, ARG(memory), ARG(r.nonce), NULL, 0) == TC_OK);
    if (scheme->needs_input)
        CHECK(tc_aead_finish(&stream, NULL, 0, NULL, ARG(r.tag)) == TC_ERR_LENGTH);
    tc_aead_wipe(&key);
    check_closed(&stream);
    tc_aead_abort(&stream);
    CHECK(zeroed(memory));
}

int check_aead(const char *property, const tc_aead *chosen) {
    static const struct {
        const char *name;
        void (*run)(void);
    } properties[] = {{"forgeries", forgeries},
                      {"buffers", buffers},
                      {"arguments", arguments},
                      {"streams", streams}};
    scheme = chosen;
    set_up_key();
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        if (strcmp(property, properties[i].name) == 0) {
            properties[i].run();
            return 1;
        }
    }
    return 0;
}
