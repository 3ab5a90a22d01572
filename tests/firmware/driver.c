/* Runs the library for the tests. Reads one command a line, and answers each with one line:
 *
 *   list                                            the registry's names
 *   kernels                                         0, or a bit for each SKINNY that failed
 *   limits SCHEME                                   longest message, AD and total
 *   encrypt SCHEME KEY NONCE AD MESSAGE             status, ciphertext, tag
 *   decrypt SCHEME KEY NONCE AD CIPHERTEXT TAG      status, message
 *   in-place SCHEME KEY NONCE AD CIPHERTEXT TAG     the same, decrypted over the ciphertext
 *   compact SCHEME KEY NONCE AD MESSAGE DEVICE NAME status, record; see run_compact
 *   check-compact SCHEME                            "ok"; a failed check ends the process
 *   distinct WIDTH BLOCKS                           1 if the blocks' first bytes all differ, else 0
 *   tag SCHEME KEY NONCE MESSAGE                    status, tag
 *   verify SCHEME KEY NONCE MESSAGE TAG             status
 *   check SCHEME PROPERTY                           "ok"; a failed check ends the process
 *
 * Byte strings are hex after an "x". A scheme's name followed by "/encrypt-only" picks that form.
 */
#define _POSIX_C_SOURCE 200809L
#include "../src/distinct.h"
#include "support.h"
#include "transcipher_compact.h"

static const tc_aead *const encrypt_only[] = {
    &tc_umbreon_forkskinny_64_192_encrypt_only, &tc_umbreon_forkskinny_128_256_encrypt_only,
    &tc_jolteon_forkskinny_64_192_encrypt_only, &tc_jolteon_forkskinny_128_256_encrypt_only,
    &tc_espeon_forkskinny_128_256_encrypt_only, &tc_espeon_forkskinny_128_384_encrypt_only,
};

static const tc_aead *find_aead(char *name) {
    char *suffix = strstr(name, "/encrypt-only");
    if (!suffix)
        return tc_aead_find(name);
    *suffix = 0;
    for (size_t i = 0; i < sizeof encrypt_only / sizeof *encrypt_only; i++)
        if (strcmp(encrypt_only[i]->name, name) == 0)
            return encrypt_only[i];
    return NULL;
}

static char *word(void) {
    char *text = strtok(NULL, " \n");
    CHECK(text);
    return text;
}

static int digit(char c) {
    return c <= '9' ? c - '0' : c - 'a' + 10;
}

static buffer argument(void) {
    const char *hex = word() + 1;
    buffer b = blank(strlen(hex) / 2);
    for (size_t i = 0; i < b.size; i++)
        b.data[i] = (uint8_t)(digit(hex[2 * i]) << 4 | digit(hex[2 * i + 1]));
    return b;
}

static void print(buffer b) {
    static const char digits[] = "0123456789abcdef";
    fputs(" x", stdout);
    for (size_t i = 0; i < b.size; i++) {
        putchar_unlocked(digits[b.data[i] >> 4]);
        putchar_unlocked(digits[b.data[i] & 15]);
    }
}

/* After a rejection. Espeon may have copied the body of a long ciphertext, to look for a loop. */
static int unwritten(const tc_aead *scheme, buffer out, buffer text) {
    if (untouched(out))
        return 1;
    const size_t body = (text.size - 1) / 16 * 16;
    return strstr(scheme->name, "espeon") && text.size > 528 &&
           !memcmp(out.data, text.data, body) &&
           untouched((buffer){out.data + body, out.size - body});
}

static void run_distinct(void) {
    const size_t width = (size_t)atoi(word());
    buffer blocks = argument(), moved = copy_of(blocks);
    printf("%d", tc_distinct(moved.data, (uint32_t)(moved.size / TC_DISTINCT_BLOCK), width));
    CHECK(equal(moved, blocks));
}

