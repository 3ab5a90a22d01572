/* POLYVAL (RFC 8452) and GHASH (SP 800-38D), without tables.
 *
 * GHASH is POLYVAL on byte-reversed blocks under the key times x (RFC 8452, appendix A), so one
 * multiplier serves both. */
#ifndef TC_POLYVAL_H
#define TC_POLYVAL_H

#include "bytes.h"

/* A field element in POLYVAL's order, least significant word first. A sum starts at zero. */
typedef struct {
    uint32_t words[4];
} tc_polyval;

typedef struct {
    tc_polyval h;
    uint32_t reversed; /* 1 for GHASH */
} tc_polyval_key;

void tc_polyval_setup(tc_polyval_key *key, const uint8_t secret[16]);
void tc_ghash_setup(tc_polyval_key *key, const uint8_t secret[16]);

/* Absorbs `size` bytes, and zeros to fill the last block. */
void tc_polyval_absorb(tc_polyval *sum, const tc_polyval_key *key, const uint8_t *in, size_t size);

/* Writes the sum in the key's byte order and clears it. */
void tc_polyval_finish(tc_polyval *sum, const tc_polyval_key *key, uint8_t out[16]);

#endif
