/* The compact record. All that is handled here is public: only tc_aead_encrypt reads the message.
 */
#include "aead_limits.h"
#include "checks.h"
#include "transcipher_compact.h"

/* The first byte holds the version and one form of each kind, the second the scheme's number. */
enum { VERSION = 0x80 | TC_COMPACT_VERSION << 4 };
enum { DEVICE_ABSENT = 0, DEVICE_NUMBER = 4, DEVICE_NAME = 8 };
enum { AD_ABSENT = 0, AD_TIME = 1, AD_SIZED = 2 };
enum { SCHEME_NAMED = 0, NO_NONCE = 0x80 };
enum { TIME_BYTES = 4 };

/* Numbered from 1, for good: only append. Names, since a list of descriptors would link them all.
 */
static const char numbered[] = "umbreon-forkskinny-64-192\0"
                               "umbreon-forkskinny-128-256\0"
                               "umbreon-aes-128\0"
                               "jolteon-forkskinny-64-192\0"
                               "jolteon-forkskinny-128-256\0"
                               "jolteon-aes-128\0"
                               "espeon-forkskinny-128-256\0"
                               "espeon-forkskinny-128-384\0"
                               "espeon-aes-128\0"
                               "ctr-pmac-skinny-128-256\0"
                               "ctr-htmac-skinny-128-256\0"
                               "ctr-ppmac-mimc-128\0"
                               "ctr-htmac-mimc-128\0"
                               "aes-128-gcm\0"
                               "aes-128-gcm-siv\0"
                               "ascon-aead128\0"
                               "zae-skinny-64-192\0"
                               "zae-skinny-128-256\0"
                               "zae-skinny-128-384\0"
                               "zae-deoxys-bc-256\0"
                               "zae-deoxys-bc-384\0"
                               "sonicae-forkskinny-64-192\0"
                               "sonicae-forkskinny-128-256\0";

static unsigned scheme_number(const char *name) {
    const char *known = numbered;
    for (unsigned number = 1; *known; number++) {
        const char *rest = name;
        while (*known && *known == *rest)
            known++, rest++;
        if (*known == *rest)
            return number;
        while (*known++) {
        }
    }
    return SCHEME_NAMED;
}

/* Zero for a name that is empty or too long. */
static size_t name_size(const char *name) {
    for (size_t size = 0; size <= TC_COMPACT_MAX_NAME_BYTES; size++)
        if (!name[size])
            return size;
    return 0;
}

/* Negative unless a reader that prints the number gets this very name. */
static int32_t device_number(const char *name) {
    int32_t number = 0;
    if (name[0] == '0' && name[1])
        return -1;
    for (; *name; name++) {
        number = 10 * number + (*name - '0');
        if (*name < '0' || *name > '9' || number > 0xffff)
            return -1;
    }
    return number;
}

/* Without a buffer it only counts, so that the same code measures a header and writes it. */
typedef struct {
    uint8_t *out;
    size_t size;
} writer;

static void put(writer *w, uint32_t byte) {
    if (w->out)
        w->out[w->size] = (uint8_t)byte;
    w->size++;
}

static void put_length(writer *w, uint32_t length) {
    for (; length > 0x7f; length >>= 7)
        put(w, length | 0x80);
    put(w, length);
}

static void put_name(writer *w, const char *name) {
    put_length(w, (uint32_t)name_size(name));
    while (*name)
        put(w, (uint8_t)*name++);
}

static size_t header(uint8_t *out, const tc_aead *scheme, const char *device, size_t nonce_size,
                     size_t ad_size) {
    writer w = {out, 0};
    const int32_t number = device ? device_number(device) : -1;
    const unsigned device_form = !device ? DEVICE_ABSENT : number < 0 ? DEVICE_NAME : DEVICE_NUMBER;
    const unsigned ad_form = !ad_size ? AD_ABSENT : ad_size == TIME_BYTES ? AD_TIME : AD_SIZED;
    const unsigned scheme_form = scheme_number(scheme->name);
    put(&w, VERSION | device_form | ad_form);
    put(&w, scheme_form | (nonce_size ? 0 : NO_NONCE));
    if (scheme_form == SCHEME_NAMED)
        put_name(&w, scheme->name);
    if (device_form == DEVICE_NAME)
        put_name(&w, device);
    if (device_form == DEVICE_NUMBER) {
        put(&w, (uint32_t)number >> 8);
        put(&w, (uint32_t)number);
    }
    if (ad_form == AD_SIZED)
        put_length(&w, (uint32_t)ad_size);
    return w.size;
}

/* A scheme without a nonce gets the record's in front of the AD, and its tag cannot tell where one
 * ends. The limit on AD without a nonce leaves only one way to divide them. */
static int nonce_fits(const tc_aead *scheme, size_t nonce_size, size_t ad_size) {
    if (scheme->nonce_bytes)
        return nonce_size == scheme->nonce_bytes;
    return nonce_size ? nonce_size == TC_COMPACT_OPTIONAL_NONCE_BYTES
                      : ad_size < TC_COMPACT_OPTIONAL_NONCE_BYTES;
}

/* A sum that stays at SIZE_MAX once it has got there. */
static size_t add(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

size_t tc_compact_size(const tc_aead *scheme, const char *device, size_t nonce_size, size_t ad_size,
                       size_t message_size) {
    if (!scheme || !nonce_fits(scheme, nonce_size, ad_size) || (device && !name_size(device)) ||
        !complete(scheme, add(nonce_size - scheme->nonce_bytes, ad_size), message_size))
        return SIZE_MAX;
    const size_t around = header(NULL, scheme, device, nonce_size, ad_size) + scheme->tag_bytes;
    return add(add(around + nonce_size, ad_size), tc_aead_ciphertext_size(scheme, message_size));
}

tc_status tc_compact_encrypt(const tc_aead_key *key, const char *device, const uint8_t *nonce,
                             size_t nonce_size, const uint8_t *ad, size_t ad_size,
                             const uint8_t *message, size_t message_size, uint8_t *record,
                             size_t record_capacity, size_t *record_size) {
    if (!TC_IS_OPEN(key))
        return TC_ERR_STATE;
    const tc_aead *scheme = key->scheme;
    if (!nonce_fits(scheme, nonce_size, ad_size))
        return TC_ERR_SIZE;
    if (!record || !record_size || tc_missing(nonce, nonce_size) || tc_missing(ad, ad_size) ||
        tc_missing(message, message_size))
        return TC_ERR_NULL;
    const size_t size = tc_compact_size(scheme, device, nonce_size, ad_size, message_size);
    if (size == SIZE_MAX)
        return TC_ERR_LENGTH;
    if (record_capacity < size || tc_overlap(record, size, nonce, nonce_size) ||
        tc_overlap(record, size, ad, ad_size) || tc_overlap(record, size, message, message_size) ||
        (device && tc_overlap(record, size, device, name_size(device) + 1)))
        return TC_ERR_BUFFER;

    uint8_t *const body = record + header(record, scheme, device, nonce_size, ad_size);
    uint8_t *const ciphertext = body + nonce_size + ad_size;
    uint8_t *const tag = record + size - scheme->tag_bytes;
    tc_copy(body, tc_present(nonce), nonce_size);
    tc_copy(body + nonce_size, tc_present(ad), ad_size);
    *record_size = size;
    /* All that this call checks has been checked. */
    const uint8_t *const covered = body + scheme->nonce_bytes;
    return tc_aead_encrypt(key, body, scheme->nonce_bytes, covered, (size_t)(ciphertext - covered),
                           message, message_size, ciphertext, (size_t)(tag - ciphertext), tag,
                           scheme->tag_bytes);
}
