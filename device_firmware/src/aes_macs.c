/* CMAC (RFC 4493), and MT-MAC and PC-MAC (Minematsu and Tsunoo, FSE 2006). All three hash the
 * message to one block and finish alike. */
#include "aes.h"
#include "scheme.h"

typedef struct {
    tc_aes_key cipher;
    uint8_t masks[2][16];     /* for a full last block, and for a padded one */
    tc_aes4_key short_keys[]; /* per level of MT-MAC, or per place in PC-MAC's period */
} mac_key;

TC_STATIC_ASSERT(sizeof(mac_key) == TC_AES_MAC_STORAGE(0), aes_mac_key);
TC_STATIC_ASSERT(sizeof(mac_key) + sizeof(tc_aes4_key) == TC_AES_MAC_STORAGE(1), aes4_key);

static void set_masks(mac_key *k, const uint8_t l[16]) {
    tc_copy(k->masks[0], l, 16);
    tc_double(k->masks[0], 16);
    tc_copy(k->masks[1], k->masks[0], 16);
    tc_double(k->masks[1], 16);
}

/* The set-up of CMAC, which is also the start of MT-MAC's: L = AES(0). */
static void cmac_setup(const tc_mac_key *key, const uint8_t *secret) {
    mac_key *k = key->state;
    uint8_t l[16] = {0};
    tc_aes_setup(&k->cipher, secret);
    tc_aes_encipher(&k->cipher, l, l, 1);
    set_masks(k, l);
    tc_wipe(l, sizeof l);
}

/* Derives a 4rAES key: W from the counter `w`, and U1, U2, U3 from `u` and the two after it. A
 * counter is XORed into `base` and encrypted; w = 0 stands for a zero mask. */
static void derive(const tc_aes_key *cipher, tc_aes4_key *out, const uint8_t base[16], unsigned w,
                   unsigned u) {
    uint8_t blocks[64];
    for (unsigned i = 0; i < 4; i++) {
        tc_copy(blocks + 16 * i, base, 16);
        blocks[16 * i + 15] ^= (uint8_t)(i ? u + i - 1 : w);
    }
    tc_aes_encipher(cipher, blocks, blocks, 4);
    if (!w)
        tc_fill(blocks, 0, 16);
    tc_aes4_setup(out, blocks);
    tc_wipe(blocks, sizeof blocks);
}

/* The bytes before the last block, which has 1 to 16 of them unless the message is empty. */
static size_t body_size(size_t size) {
    return size ? (size - 1) / 16 * 16 : 0;
}

/* Wipes the hash. */
static void make_tag(const mac_key *k, uint8_t hash[16], int padded, uint8_t tag[16]) {
    tc_xor(hash, hash, k->masks[padded], 16);
    tc_aes_encipher(&k->cipher, hash, tag, 1);
    tc_wipe(hash, 16);
}

/* ---- PC-MAC, whose chain with an interval of zero is CMAC's --------------------------------- */

TC_STATIC_ASSERT(sizeof(tc_aes_chain) <= TC_AES_CHAIN_STORAGE, aes_chain);

static unsigned interval_of(const tc_mac_key *key) {
    return *(const uint8_t *)key->scheme->params;
}

static void pc_mac_setup(const tc_mac_key *key, const uint8_t *secret) {
    mac_key *k = key->state;
    const uint8_t *l = secret + 16;
    unsigned d = interval_of(key);
    tc_aes_setup(&k->cipher, secret);
    set_masks(k, l);
    for (unsigned r = 1; r <= d; r++)
        derive(&k->cipher, &k->short_keys[r - 1], l, r == 1 ? 0 : 3 * d + r - 2, 3 * r - 3);
}

static void chain_start(const tc_mac_key *key, void *state, const uint8_t *nonce) {
    (void)key, (void)nonce;
    tc_fill(state, 0, sizeof(tc_aes_chain));
}

static void chain_update(const tc_mac_key *key, void *state, const uint8_t *in, size_t size) {
    const mac_key *k = key->state;
    tc_aes_chain_absorb(state, &k->cipher, k->short_keys, interval_of(key), in, size / 16);
}

static void chain_finish(const tc_mac_key *key, void *state, const uint8_t *in, size_t size,
                         uint8_t *tag) {
    const tc_aes_chain *chain = state;
    size_t body = body_size(size);
    uint8_t last[16];
    if (body)
        chain_update(key, state, in, body);
    tc_pad(last, 16, in + body, size - body);
    tc_xor(last, last, chain->value, 16);
    make_tag(key->state, last, size - body < 16, tag);
}

static void chain_compute(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                          size_t size, uint8_t *tag) {
    tc_aes_chain chain;
    chain_start(key, &chain, nonce);
    chain_finish(key, &chain, message, size, tag);
    tc_wipe(&chain, sizeof chain);
}

/* ---- MT-MAC --------------------------------------------------------------------------------- */

/* The tree's height b, which fixes the counters. No message reaches above TC_MT_MAC_LEVELS. */
#define MT_HEIGHT 32

/* Blocks that climb the tree together, so that each level has independent calls. */
#ifdef TC_AESNI
#define MT_BATCH 256
#elif defined(TC_PROFILE_SMALL)
#define MT_BATCH 8
#else
#define MT_BATCH 32
#endif

