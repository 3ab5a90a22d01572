/* What transcipher.h promises of every MAC. */
#include "support.h"

static const tc_mac *scheme;
static tc_mac_key key;
static buffer secret, storage, nonce;

static buffer tag_of(buffer message) {
    buffer tag = blank(scheme->tag_bytes);
    CHECK(tc_mac_tag(&key, ARG(nonce), ARG(message), ARG(tag)) == TC_OK);
    return tag;
}

/* A flipped bit in any byte, and a message extended by what could be its padding. */
static void forgeries(void) {
    const size_t block = scheme->block_bytes, sizes[] = {0, block - 1, 2 * block};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        buffer longer = random_bytes(sizes[i] + 1), message = {longer.data, sizes[i]};
        const buffer tag = tag_of(message), fields[] = {nonce, message, tag};
        CHECK(tc_mac_verify(&key, ARG(nonce), ARG(message), ARG(tag)) == TC_OK);
        for (size_t f = 0; f < 3; f++) {
            for (size_t byte = 0; byte < fields[f].size; byte++) {
                uint8_t bit = (uint8_t)(1 << random_below(8));
                fields[f].data[byte] ^= bit;
                CHECK(tc_mac_verify(&key, ARG(nonce), ARG(message), ARG(tag)) == TC_ERR_AUTH);
                fields[f].data[byte] ^= bit;
            }
        }
        longer.data[message.size] = 0x80;
        CHECK(tc_mac_verify(&key, ARG(nonce), ARG(longer), ARG(tag)) == TC_ERR_AUTH);
    }
}

/* Every tag size gives a prefix of the full tag, from a message at an odd address. */
static void buffers(void) {
    const buffer message = random_bytes(100), full = tag_of(message);
    for (size_t size = TC_MIN_MAC_TAG_BYTES; size <= full.size; size++) {
        const buffer tag = blank(size), moved = {blank(100 + size).data + size, 100};
        memcpy(moved.data, message.data, message.size);
        CHECK(tc_mac_init(&key, scheme, ARG(storage), ARG(secret), size) == TC_OK);
        CHECK(tc_mac_tag(&key, ARG(nonce), ARG(moved), ARG(tag)) == TC_OK);
        CHECK(equal(tag, (buffer){full.data, size}));
        CHECK(tc_mac_verify(&key, ARG(nonce), ARG(message), ARG(tag)) == TC_OK);
        CHECK(tc_mac_verify(&key, ARG(nonce), ARG(message), tag.data, size - 1) == TC_ERR_SIZE);
        tag.data[size - 1] ^= 1;
        CHECK(tc_mac_verify(&key, ARG(nonce), ARG(message), ARG(tag)) == TC_ERR_AUTH);
    }
}

static void refused(buffer given_nonce, buffer message, buffer tag, tc_status expected) {
    CHECK(tc_mac_tag(&key, ARG(given_nonce), ARG(message), ARG(tag)) == expected);
    CHECK(tc_mac_verify(&key, ARG(given_nonce), ARG(message), ARG(tag)) == expected);
    CHECK(!tag.data || untouched(tag));
}

static void arguments(void) {
    const buffer message = random_bytes(20), tag = blank(scheme->tag_bytes);
    const size_t excess = (size_t)scheme->max_message + 1, n = tag.size;
    refused(random_bytes(nonce.size + 1), message, tag, TC_ERR_SIZE);
    refused(nonce, message, blank(n + 1), TC_ERR_SIZE);
    refused(nonce, message, blank(n - 1), TC_ERR_SIZE);
    refused(nonce, message, (buffer){NULL, n}, TC_ERR_NULL);
    refused(nonce, (buffer){NULL, 1}, tag, TC_ERR_NULL);
    if (nonce.size)
        refused((buffer){NULL, nonce.size}, message, tag, TC_ERR_NULL);
    if (excess)
        refused(nonce, (buffer){message.data, excess}, tag, TC_ERR_LENGTH);

    tc_mac_key other;
    const buffer memory = blank(storage.size + 8);
    CHECK(tc_mac_init(&other, scheme, ARG(memory), secret.data, secret.size - 1, n) == TC_ERR_SIZE);
    CHECK(tc_mac_init(&other, scheme, ARG(memory), ARG(secret), n + 1) == TC_ERR_SIZE);
    CHECK(tc_mac_init(&other, scheme, ARG(memory), ARG(secret), 7) == TC_ERR_SIZE);
    CHECK(tc_mac_init(&other, scheme, memory.data, storage.size - 1, ARG(secret), n) ==
          TC_ERR_BUFFER);
    CHECK(tc_mac_init(&other, scheme, memory.data + 4, storage.size, ARG(secret), n) ==
          TC_ERR_BUFFER);
    CHECK(tc_mac_init(&other, NULL, ARG(memory), ARG(secret), n) == TC_ERR_NULL);
    CHECK(untouched(memory));

    tc_mac_wipe(&key);
    tc_mac_wipe(&key);
    CHECK(zeroed(storage));
    refused(nonce, message, tag, TC_ERR_STATE);
}

