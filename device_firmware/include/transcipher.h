/* transcipher: constant-time authenticated encryption and MACs for small devices.
 *
 * C99, no heap, no libc beyond memcpy and memset. Define TC_PROFILE_SMALL for the
 * library and for its callers to trade speed for flash and RAM; the default profile is "fast".
 *
 * Rules for every function:
 *   - Unless it returns TC_OK, it has written nothing and changed no key or stream. The exceptions
 *     are tc_mac_finish_verify, and long forged Espeon records in tc_aead_decrypt.
 *   - A data pointer may be NULL if its size is zero.
 *   - Text may be encrypted or decrypted in place, except by the MiMC schemes. An AEAD output that
 *     otherwise overlaps text or tag is refused. Nonce and AD must lie outside the outputs.
 *   - Keys and streams are handles on storage that the caller owns. Neither may be moved or copied.
 *   - Storage must be aligned to 8 bytes, as TC_STORAGE and malloc make it. Data needs no
 *     alignment, but is quicker on a word boundary.
 *   - Tasks and interrupt handlers may share a key. A stream belongs to one task.
 */
#ifndef TRANSCIPHER_H
#define TRANSCIPHER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int tc_status;
enum {
    TC_OK = 0,
    TC_ERR_AUTH = -1,       /* the record or tag is not authentic */
    TC_ERR_SIZE = -2,       /* a key, nonce, tag or streamed piece has the wrong size */
    TC_ERR_LENGTH = -3,     /* the input is over the scheme's limit, or empty where it may not be */
    TC_ERR_BUFFER = -4,     /* storage or an output is too small, misaligned or overlapping */
    TC_ERR_STATE = -5,      /* the key is not set up, the stream is not open, or it is a copy */
    TC_ERR_KEY = -6,        /* the scheme does not accept this key; draw another */
    TC_ERR_NULL = -7,       /* a required pointer is NULL */
    TC_ERR_UNSUPPORTED = -8 /* the scheme has no such operation */
};

/* One line of English for a status. */
const char *tc_status_text(tc_status status);

/* "fast" or "small": how the library was compiled. */
const char *tc_profile(void);

/* Zeroes memory in a way that the compiler does not remove. */
void tc_wipe(void *memory, size_t size);

#define TC_MAX_KEY_BYTES 32
#define TC_MAX_NONCE_BYTES 16
#define TC_MAX_TAG_BYTES 32
#define TC_MIN_MAC_TAG_BYTES 8

/* Declares aligned storage, as in: static TC_STORAGE(memory, TC_CMAC_AES_128_KEY_STORAGE); */
#define TC_STORAGE(name, bytes) uint64_t name[((bytes) + 7) / 8]

/* ---- Authenticated encryption --------------------------------------------------------------- */

/* A scheme. Only the descriptors that a program names are linked, with the code behind them. */
typedef struct tc_aead {
    const char *name;
    uint8_t key_bytes, nonce_bytes, tag_bytes;
    uint8_t block_bytes;     /* the unit of tc_aead_update; 0 if the scheme cannot stream */
    uint16_t key_storage;    /* bytes, as in the scheme's _KEY_STORAGE constant */
    uint16_t stream_storage; /* bytes, as in its _STREAM_STORAGE constant */
    uint32_t max_message, max_ad;
    uint32_t max_total;            /* a limit on message and AD together; 0 if there is none */
    uint8_t needs_input;           /* whether an empty message with empty AD is refused */
    const struct tc_aead_ops *ops; /* private */
    const void *params;            /* private */
} tc_aead;

/* The fields of keys and streams are private. */
typedef struct tc_aead_key {
    const struct tc_aead_key *self;
    const tc_aead *scheme;
    void *state;
} tc_aead_key;

typedef struct tc_aead_stream {
    const struct tc_aead_stream *self;
    const tc_aead_key *key;
    const tc_aead *scheme;
    void *state;
    uint32_t ad_size, message_size;
} tc_aead_stream;

/* Expands `secret` into `storage`. The key is read-only from then on, so tasks may share it.
 * Wipe a key before giving it another scheme or other storage: this call does not. */
tc_status tc_aead_init(tc_aead_key *key, const tc_aead *scheme, void *storage, size_t storage_size,
                       const uint8_t *secret, size_t secret_size);

/* Wipes the storage and closes the key. Does nothing to a key that is not set up. */
void tc_aead_wipe(tc_aead_key *key);

/* The message size, except for the MiMC schemes. SIZE_MAX if the result does not fit. */
size_t tc_aead_ciphertext_size(const tc_aead *scheme, size_t message_size);

/* Writes tc_aead_ciphertext_size() bytes and the tag. A nonce must never repeat under a key. */
tc_status tc_aead_encrypt(const tc_aead_key *key, const uint8_t *nonce, size_t nonce_size,
                          const uint8_t *ad, size_t ad_size, const uint8_t *message,
                          size_t message_size, uint8_t *ciphertext, size_t ciphertext_capacity,
                          uint8_t *tag, size_t tag_size);

/* Writes the message only after the tag has been verified. That takes two passes, between which
 * nothing may change the inputs. `message_size` may be NULL. An Espeon record of over 528 bytes
 * that is rejected for a loop leaves a copy of its ciphertext in `message`, and no plaintext. */
tc_status tc_aead_decrypt(const tc_aead_key *key, const uint8_t *nonce, size_t nonce_size,
                          const uint8_t *ad, size_t ad_size, const uint8_t *ciphertext,
                          size_t ciphertext_size, const uint8_t *tag, size_t tag_size,
                          uint8_t *message, size_t message_capacity, size_t *message_size);

