/* ZMAC (Iwata, Minematsu, Peyrin and Seurin, CRYPTO 2017) on any tweakable cipher, as the MAC and
 * ZAE share it. The domain takes the tweak's last byte, where the paper suggests four bits.
 * The two calls that make the masks belong to key set-up. */
#ifndef TC_ZMAC_H
#define TC_ZMAC_H

#include "scheme.h"
#include "tbc.h"

/* Domains. The final calls use 0 to 3, or 4 to 7 after padding. */
enum { TC_ZMAC_HASH = 8, TC_ZMAC_MASK = 9, TC_ZAE_KEYSTREAM = 10 };

/* Blocks that go to the cipher in one call. */
#ifdef TC_PROFILE_SMALL
#define TC_ZMAC_BATCH 2
#else
#define TC_ZMAC_BATCH 4
#endif

/* ZHASH between blocks: the two masks and the sums U and V. */
typedef struct {
    uint8_t left[16], right[16], u[16], v[32];
} tc_zmac_state;

/* The `params` of a descriptor. A cipher may bring pipelined loops for long inputs. Each takes as
 * many of the `count` blocks as suit it, perhaps none, and returns that number. */
typedef struct {
    const tc_tbc *cipher;
    size_t (*hash)(const void *key, tc_zmac_state *state, const uint8_t *in, size_t count);
    /* `tweak` is that of the block before, and is advanced. */
    size_t (*keystream)(const void *key, uint8_t *tweak, const uint8_t *input, const uint8_t *in,
                        uint8_t *out, size_t count);
} tc_zmac_cipher;

extern const tc_zmac_cipher tc_zmac_on_skinny_64_192, tc_zmac_on_skinny_128_256,
    tc_zmac_on_skinny_128_384, tc_zmac_on_deoxys_bc_256, tc_zmac_on_deoxys_bc_384;

typedef struct {
    uint8_t masks[32]; /* left, then right, one cipher block each */
    uint32_t cipher[];
} tc_zmac_key;

/* A computation on the stack. Calls wait here until a batch is full, so that the short strings of
 * ZAE share the cipher's lanes. */
typedef struct {
    const tc_zmac_cipher *on;
    const tc_zmac_key *key;
    size_t waiting;
    tc_zmac_state state;
    uint8_t tweaks[32 * TC_ZMAC_BATCH], blocks[16 * TC_ZMAC_BATCH];
} tc_zmac;

void tc_zmac_setup(tc_zmac_key *key, const tc_zmac_cipher *on, const uint8_t secret[16]);
void tc_zmac_start(tc_zmac *z, const tc_zmac_key *key, const tc_zmac_cipher *on);

/* Absorbs a string, padded unless its size is a non-zero number of blocks. Returns 1 if it was. */
int tc_zmac_absorb(tc_zmac *z, const uint8_t *in, size_t size);

/* Writes one or two cipher blocks of the tag, and wipes z. */
void tc_zmac_finish(tc_zmac *z, int padded, uint8_t *tag, size_t halves);

/* ZAE's keystream under a tag. The counter is the tweak of the block before, and is advanced. */
void tc_zae_start_counter(const tc_aead_key *key, const uint8_t *tag, uint8_t counter[32]);
void tc_zae_keystream(const tc_aead_key *key, const uint8_t *tag, uint8_t counter[32],
                      const uint8_t *in, uint8_t *out, size_t size);

#endif
