/* AES-128 (FIPS 197) and its four-round form 4rAES. Each call takes the AES-NI path if the
 * processor has one, so an expanded key is good only on the machine that made it.
 * `out` may be `in`, and a count may be zero. */
#ifndef TC_AES_H
#define TC_AES_H

#include "aes_slice.h"

/* Only x86-64 builds carry the AES-NI path. TC_NO_AESNI leaves it out. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(TC_NO_AESNI)
#define TC_AESNI 1
#endif

typedef struct {
    tc_aes_round_key rounds[11];
} tc_aes_key;

/* A mask W for the input, and the round keys U1, U2, U3. */
typedef struct {
    tc_aes_round_key rounds[4];
} tc_aes4_key;

/* Stores 16 bytes as the key that follows round k, for whichever path is in use. */
void tc_aes_round_key_setup(tc_aes_round_key *key, unsigned k, const uint8_t bytes[16]);

void tc_aes_setup(tc_aes_key *key, const uint8_t secret[16]);
void tc_aes_encipher(const tc_aes_key *key, const uint8_t *in, uint8_t *out, size_t count);
void tc_aes_decipher(const tc_aes_key *key, const uint8_t in[16], uint8_t out[16]);

/* Where a counter block keeps its 32-bit counter, which wraps and may be secret. */
typedef enum { TC_COUNTER_LAST_BIG_ENDIAN, TC_COUNTER_FIRST_LITTLE_ENDIAN } tc_aes_counter;

/* XORs `size` bytes with the encryptions of `block` and its successors, and advances `block`. */
void tc_aes_ctr(const tc_aes_key *key, tc_aes_counter kind, uint8_t block[16], const uint8_t *in,
                uint8_t *out, size_t size);

/* `bytes` is W || U1 || U2 || U3. */
void tc_aes4_setup(tc_aes4_key *key, const uint8_t bytes[64]);

/* One level of MT-MAC's tree: block i of `out` is AES4(U, X ^ W) ^ Y, where X and Y stand 32i bytes
 * into `left` and `right`. `out` may lie at or before both. */
void tc_aes4_pairs(const tc_aes4_key *key, const uint8_t *left, const uint8_t *right, uint8_t *out,
                   size_t count);

/* PC-MAC's chain: a period is one call of AES and then one of 4rAES under each of `interval` keys.
 * With an interval of zero it is CBC. */
typedef struct {
    uint8_t value[16];
    uint32_t phase; /* the place of the next block in its period */
} tc_aes_chain;

void tc_aes_chain_absorb(tc_aes_chain *chain, const tc_aes_key *key, const tc_aes4_key *short_keys,
                         unsigned interval, const uint8_t *in, size_t count);

#endif
