/* ZMAC, ZAE and the PMAC baselines. Included by transcipher.h. */
#ifndef TC_ZMAC_SCHEMES_H
#define TC_ZMAC_SCHEMES_H

#define TC_DEOXYS_BC_256_STORAGE 248
#define TC_DEOXYS_BC_384_STORAGE 280

/* Two masks and the cipher's expanded key. */
#define TC_ZMAC_STORAGE(cipher) (32 + (cipher))
#define TC_ZMAC_STREAM_STORAGE 80
#define TC_ZMAC_SKINNY_64_192_KEY_STORAGE TC_ZMAC_STORAGE(TC_SKINNY_64_192_STORAGE)
#define TC_ZMAC_SKINNY_64_192_STREAM_STORAGE TC_ZMAC_STREAM_STORAGE
#define TC_ZMAC_SKINNY_128_256_KEY_STORAGE TC_ZMAC_STORAGE(TC_SKINNY_128_256_STORAGE)
#define TC_ZMAC_SKINNY_128_256_STREAM_STORAGE TC_ZMAC_STREAM_STORAGE
#define TC_ZMAC_SKINNY_128_384_KEY_STORAGE TC_ZMAC_STORAGE(TC_SKINNY_128_384_STORAGE)
#define TC_ZMAC_SKINNY_128_384_STREAM_STORAGE TC_ZMAC_STREAM_STORAGE
#define TC_ZMAC_DEOXYS_BC_256_KEY_STORAGE TC_ZMAC_STORAGE(TC_DEOXYS_BC_256_STORAGE)
#define TC_ZMAC_DEOXYS_BC_256_STREAM_STORAGE TC_ZMAC_STREAM_STORAGE
#define TC_ZMAC_DEOXYS_BC_384_KEY_STORAGE TC_ZMAC_STORAGE(TC_DEOXYS_BC_384_STORAGE)
#define TC_ZMAC_DEOXYS_BC_384_STREAM_STORAGE TC_ZMAC_STREAM_STORAGE

#define TC_ZAE_SKINNY_64_192_KEY_STORAGE TC_ZMAC_SKINNY_64_192_KEY_STORAGE
#define TC_ZAE_SKINNY_128_256_KEY_STORAGE TC_ZMAC_SKINNY_128_256_KEY_STORAGE
#define TC_ZAE_SKINNY_128_384_KEY_STORAGE TC_ZMAC_SKINNY_128_384_KEY_STORAGE
#define TC_ZAE_DEOXYS_BC_256_KEY_STORAGE TC_ZMAC_DEOXYS_BC_256_KEY_STORAGE
#define TC_ZAE_DEOXYS_BC_384_KEY_STORAGE TC_ZMAC_DEOXYS_BC_384_KEY_STORAGE

#define TC_PMAC_STREAM_STORAGE 40
#define TC_PMAC1_SKINNY_128_256_KEY_STORAGE TC_SKINNY_128_256_STORAGE
#define TC_PMAC1_SKINNY_128_256_STREAM_STORAGE TC_PMAC_STREAM_STORAGE
#define TC_PMAC1_DEOXYS_BC_256_KEY_STORAGE TC_DEOXYS_BC_256_STORAGE
#define TC_PMAC1_DEOXYS_BC_256_STREAM_STORAGE TC_PMAC_STREAM_STORAGE
#define TC_PMAC2X_SKINNY_64_192_KEY_STORAGE TC_SKINNY_64_192_STORAGE
#define TC_PMAC2X_SKINNY_64_192_STREAM_STORAGE TC_PMAC_STREAM_STORAGE
#define TC_PMAC2X_SKINNY_128_256_KEY_STORAGE TC_SKINNY_128_256_STORAGE
#define TC_PMAC2X_SKINNY_128_256_STREAM_STORAGE TC_PMAC_STREAM_STORAGE

#define TC_ZMAC_AEADS(X)                                                                           \
    X(tc_zae_skinny_64_192)                                                                        \
    X(tc_zae_skinny_128_256)                                                                       \
    X(tc_zae_skinny_128_384)                                                                       \
    X(tc_zae_deoxys_bc_256)                                                                        \
    X(tc_zae_deoxys_bc_384)

#define TC_ZMAC_MACS(X)                                                                            \
    X(tc_zmac_skinny_64_192)                                                                       \
    X(tc_zmac_skinny_128_256)                                                                      \
    X(tc_zmac_skinny_128_384)                                                                      \
    X(tc_zmac_deoxys_bc_256)                                                                       \
    X(tc_zmac_deoxys_bc_384)                                                                       \
    X(tc_pmac1_skinny_128_256)                                                                     \
    X(tc_pmac1_deoxys_bc_256)                                                                      \
    X(tc_pmac2x_skinny_64_192)                                                                     \
    X(tc_pmac2x_skinny_128_256)

#endif
