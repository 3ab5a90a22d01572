/* The schemes on AES. Included by transcipher.h. */
#ifndef TC_AES_SCHEMES_H
#define TC_AES_SCHEMES_H

/* "aes-ni" or "portable": the code that AES, Deoxys-BC and GHASH run on this machine. Compiling
 * the library with TC_NO_AESNI defined leaves only the portable code. */
const char *tc_aes_backend(void);

#define TC_AES_128_GCM_KEY_STORAGE 200
#define TC_AES_128_GCM_STREAM_STORAGE 40
#define TC_AES_128_GCM_SIV_KEY_STORAGE 176

#define TC_AES_FORK_STORAGE 216
#define TC_UMBREON_AES_128_KEY_STORAGE TC_AES_FORK_STORAGE
#define TC_UMBREON_AES_128_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_JOLTEON_AES_128_KEY_STORAGE TC_AES_FORK_STORAGE
#define TC_JOLTEON_AES_128_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE
#define TC_ESPEON_AES_128_KEY_STORAGE TC_AES_FORK_STORAGE
#define TC_ESPEON_AES_128_STREAM_STORAGE TC_EEVEE_STREAM_STORAGE

/* An AES key, two masks and some keys of four-round AES. */
#define TC_AES_MAC_STORAGE(short_keys) (208 + 64 * (short_keys))
#define TC_AES_CHAIN_STORAGE 24
#define TC_CMAC_AES_128_KEY_STORAGE TC_AES_MAC_STORAGE(0)
#define TC_CMAC_AES_128_STREAM_STORAGE TC_AES_CHAIN_STORAGE
#define TC_PC_MAC_AES_128_D1_KEY_STORAGE TC_AES_MAC_STORAGE(1)
#define TC_PC_MAC_AES_128_D1_STREAM_STORAGE TC_AES_CHAIN_STORAGE
#define TC_PC_MAC_AES_128_D5_KEY_STORAGE TC_AES_MAC_STORAGE(5)
#define TC_PC_MAC_AES_128_D5_STREAM_STORAGE TC_AES_CHAIN_STORAGE
#define TC_PC_MAC_AES_128_D17_KEY_STORAGE TC_AES_MAC_STORAGE(17)
#define TC_PC_MAC_AES_128_D17_STREAM_STORAGE TC_AES_CHAIN_STORAGE

/* The levels of MT-MAC's tree that a message of less than 2^32 bytes can reach. */
#define TC_MT_MAC_LEVELS 28
#define TC_MT_MAC_AES_128_KEY_STORAGE TC_AES_MAC_STORAGE(TC_MT_MAC_LEVELS)
#define TC_MT_MAC_AES_128_STREAM_STORAGE (8 + 16 * TC_MT_MAC_LEVELS)

#define TC_AES_AEADS(X)                                                                            \
    X(tc_umbreon_aes_128)                                                                          \
    X(tc_jolteon_aes_128)                                                                          \
    X(tc_espeon_aes_128)                                                                           \
    X(tc_aes_128_gcm)                                                                              \
    X(tc_aes_128_gcm_siv)

#define TC_AES_MACS(X)                                                                             \
    X(tc_mt_mac_aes_128)                                                                           \
    X(tc_pc_mac_aes_128_d1)                                                                        \
    X(tc_pc_mac_aes_128_d5)                                                                        \
    X(tc_pc_mac_aes_128_d17)                                                                       \
    X(tc_cmac_aes_128)

/* The Eevee modes without decryption and the inverse cipher. Not in the registry. */
extern const tc_aead tc_umbreon_aes_128_encrypt_only;
extern const tc_aead tc_jolteon_aes_128_encrypt_only;
extern const tc_aead tc_espeon_aes_128_encrypt_only;

#endif
