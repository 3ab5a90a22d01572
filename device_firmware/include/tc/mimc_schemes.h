/* The schemes on MiMC. Included by transcipher.h. */
#ifndef TC_MIMC_SCHEMES_H
#define TC_MIMC_SCHEMES_H

#define TC_MIMC_AEADS(X)

#endif
