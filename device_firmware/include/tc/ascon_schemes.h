/* Ascon. Included by transcipher.h. */
#ifndef TC_ASCON_SCHEMES_H
#define TC_ASCON_SCHEMES_H

#define TC_ASCON_AEAD128_KEY_STORAGE 16
#define TC_ASCON_AEAD128_STREAM_STORAGE 40

#define TC_ASCON_AEADS(X) X(tc_ascon_aead128)

#endif