/* One wrong call on an open stream that has taken `done` bytes. It must change nothing. */
static void misuse(tc_mac_stream *stream, buffer memory, size_t done) {
    const buffer before = copy_of(memory), in = random_bytes(32), tag = blank(scheme->tag_bytes);
    const size_t excess = (size_t)scheme->max_message + 1 - done;
    tc_mac_stream copy;
    memcpy(&copy, stream, sizeof copy);
    switch (random_below(7)) {
    case 0:
        CHECK(tc_mac_update(stream, NULL, 1) == TC_ERR_NULL);
        break;
    case 1:
        CHECK(!excess || tc_mac_update(stream, in.data, excess) == TC_ERR_LENGTH);
        break;
    case 2:
        CHECK(tc_mac_finish(stream, tag.data, tag.size - 1) == TC_ERR_SIZE);
        CHECK(tc_mac_finish_verify(stream, tag.data, tag.size - 1) == TC_ERR_SIZE);
        break;
    case 3:
        CHECK(tc_mac_finish(stream, NULL, tag.size) == TC_ERR_NULL);
        break;
    case 4:
        CHECK(tc_mac_update(&copy, ARG(in)) == TC_ERR_STATE);
        tc_mac_abort(&copy);
        break;
    case 5:
        CHECK(tc_mac_start(stream, &key, ARG(memory), in.data, nonce.size + 1) == TC_ERR_SIZE);
        break;
    default:
        CHECK(tc_mac_start(stream, &key, memory.data, memory.size - 1, ARG(nonce)) ==
              TC_ERR_BUFFER);
    }
    CHECK(untouched(tag) && equal(memory, before) && memcmp(&copy, stream, sizeof copy) == 0);
}

static void check_closed(tc_mac_stream *stream) {
    const buffer tag = blank(scheme->tag_bytes);
    CHECK(tc_mac_update(stream, ARG(tag)) == TC_ERR_STATE);
    CHECK(tc_mac_finish(stream, ARG(tag)) == TC_ERR_STATE);
    CHECK(tc_mac_finish_verify(stream, ARG(tag)) == TC_ERR_STATE && untouched(tag));
}

/* Random cuts give the one-shot result, whatever wrong calls come between them. */
static void streams(void) {
    const buffer memory = blank(scheme->stream_storage);
    const size_t block = scheme->block_bytes;
    tc_mac_stream stream;
    CHECK(block <= TC_MAX_MAC_BLOCK_BYTES);
    memcpy(&stream, random_bytes(sizeof stream).data, sizeof stream);
    check_closed(&stream);
    check_closed(NULL);
    for (size_t size = 0; size < 300 * block; size += size < 3 * block ? 1 : size) {
        const buffer message = random_bytes(size), expected = tag_of(message);
        const buffer tag = blank(expected.size);
        CHECK(tc_mac_start(&stream, &key, ARG(memory), ARG(nonce)) == TC_OK);
        for (size_t done = 0; misuse(&stream, memory, done), done < size;) {
            size_t piece = random_below(size - done + 1);
            CHECK(tc_mac_update(&stream, at(message, done), piece) == TC_OK);
            done += piece;
        }
        if (random_below(2)) {
            CHECK(tc_mac_finish(&stream, ARG(tag)) == TC_OK && equal(tag, expected));
        } else {
            uint8_t flip = (uint8_t)(random_below(4) == 0);
            expected.data[0] ^= flip;
            CHECK(tc_mac_finish_verify(&stream, ARG(expected)) == (flip ? TC_ERR_AUTH : TC_OK));
        }
        CHECK(zeroed(memory));
        check_closed(&stream);
    }
    CHECK(tc_mac_start(&stream, &key, ARG(memory), ARG(nonce)) == TC_OK);
    tc_mac_wipe(&key);
    check_closed(&stream);
    tc_mac_abort(&stream);
    CHECK(zeroed(memory));
}

int check_mac(const char *property, const tc_mac *chosen) {
    static const struct {
        const char *name;
        void (*run)(void);
    } properties[] = {{"forgeries", forgeries},
                      {"buffers", buffers},
                      {"arguments", arguments},
                      {"streams", streams}};
    scheme = chosen;
    secret = random_bytes(scheme->key_bytes);
    storage = blank(scheme->key_storage);
    nonce = random_bytes(scheme->nonce_bytes);
    CHECK(tc_mac_init(&key, scheme, ARG(storage), ARG(secret), scheme->tag_bytes) == TC_OK);
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        if (strcmp(property, properties[i].name) == 0) {
            properties[i].run();
            return 1;
        }
    }
    return 0;
}
