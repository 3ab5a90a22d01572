/* The Eevee modes on ForkSkinny, and their baselines on SKINNY. Included by transcipher.h. */
#ifndef TC_SKINNY_SCHEMES_H
#define TC_SKINNY_SCHEMES_H

/* An expanded cipher key: the key itself or, in the fast profile, its part of each round key.
 * ForkSkinny-64-192 keeps it for two legs, for two blocks and, in half the room, for eight. */
#ifdef TC_PROFILE_SMALL
#define TC_SKINNY_STORAGE(rounds) 16
#else
#define TC_SKINNY_STORAGE(rounds) (8 * (rounds))
#endif
#define TC_SKINNY_64_192_STORAGE TC_SKINNY_STORAGE(40)
#define TC_SKINNY_128_256_STORAGE TC_SKINNY_STORAGE(48)
#define TC_SKINNY_128_384_STORAGE TC_SKINNY_STORAGE(56)
#define TC_FORKSKINNY_64_192_STORAGE TC_SKINNY_STORAGE(2 * 40 + 40 / 2)
#define TC_FORKSKINNY_128_256_STORAGE TC_SKINNY_STORAGE(76)
#define TC_FORKSKINNY_128_384_STORAGE TC_SKINNY_STORAGE(88)

/* A stream of any Eevee mode, on any forkcipher. */
#define TC_EEVEE_STREAM_STORAGE 72

#define TC_UMBREON_FORKSKINNY_64_192_KEY_STORAGE TC_FORKSKINNY_64_192_STORAGE
#define TC_UMBREON_FORKSKINNY_64_192_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_UMBREON_FORKSKINNY_128_256_KEY_STORAGE TC_FORKSKINNY_128_256_STORAGE
#define TC_UMBREON_FORKSKINNY_128_256_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_JOLTEON_FORKSKINNY_64_192_KEY_STORAGE TC_FORKSKINNY_64_192_STORAGE
#define TC_JOLTEON_FORKSKINNY_64_192_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_JOLTEON_FORKSKINNY_128_256_KEY_STORAGE TC_FORKSKINNY_128_256_STORAGE
#define TC_JOLTEON_FORKSKINNY_128_256_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_ESPEON_FORKSKINNY_128_256_KEY_STORAGE TC_FORKSKINNY_128_256_STORAGE
#define TC_ESPEON_FORKSKINNY_128_256_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_ESPEON_FORKSKINNY_128_384_KEY_STORAGE TC_FORKSKINNY_128_384_STORAGE
#define TC_ESPEON_FORKSKINNY_128_384_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_CTR_PMAC_SKINNY_128_256_KEY_STORAGE TC_SKINNY_128_256_STORAGE
#define TC_CTR_PMAC_SKINNY_128_256_STREAM_STORAGE 36
#define TC_CTR_HTMAC_SKINNY_128_256_KEY_STORAGE TC_SKINNY_128_256_STORAGE
#define TC_CTR_HTMAC_SKINNY_128_256_STREAM_STORAGE 128

#define TC_SKINNY_AEADS(X)                                                                         \
    X(tc_umbreon_forkskinny_64_192)                                                                \
    X(tc_umbreon_forkskinny_128_256)                                                               \
    X(tc_jolteon_forkskinny_64_192)                                                                \
    X(tc_jolteon_forkskinny_128_256)                                                               \
    X(tc_espeon_forkskinny_128_256)                                                                \
    X(tc_espeon_forkskinny_128_384)                                                                \
    X(tc_ctr_pmac_skinny_128_256)                                                                  \
    X(tc_ctr_htmac_skinny_128_256)

/* The same schemes without decryption, which a sensor need not link. Not in the registry. */
extern const tc_aead tc_umbreon_forkskinny_64_192_encrypt_only;
extern const tc_aead tc_umbreon_forkskinny_128_256_encrypt_only;
extern const tc_aead tc_jolteon_forkskinny_64_192_encrypt_only;
extern const tc_aead tc_jolteon_forkskinny_128_256_encrypt_only;
extern const tc_aead tc_espeon_forkskinny_128_256_encrypt_only;
extern const tc_aead tc_espeon_forkskinny_128_384_encrypt_only;

#endif