/* Streaming encryption: start, any number of updates, finish. Each call writes `size` bytes.
 * Updates take whole blocks. Finish takes the rest, of any size, which must include the message's
 * last byte. The key must stay as it is until then. Decryption does not stream, since that would
 * release unverified plaintext. In the fast profile each call expands its tweak anew, so pass at
 * least eight blocks where you can. */
tc_status tc_aead_start(tc_aead_stream *stream, const tc_aead_key *key, void *storage,
                        size_t storage_size, const uint8_t *nonce, size_t nonce_size,
                        const uint8_t *ad, size_t ad_size);
tc_status tc_aead_update(tc_aead_stream *stream, const uint8_t *message, size_t size,
                         uint8_t *ciphertext);
tc_status tc_aead_finish(tc_aead_stream *stream, const uint8_t *message, size_t size,
                         uint8_t *ciphertext, uint8_t *tag, size_t tag_size);

/* Wipes and closes an open stream, as finishing does. */
void tc_aead_abort(tc_aead_stream *stream);

/* ---- Message authentication ----------------------------------------------------------------- */

typedef struct tc_mac {
    const char *name;
    uint8_t key_bytes, nonce_bytes, tag_bytes;
    uint8_t block_bytes;     /* input absorbed per cipher call */
    uint16_t key_storage;    /* bytes, as in the scheme's _KEY_STORAGE constant */
    uint16_t stream_storage; /* bytes, as in its _STREAM_STORAGE constant */
    uint32_t max_message;
    const struct tc_mac_ops *ops; /* private */
    const void *params;           /* private */
} tc_mac;

#define TC_MAX_MAC_BLOCK_BYTES 47

typedef struct tc_mac_key {
    const struct tc_mac_key *self;
    const tc_mac *scheme;
    void *state;
    size_t tag_size;
} tc_mac_key;

typedef struct tc_mac_stream {
    const struct tc_mac_stream *self;
    const tc_mac_key *key;
    const tc_mac *scheme;
    void *state;
    uint32_t message_size;
    uint8_t pending[TC_MAX_MAC_BLOCK_BYTES], pending_size;
} tc_mac_stream;

/* `tag_size` is fixed for the key: scheme->tag_bytes, or a prefix of at least 8 bytes. */
tc_status tc_mac_init(tc_mac_key *key, const tc_mac *scheme, void *storage, size_t storage_size,
                      const uint8_t *secret, size_t secret_size, size_t tag_size);
void tc_mac_wipe(tc_mac_key *key);

tc_status tc_mac_tag(const tc_mac_key *key, const uint8_t *nonce, size_t nonce_size,
                     const uint8_t *message, size_t message_size, uint8_t *tag, size_t tag_size);
tc_status tc_mac_verify(const tc_mac_key *key, const uint8_t *nonce, size_t nonce_size,
                        const uint8_t *message, size_t message_size, const uint8_t *tag,
                        size_t tag_size);

/* Streaming: start, updates of any size, then one of the two finishes. A verdict of TC_ERR_AUTH
 * closes the stream, like TC_OK. */
tc_status tc_mac_start(tc_mac_stream *stream, const tc_mac_key *key, void *storage,
                       size_t storage_size, const uint8_t *nonce, size_t nonce_size);
tc_status tc_mac_update(tc_mac_stream *stream, const uint8_t *message, size_t size);
tc_status tc_mac_finish(tc_mac_stream *stream, uint8_t *tag, size_t tag_size);
tc_status tc_mac_finish_verify(tc_mac_stream *stream, const uint8_t *tag, size_t tag_size);
void tc_mac_abort(tc_mac_stream *stream);

/* ---- Schemes -------------------------------------------------------------------------------- */

/* The scheme "a-b" has the descriptor tc_a_b and the constants TC_A_B_KEY_STORAGE and, if it
 * streams, TC_A_B_STREAM_STORAGE. Each family lists its descriptors in X-macros. */
#include "tc/skinny_schemes.h"

#include "tc/aes_schemes.h"
#include "tc/ascon_schemes.h"
#include "tc/mimc_schemes.h"
#include "tc/sonikku_schemes.h"

#include "tc/zmac_schemes.h"

/* clang-format off */
#define TC_AEADS(X) \
    TC_SKINNY_AEADS(X) TC_AES_AEADS(X) TC_ASCON_AEADS(X) TC_MIMC_AEADS(X) TC_SONIKKU_AEADS(X) \
    TC_ZMAC_AEADS(X)
#define TC_MACS(X) TC_AES_MACS(X) TC_SONIKKU_MACS(X) TC_ZMAC_MACS(X)
/* clang-format on */

#define TC_DECLARE_AEAD(descriptor) extern const tc_aead descriptor;
#define TC_DECLARE_MAC(descriptor) extern const tc_mac descriptor;
TC_AEADS(TC_DECLARE_AEAD)
TC_MACS(TC_DECLARE_MAC)

/* The registry. Calling any of these links every AEAD, or every MAC. They return NULL for an
 * unknown name or an index past the end. */
const tc_aead *tc_aead_find(const char *name);
const tc_aead *tc_aead_at(size_t index);
const tc_mac *tc_mac_find(const char *name);
const tc_mac *tc_mac_at(size_t index);

#ifdef __cplusplus
}
#endif

#endif
