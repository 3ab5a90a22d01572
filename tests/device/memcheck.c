/* Runs every scheme with key and message undefined, so that Valgrind reports each branch and each
 * address that depends on them. Prints a line for each: its name and the number of reports. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <valgrind/memcheck.h>

#include "transcipher_compact.h"

int leaky_branch(const volatile uint8_t *secret);
int leaky_lookup(const volatile uint8_t *secret);

static const size_t sizes[] = {1, 8, 16, 17, 40, 100, 300, 1100};
#define SIZES (sizeof sizes / sizeof *sizes)

static uint8_t secret[TC_MAX_KEY_BYTES], message[1200], text[1300], opened[1200];
static uint8_t nonce[TC_MAX_NONCE_BYTES], ad[1200], tag[TC_MAX_TAG_BYTES];
static TC_STORAGE(key_storage, 16384);
static TC_STORAGE(stream_storage, 16384);

static void report(const char *name) {
    static unsigned before;
    const unsigned total = VALGRIND_COUNT_ERRORS;
    printf("%s %u\n", name, total - before);
    before = total;
}

static void check_aead(const tc_aead *s, size_t ad_size, size_t size) {
    const size_t text_size = tc_aead_ciphertext_size(s, size);
    tc_aead_key key;
    assert(!tc_aead_init(&key, s, key_storage, sizeof key_storage, secret, s->key_bytes));
    assert(!tc_aead_encrypt(&key, nonce, s->nonce_bytes, ad, ad_size, message, size, text,
                            sizeof text, tag, s->tag_bytes));
    for (int forged = 0; forged < 2; forged++, tag[0] ^= 1) {
        assert(tc_aead_decrypt(&key, nonce, s->nonce_bytes, ad, ad_size, text, text_size, tag,
                               s->tag_bytes, opened, sizeof opened,
                               NULL) == (forged ? TC_ERR_AUTH : TC_OK));
    }
    if (s->block_bytes) {
        const size_t first = (size - 1) / s->block_bytes * s->block_bytes;
        tc_aead_stream stream;
        assert(!tc_aead_start(&stream, &key, stream_storage, sizeof stream_storage, nonce,
                              s->nonce_bytes, ad, ad_size));
        assert(!tc_aead_update(&stream, message, first, text));
        assert(!tc_aead_finish(&stream, message + first, size - first, text, tag, s->tag_bytes));
    }
    tc_aead_wipe(&key);
}

static void check_compact(const tc_aead *s) {
    const size_t nonce_size = s->nonce_bytes ? s->nonce_bytes : TC_COMPACT_OPTIONAL_NONCE_BYTES;
    tc_aead_key key;
    size_t size;
    assert(!tc_aead_init(&key, s, key_storage, sizeof key_storage, secret, s->key_bytes));
    assert(!tc_compact_encrypt(&key, "17", nonce, nonce_size, ad, 4, message, 4, text, sizeof text,
                               &size));
    (void)VALGRIND_CHECK_MEM_IS_DEFINED(text, size);
    tc_aead_wipe(&key);
}

static void check_mac(const tc_mac *s, size_t size) {
    tc_mac_key key;
    tc_mac_stream stream;
    assert(
        !tc_mac_init(&key, s, key_storage, sizeof key_storage, secret, s->key_bytes, s->tag_bytes));
    assert(!tc_mac_tag(&key, nonce, s->nonce_bytes, message, size, tag, s->tag_bytes));
    assert(
        !tc_mac_start(&stream, &key, stream_storage, sizeof stream_storage, nonce, s->nonce_bytes));
    assert(!tc_mac_update(&stream, message, size / 2));
    assert(!tc_mac_update(&stream, message + size / 2, size - size / 2));
    assert(!tc_mac_finish_verify(&stream, tag, s->tag_bytes));
    tag[0] ^= 1;
    assert(tc_mac_verify(&key, nonce, s->nonce_bytes, message, size, tag, s->tag_bytes) ==
           TC_ERR_AUTH);
    tc_mac_wipe(&key);
}

int main(void) {
    memset(secret, 0x36, sizeof secret);
    VALGRIND_MAKE_MEM_UNDEFINED(secret, sizeof secret);
    VALGRIND_MAKE_MEM_UNDEFINED(message, sizeof message);

    for (size_t i = 0; tc_aead_at(i); i++) {
        for (size_t j = 0; j < SIZES; j++) {
            check_aead(tc_aead_at(i), j ? sizes[SIZES - j] : 0, sizes[j]);
        }
        check_compact(tc_aead_at(i));
        report(tc_aead_at(i)->name);
    }
    for (size_t i = 0; tc_mac_at(i); i++) {
        for (size_t j = 0; j < SIZES; j++) {
            check_mac(tc_mac_at(i), sizes[j]);
        }
        report(tc_mac_at(i)->name);
    }

    opened[0] = (uint8_t)leaky_branch(secret);
    report("leaky_branch");
    *(volatile uint8_t *)opened = (uint8_t)leaky_lookup(secret);
    report("leaky_lookup");
    return 0;
}
