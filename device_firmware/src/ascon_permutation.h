/* The Ascon permutation (NIST SP 800-232, section 3). */
#ifndef TC_ASCON_PERMUTATION_H
#define TC_ASCON_PERMUTATION_H

#include <stdint.h>

/* Five 64-bit words, each as its low half and then its high half. */
#define TC_ASCON_WORDS 10

/* `rounds` is 8 or 12. */
void tc_ascon_permute(uint32_t state[TC_ASCON_WORDS], unsigned rounds);

#endif
