/* What transcipher_compact.h promises of every AEAD. Python checks the bytes of the records. */
#include "support.h"
#include "transcipher_compact.h"

static tc_aead_key key;
static buffer record;
static size_t size;

/* The call fails, having written neither a record nor a size. */
#define REFUSED(status, ...)                                                                       \
    CHECK(tc_compact_encrypt(__VA_ARGS__) == (status) && untouched(record) && size == 0)

static void bad_arguments(const tc_aead *scheme, buffer nonce, buffer ad, buffer text) {
    const tc_aead_key copy = key;
    REFUSED(TC_ERR_STATE, NULL, "7", ARG(nonce), ARG(ad), ARG(text), ARG(record), &size);
    REFUSED(TC_ERR_STATE, &copy, "7", ARG(nonce), ARG(ad), ARG(text), ARG(record), &size);
    REFUSED(TC_ERR_NULL, &key, "7", NULL, nonce.size, ARG(ad), ARG(text), ARG(record), &size);
    REFUSED(TC_ERR_NULL, &key, "7", ARG(nonce), NULL, ad.size, ARG(text), ARG(record), &size);
    REFUSED(TC_ERR_NULL, &key, "7", ARG(nonce), ARG(ad), NULL, text.size, ARG(record), &size);
    REFUSED(TC_ERR_NULL, &key, "7", ARG(nonce), ARG(ad), ARG(text), NULL, record.size, &size);
    REFUSED(TC_ERR_NULL, &key, "7", ARG(nonce), ARG(ad), ARG(text), ARG(record), NULL);
    REFUSED(TC_ERR_SIZE, &key, "7", nonce.data, nonce.size - 1, ARG(ad), ARG(text), ARG(record),
            &size);
    REFUSED(TC_ERR_SIZE, &key, "7", NULL, 0, ad.data, 12, ARG(text), ARG(record), &size);
    CHECK(tc_compact_size(NULL, "7", nonce.size, 4, 4) == SIZE_MAX);
    CHECK(tc_compact_size(scheme, "7", nonce.size + 1, 4, 4) == SIZE_MAX);
}

static void bad_lengths(const tc_aead *scheme, buffer nonce, buffer ad, buffer text) {
    char name[TC_COMPACT_MAX_NAME_BYTES + 2] = {0};
    REFUSED(TC_ERR_LENGTH, &key, name, ARG(nonce), ARG(ad), ARG(text), ARG(record), &size);
    memset(name, 'a', sizeof name - 1);
    REFUSED(TC_ERR_LENGTH, &key, name, ARG(nonce), ARG(ad), ARG(text), ARG(record), &size);
    CHECK(tc_compact_size(scheme, name + 1, nonce.size, 4, 4) != SIZE_MAX);

    /* A nonce that goes in front of the AD counts towards its limit. */
    const size_t most = scheme->max_ad - (nonce.size - scheme->nonce_bytes);
    CHECK(tc_compact_size(scheme, NULL, nonce.size, most, 0) != SIZE_MAX);
    REFUSED(TC_ERR_LENGTH, &key, "7", ARG(nonce), ad.data, most + 1, NULL, 0, ARG(record), &size);
    REFUSED(TC_ERR_LENGTH, &key, "7", ARG(nonce), ad.data, SIZE_MAX, NULL, 0, ARG(record), &size);
    REFUSED(TC_ERR_LENGTH, &key, "7", ARG(nonce), ARG(ad), text.data,
            (size_t)scheme->max_message + 1, ARG(record), &size);
    if (scheme->needs_input)
        REFUSED(TC_ERR_LENGTH, &key, "7", ARG(nonce), NULL, 0, NULL, 0, ARG(record), &size);
}

static void bad_buffers(buffer nonce, buffer ad, buffer text) {
    uint8_t *const inside = record.data + 1;
    REFUSED(TC_ERR_BUFFER, &key, "7", ARG(nonce), ARG(ad), ARG(text), record.data, record.size - 1,
            &size);
    REFUSED(TC_ERR_BUFFER, &key, "7", inside, nonce.size, ARG(ad), ARG(text), ARG(record), &size);
    REFUSED(TC_ERR_BUFFER, &key, "7", ARG(nonce), inside, ad.size, ARG(text), ARG(record), &size);
    REFUSED(TC_ERR_BUFFER, &key, "7", ARG(nonce), ARG(ad), inside, text.size, ARG(record), &size);
    buffer named = blank(record.size);
    memcpy(named.data, "7", 2);
    REFUSED(TC_ERR_BUFFER, &key, (char *)named.data, ARG(nonce), ARG(ad), ARG(text), ARG(named),
            &size);
}

void check_compact(const tc_aead *scheme) {
    buffer storage = blank(scheme->key_storage), secret = random_bytes(scheme->key_bytes);
    while (tc_aead_init(&key, scheme, ARG(storage), ARG(secret)) == TC_ERR_KEY)
        secret = random_bytes(scheme->key_bytes);
    buffer nonce =
        random_bytes(scheme->nonce_bytes ? scheme->nonce_bytes : TC_COMPACT_OPTIONAL_NONCE_BYTES);
    buffer ad = random_bytes(4), text = random_bytes(4);
    record = blank(tc_compact_size(scheme, "7", nonce.size, ad.size, text.size));
    size = 0;
    bad_arguments(scheme, nonce, ad, text);
    bad_lengths(scheme, nonce, ad, text);
    bad_buffers(nonce, ad, text);
    CHECK(tc_compact_encrypt(&key, "7", ARG(nonce), ARG(ad), ARG(text), ARG(record), &size) ==
          TC_OK);
    CHECK(size == record.size);
}
