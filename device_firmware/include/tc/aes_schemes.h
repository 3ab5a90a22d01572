/* The schemes on AES. Included by transcipher.h. */
#ifndef TC_AES_SCHEMES_H
#define TC_AES_SCHEMES_H

#define TC_AES_AEADS(X)
#define TC_AES_MACS(X)

#endif
