/* The pipelined loops of ZMAC, ZAE and PMAC1 on Deoxys-BC with AES-NI. They stop after their last
 * batch of eight blocks, and take none without AES-NI. In other builds the macros are NULL.
 *
 * ZMAC issues about twice PMAC1's instructions per cipher call, so its lead can disappear when
 * another thread shares the core. Compare the best of many short, alternating runs. */
#ifndef TC_DEOXYS_NI_H
#define TC_DEOXYS_NI_H

#include "deoxys.h"
#include "zmac.h"

#ifdef TC_AESNI

size_t tc_deoxys_ni_zhash(const void *key, tc_zmac_state *state, const uint8_t *in, size_t count);
size_t tc_deoxys_ni_keystream(const void *key, uint8_t *tweak, const uint8_t *input,
                              const uint8_t *in, uint8_t *out, size_t count);
size_t tc_deoxys_ni_pmac1(const void *key, uint8_t sum[16], uint32_t first, const uint8_t *in,
                          size_t count);

#define TC_DEOXYS_ZHASH tc_deoxys_ni_zhash
#define TC_DEOXYS_KEYSTREAM tc_deoxys_ni_keystream
#define TC_DEOXYS_PMAC1 tc_deoxys_ni_pmac1

#else

#define TC_DEOXYS_ZHASH NULL
#define TC_DEOXYS_KEYSTREAM NULL
#define TC_DEOXYS_PMAC1 NULL

#endif

#endif
