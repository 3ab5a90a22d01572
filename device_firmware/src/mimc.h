/* MiMC-128 and its field, the integers modulo p = 2^127 + 0x1b8001.
 *
 * Constant time rests on the 32 x 32 -> 64-bit multiplier, which takes one cycle on the Cortex-M4
 * but ends early on the Cortex-M3.
 */
#ifndef TC_MIMC_H
#define TC_MIMC_H

#include <stdint.h>

#define TC_MIMC_BYTES 16

/* Always below p. The least significant limb comes first. Results may overwrite operands. */
typedef struct {
    uint32_t limb[4];
} tc_mimc_element;

/* Reads 16 little-endian bytes modulo p. Returns 1 if they were below p already, else 0. */
uint32_t tc_mimc_load(tc_mimc_element *x, const uint8_t *bytes);
void tc_mimc_store(uint8_t *bytes, const tc_mimc_element *x);

void tc_mimc_add(tc_mimc_element *sum, const tc_mimc_element *a, const tc_mimc_element *b);
void tc_mimc_subtract(tc_mimc_element *difference, const tc_mimc_element *a,
                      const tc_mimc_element *b);
void tc_mimc_multiply(tc_mimc_element *product, const tc_mimc_element *a, const tc_mimc_element *b);

/* Encrypts x in place. */
void tc_mimc_encrypt(tc_mimc_element *x, const tc_mimc_element *key);

#endif
