/* Deoxys-BC-256 and -384 (Deoxys v1.43), forward only, with a 16-byte key as the first tweakey
 * word: the tweak is TK1, or TK2 || TK1. */
#ifndef TC_DEOXYS_H
#define TC_DEOXYS_H

#include "aes.h"
#include "tbc.h"

/* The key's part of each subtweakey, with the round constant. */
typedef struct {
    uint32_t rounds; /* 14 or 16 */
    tc_aes_round_key keys[];
} tc_deoxys_key;

/* Their expanded keys take TC_DEOXYS_BC_256_STORAGE and TC_DEOXYS_BC_384_STORAGE bytes. */
extern const tc_tbc tc_deoxys_bc_256, tc_deoxys_bc_384;

/* The permutation h of the tweakey schedule: byte i of a word is the old byte h[i]. */
#define TC_DEOXYS_H_BYTES 1, 6, 11, 12, 5, 10, 15, 0, 9, 14, 3, 4, 13, 2, 7, 8

#ifdef TC_AESNI
void tc_deoxys_ni_encrypt(const tc_deoxys_key *key, const uint8_t *tweaks, const uint8_t *in,
                          uint8_t *out, size_t count);
#endif

#endif
