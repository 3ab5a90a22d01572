/* The compact record: a reading with all that the parties need to decrypt it, in few bytes.
 *
 * `transcipher frames --from compact` and the party service read it, and docs/how-to/compact.md
 * defines it. The rules at the top of transcipher.h apply, but nothing is encrypted in place.
 *
 * `device` is the name that the key file has for this device, as a UTF-8 string:
 *   - A number from "0" to "65535", without leading zeros, takes 2 bytes.
 *   - Any other name takes its own length and one byte more, or two from 128 bytes on.
 *   - NULL takes nothing. What carries the record, such as an uplink event, must then name it.
 *
 * On a Cortex-M4 the two calls add about 1.5 KB of flash, and link no scheme but the caller's.
 */
#ifndef TRANSCIPHER_COMPACT_H
#define TRANSCIPHER_COMPACT_H

#include "transcipher.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TC_COMPACT_VERSION 1
#define TC_COMPACT_MAX_NAME_BYTES 1024

/* ZAE and SonicAE, whose descriptors have no nonce, take one of this size in a record. They may go
 * without it if the associated data is shorter than this. */
#define TC_COMPACT_OPTIONAL_NONCE_BYTES 12

/* The size of the record. SIZE_MAX if tc_compact_encrypt would refuse this name or these sizes. */
size_t tc_compact_size(const tc_aead *scheme, const char *device, size_t nonce_size, size_t ad_size,
                       size_t message_size);

/* Encrypts the message, and writes the record and its size. No input may overlap the record. A
 * nonce must never repeat under a key. An empty or over-long name is TC_ERR_LENGTH. */
tc_status tc_compact_encrypt(const tc_aead_key *key, const char *device, const uint8_t *nonce,
                             size_t nonce_size, const uint8_t *ad, size_t ad_size,
                             const uint8_t *message, size_t message_size, uint8_t *record,
                             size_t record_capacity, size_t *record_size);

#ifdef __cplusplus
}
#endif

#endif
