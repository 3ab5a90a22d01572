/* Ascon. Included by transcipher.h. */
#ifndef TC_ASCON_SCHEMES_H
#define TC_ASCON_SCHEMES_H

#define TC_ASCON_AEADS(X)

#endif
