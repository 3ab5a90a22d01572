/* The x86-64 twins of the functions in aes.h and polyval.h. They need no -m flag, and use 128-bit
 * registers only: there is no VAES path. GCM and GCM-SIV are plain counter mode and a carry-less
 * product per block, not tuned further. CPUID's answer is the library's only static variable. */
#ifndef TC_AES_NI_H
#define TC_AES_NI_H

#include "aes.h"

#ifdef TC_AESNI

/* Whether this processor has AES-NI, PCLMULQDQ and SSSE3. Nothing below may run without them. */
int tc_aesni_available(void);
/* Whether it also has AVX and MOVBE. TC_NO_AVX makes the answer no. */
int tc_avx_available(void);

#define TC_RETURN_IF_AESNI(call)                                                                   \
    do {                                                                                           \
        if (tc_aesni_available()) {                                                                \
            call;                                                                                  \
            return;                                                                                \
        }                                                                                          \
    } while (0)

void tc_aesni_setup(tc_aes_key *key, const uint8_t secret[16]);
void tc_aesni_encrypt(const tc_aes_key *key, const uint8_t *in, uint8_t *out, size_t count);
void tc_aesni_decrypt(const tc_aes_key *key, const uint8_t in[16], uint8_t out[16]);
void tc_aesni_ctr(const tc_aes_key *key, tc_aes_counter kind, uint8_t block[16], const uint8_t *in,
                  uint8_t *out, size_t size);
void tc_aesni_pairs(const tc_aes4_key *key, const uint8_t *left, const uint8_t *right, uint8_t *out,
                    size_t count);
void tc_aesni_chain_absorb(tc_aes_chain *chain, const tc_aes_key *key,
                           const tc_aes4_key *short_keys, unsigned interval, const uint8_t *in,
                           size_t count);
void tc_aesni_polyval(uint32_t sum[4], const uint32_t key[4], int reversed, const uint8_t *in,
                      size_t count);

#else
#define TC_RETURN_IF_AESNI(call) ((void)0)
#endif

#endif