/* Level i holds a node that waits for its right neighbour if bit i of `blocks` is set. */
typedef struct {
    uint32_t blocks;
    uint8_t waiting[TC_MT_MAC_LEVELS][16];
} tree_state;

TC_STATIC_ASSERT(sizeof(tree_state) <= TC_MT_MAC_AES_128_STREAM_STORAGE, mt_mac_state);

static void tree_setup(const tc_mac_key *key, const uint8_t *secret) {
    static const uint8_t zero[16] = {0};
    mac_key *k = key->state;
    cmac_setup(key, secret);
    for (unsigned i = 1; i <= TC_MT_MAC_LEVELS; i++)
        derive(&k->cipher, &k->short_keys[i - 1], zero, 3 * MT_HEIGHT + i, 3 * i - 2);
}

static void tree_start(const tc_mac_key *key, void *state, const uint8_t *nonce) {
    tree_state *s = state;
    (void)key, (void)nonce;
    s->blocks = 0;
}

/* Pairs up `count` blocks level by level. `parents` has room for half of them, rounded up. */
static void climb(const mac_key *k, tree_state *s, const uint8_t *nodes, size_t count,
                  uint8_t *parents) {
    uint32_t before = s->blocks;
    s->blocks += (uint32_t)count;
    for (unsigned level = 0; count; level++) {
        size_t joined = before >> level & 1;
        if (joined) {
            tc_aes4_pairs(&k->short_keys[level], s->waiting[level], nodes, parents, 1);
            nodes += 16, count--;
        }
        if (count >= 2)
            tc_aes4_pairs(&k->short_keys[level], nodes, nodes + 16, parents + 16 * joined,
                          count / 2);
        if (count % 2)
            tc_copy(s->waiting[level], nodes + 16 * (count - 1), 16);
        nodes = parents, count = joined + count / 2;
    }
}

static void tree_update(const tc_mac_key *key, void *state, const uint8_t *in, size_t size) {
    uint8_t parents[16 * MT_BATCH / 2];
    size_t count = size / 16;
    for (size_t i = 0; i < count; i += MT_BATCH)
        climb(key->state, state, in + 16 * i, tc_min(count - i, MT_BATCH), parents);
    tc_wipe(parents, tc_min(size, sizeof parents));
}

/* The last block is the right neighbour of every node that still waits, from the lowest up. */
static void tree_finish(const tc_mac_key *key, void *state, const uint8_t *in, size_t size,
                        uint8_t *tag) {
    const mac_key *k = key->state;
    tree_state *s = state;
    size_t body = body_size(size);
    uint8_t node[16];
    tree_update(key, s, in, body);
    tc_pad(node, 16, in + body, size - body);
    unsigned level = 0;
    for (; s->blocks >> level; level++)
        if (s->blocks >> level & 1)
            tc_aes4_pairs(&k->short_keys[level], s->waiting[level], node, node, 1);
    tc_wipe(s->waiting, 16 * level);
    make_tag(k, node, size - body < 16, tag);
}

static void tree_compute(const tc_mac_key *key, const uint8_t *nonce, const uint8_t *message,
                         size_t size, uint8_t *tag) {
    tree_state s; /* finishing wipes the levels that were used */
    tree_start(key, &s, nonce);
    tree_finish(key, &s, message, size, tag);
}

/* ---- Descriptors ---------------------------------------------------------------------------- */

static const tc_mac_ops cmac_ops = {cmac_setup, chain_compute, chain_start, chain_update,
                                    chain_finish};
static const tc_mac_ops pc_mac_ops = {pc_mac_setup, chain_compute, chain_start, chain_update,
                                      chain_finish};
static const tc_mac_ops mt_mac_ops = {tree_setup, tree_compute, tree_start, tree_update,
                                      tree_finish};

#define AES_MAC(descriptor, CONSTANTS, text, key_size, operations, interval)                       \
    const tc_mac descriptor = {                                                                    \
        .name = text,                                                                              \
        .key_bytes = key_size,                                                                     \
        .tag_bytes = 16,                                                                           \
        .block_bytes = 16,                                                                         \
        .key_storage = CONSTANTS##_KEY_STORAGE,                                                    \
        .stream_storage = CONSTANTS##_STREAM_STORAGE,                                              \
        .max_message = UINT32_MAX,                                                                 \
        .ops = &operations,                                                                        \
        .params = &(const uint8_t){interval},                                                      \
    }

AES_MAC(tc_cmac_aes_128, TC_CMAC_AES_128, "cmac-aes-128", 16, cmac_ops, 0);
AES_MAC(tc_mt_mac_aes_128, TC_MT_MAC_AES_128, "mt-mac-aes-128", 16, mt_mac_ops, 0);
AES_MAC(tc_pc_mac_aes_128_d1, TC_PC_MAC_AES_128_D1, "pc-mac-aes-128-d1", 32, pc_mac_ops, 1);
AES_MAC(tc_pc_mac_aes_128_d5, TC_PC_MAC_AES_128_D5, "pc-mac-aes-128-d5", 32, pc_mac_ops, 5);
AES_MAC(tc_pc_mac_aes_128_d17, TC_PC_MAC_AES_128_D17, "pc-mac-aes-128-d17", 32, pc_mac_ops, 17);