static void run_aead(const char *command, const tc_aead *scheme) {
    tc_aead_key key;
    buffer storage = blank(scheme->key_storage), secret = argument(), nonce = argument();
    buffer ad = argument(), text = argument(), tag, out;
    tc_status status = tc_aead_init(&key, scheme, ARG(storage), ARG(secret));
    if (strcmp(command, "encrypt") == 0) {
        out = blank(tc_aead_ciphertext_size(scheme, text.size));
        tag = blank(scheme->tag_bytes);
        if (status == TC_OK)
            status = tc_aead_encrypt(&key, ARG(nonce), ARG(ad), ARG(text), ARG(out), ARG(tag));
        CHECK(status == TC_OK || (untouched(out) && untouched(tag)));
    } else {
        const int in_place = strcmp(command, "in-place") == 0;
        CHECK(in_place || strcmp(command, "decrypt") == 0);
        buffer given = argument();
        out = in_place ? copy_of(text) : blank(text.size);
        tag = blank(0);
        if (status == TC_OK)
            status = tc_aead_decrypt(&key, ARG(nonce), ARG(ad), in_place ? out.data : text.data,
                                     text.size, ARG(given), ARG(out), &out.size);
        CHECK(status == TC_OK || (in_place ? equal(out, text) : unwritten(scheme, out, text)));
    }
    printf("%d", status);
    if (status == TC_OK)
        print(out);
    if (status == TC_OK && tag.size)
        print(tag);
}

/* NULL for an empty argument. */
static const char *text_argument(void) {
    buffer given = argument(), text = blank(given.size + 1);
    text.data[given.size] = 0;
    return given.size ? memcpy(text.data, ARG(given)) : NULL;
}

/* DEVICE and NAME are byte strings. A name makes the scheme one that has no number. */
static void run_compact(tc_aead scheme) {
    tc_aead_key key;
    buffer storage = blank(scheme.key_storage), secret = argument(), nonce = argument();
    buffer ad = argument(), message = argument();
    const char *device = text_argument(), *name = text_argument();
    scheme.name = name ? name : scheme.name;
    CHECK(tc_aead_init(&key, &scheme, ARG(storage), ARG(secret)) == TC_OK);
    size_t size = tc_compact_size(&scheme, device, nonce.size, ad.size, message.size);
    CHECK(size != SIZE_MAX);
    buffer out = blank(size);
    printf("%d",
           tc_compact_encrypt(&key, device, ARG(nonce), ARG(ad), ARG(message), ARG(out), &size));
    CHECK(size == out.size);
    print(out);
}

static void run_mac(const char *command, const tc_mac *scheme) {
    tc_mac_key key;
    buffer storage = blank(scheme->key_storage), secret = argument(), nonce = argument();
    buffer message = argument();
    CHECK(tc_mac_init(&key, scheme, ARG(storage), ARG(secret), scheme->tag_bytes) == TC_OK);
    if (strcmp(command, "tag") == 0) {
        buffer tag = blank(scheme->tag_bytes);
        printf("%d", tc_mac_tag(&key, ARG(nonce), ARG(message), ARG(tag)));
        print(tag);
    } else {
        CHECK(strcmp(command, "verify") == 0);
        buffer tag = argument();
        printf("%d", tc_mac_verify(&key, ARG(nonce), ARG(message), ARG(tag)));
    }
}

static void run(const char *command) {
    if (strcmp(command, "list") == 0) {
        for (size_t i = 0; tc_aead_at(i); i++)
            printf("%s ", tc_aead_at(i)->name);
        for (size_t i = 0; tc_mac_at(i); i++)
            printf("%s ", tc_mac_at(i)->name);
        return;
    }
    if (strcmp(command, "kernels") == 0) {
        printf("%d", check_kernels());
        return;
    }
    if (strcmp(command, "distinct") == 0) {
        run_distinct();
        return;
    }
    char *name = word();
    const tc_aead *aead = find_aead(name);
    const tc_mac *mac = tc_mac_find(name);
    if (!aead && !mac) {
        printf("unknown");
    } else if (strcmp(command, "limits") == 0) {
        printf("%lu %lu %lu", (unsigned long)(aead ? aead->max_message : mac->max_message),
               aead ? aead->max_ad : 0ul, aead ? aead->max_total : 0ul);
    } else if (strcmp(command, "check") == 0) {
        printf((aead ? check_aead(word(), aead) : check_mac(word(), mac)) ? "ok" : "unknown");
    } else if (aead && strcmp(command, "check-compact") == 0) {
        check_compact(aead);
        printf("ok");
    } else if (aead && strcmp(command, "compact") == 0) {
        run_compact(*aead);
    } else if (aead) {
        run_aead(command, aead);
    } else {
        run_mac(command, mac);
    }
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 1) {
        run(strtok(line, " \n"));
        putchar('\n');
        free_buffers();
    }
    free(line);
    return 0;
}
