/* The Sonikku family. Included by transcipher.h. */
#ifndef TC_SONIKKU_SCHEMES_H
#define TC_SONIKKU_SCHEMES_H

#define TC_DARKSONIC_STREAM_STORAGE 49
#define TC_SUPERSONIC_STREAM_STORAGE 52

#define TC_BABYSONIC_FORKSKINNY_128_256_KEY_STORAGE 32
#define TC_BABYSONIC_FORKSKINNY_128_256_STREAM_STORAGE 32
#define TC_DARKSONIC_FORKSKINNY_64_192_KEY_STORAGE 24
#define TC_DARKSONIC_FORKSKINNY_64_192_STREAM_STORAGE TC_DARKSONIC_STREAM_STORAGE
#define TC_DARKSONIC_FORKSKINNY_128_256_KEY_STORAGE 32
#define TC_DARKSONIC_FORKSKINNY_128_256_STREAM_STORAGE TC_DARKSONIC_STREAM_STORAGE
#define TC_SUPERSONIC_FORKSKINNY_64_192_KEY_STORAGE 24
#define TC_SUPERSONIC_FORKSKINNY_64_192_STREAM_STORAGE TC_SUPERSONIC_STREAM_STORAGE
#define TC_SUPERSONIC_FORKSKINNY_128_256_KEY_STORAGE 32
#define TC_SUPERSONIC_FORKSKINNY_128_256_STREAM_STORAGE TC_SUPERSONIC_STREAM_STORAGE
#define TC_SONICAE_FORKSKINNY_64_192_KEY_STORAGE (32 + TC_FORKSKINNY_64_192_STORAGE)
#define TC_SONICAE_FORKSKINNY_128_256_KEY_STORAGE (32 + TC_FORKSKINNY_128_256_STORAGE)

#define TC_SONIKKU_AEADS(X) X(tc_sonicae_forkskinny_64_192) X(tc_sonicae_forkskinny_128_256)

#define TC_SONIKKU_MACS(X)                                                                         \
    X(tc_babysonic_forkskinny_128_256)                                                             \
    X(tc_darksonic_forkskinny_64_192)                                                              \
    X(tc_darksonic_forkskinny_128_256)                                                             \
    X(tc_supersonic_forkskinny_64_192)                                                             \
    X(tc_supersonic_forkskinny_128_256)

#endif
