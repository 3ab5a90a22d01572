/* The Eevee modes on ForkSkinny, and their baselines on SKINNY. Included by transcipher.h. */
#ifndef TC_SKINNY_SCHEMES_H
#define TC_SKINNY_SCHEMES_H

/* An expanded cipher key: the key itself and, in the fast profile, its part of each round key. */
#ifdef TC_PROFILE_SMALL
#define TC_SKINNY_STORAGE(rounds) 16
#else
#define TC_SKINNY_STORAGE(rounds) (16 + 8 * (rounds))
#endif
#define TC_SKINNY_64_192_STORAGE TC_SKINNY_STORAGE(40)
#define TC_SKINNY_128_256_STORAGE TC_SKINNY_STORAGE(48)
#define TC_SKINNY_128_384_STORAGE TC_SKINNY_STORAGE(56)

/* A stream of any Eevee mode, on any forkcipher. */
#define TC_EEVEE_STREAM_STORAGE 72

#define TC_SKINNY_AEADS(X)

#endif
