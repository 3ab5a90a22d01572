/* ZMAC, ZAE and the PMAC baselines. Included by transcipher.h. */
#ifndef TC_ZMAC_SCHEMES_H
#define TC_ZMAC_SCHEMES_H

#define TC_ZMAC_AEADS(X)
#define TC_ZMAC_MACS(X)

#endif
