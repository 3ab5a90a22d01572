/* Unkeyed BLAKE2s with a 32-byte digest (RFC 7693). */
#ifndef TC_BLAKE2S_H
#define TC_BLAKE2S_H

#include <stddef.h>
#include <stdint.h>

#define TC_BLAKE2S_BYTES 32

/* blake2s_m4.S knows this layout. */
typedef struct {
    uint32_t chain[8];
    uint8_t block[64];
    uint64_t size; /* of the input so far, the block included */
} tc_blake2s;

void tc_blake2s_start(tc_blake2s *hash);
void tc_blake2s_update(tc_blake2s *hash, const uint8_t *data, size_t size);
void tc_blake2s_finish(tc_blake2s *hash, uint8_t *digest);

/* Starts the hash of the HtMAC schemes, BLAKE2s(N || LE8(len(A)) || A || C), up to C. The nonce has
 * at most 16 bytes. */
void tc_htmac_start(tc_blake2s *hash, const uint8_t *nonce, size_t nonce_size, const uint8_t *ad,
                    size_t ad_size);

#endif
