/* The schemes on MiMC. Included by transcipher.h. */
#ifndef TC_MIMC_SCHEMES_H
#define TC_MIMC_SCHEMES_H

#define TC_MIMC_KEY_STORAGE 48
#define TC_CTR_PPMAC_MIMC_128_KEY_STORAGE TC_MIMC_KEY_STORAGE
#define TC_CTR_HTMAC_MIMC_128_KEY_STORAGE TC_MIMC_KEY_STORAGE

#define TC_MIMC_AEADS(X) X(tc_ctr_ppmac_mimc_128) X(tc_ctr_htmac_mimc_128)

#endif
