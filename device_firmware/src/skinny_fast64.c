/* SKINNY-64-192 and ForkSkinny-64-192 in the fast profile.
 *
 * A state has two lanes. They take two blocks or, after the fork, the two legs of one; lane 1 then
 * runs on a schedule that starts a leg's worth of rounds ahead. Longer runs go eight at a time.
 */
#include "skinny.h"

#include "ct.h"
#include "skinny_schedule.h"
#include "skinny_wide.h"

#ifndef TC_PROFILE_SMALL

enum { BLOCK = 8, TRUNK = TC_TRUNK_64_192, ROUNDS = TRUNK + TC_LEG_64_192, PAIRS = ROUNDS / 2 };

/* Only the `_runs` forms fill more than `legs`. */
typedef struct {
    tc_key_pair legs[PAIRS], blocks[PAIRS];
    tc_wide64_key wide;
} fork_key;

TC_STATIC_ASSERT(sizeof(fork_key) == TC_FORKSKINNY_64_192_STORAGE, fork_key_storage);

typedef struct {
    uint32_t state[4];
    tc_key_pair keys[PAIRS];
} workspace;

/* A constant for both lanes, or lane 0's with lane 1's in the byte above. */
#define BOTH(value, j) (3 * ((value) >> (j)&1u))
#define EACH(value, j) (((value) >> (j)&1u) | ((value) >> (7 + (j)) & 2u))
#define SKINNY(...) TC_CONSTANT_PAIRS(BOTH, 0, __VA_ARGS__)
#define FORK(...) TC_CONSTANT_PAIRS(BOTH, 2, __VA_ARGS__)
#define LEGS(...) TC_CONSTANT_PAIRS(EACH, 0x202, __VA_ARGS__)

static const tc_key_pair skinny_constants[PAIRS] = {TC_SKINNY_CONSTANTS_40(SKINNY)};
static const tc_key_pair fork_constants[PAIRS] = {TC_FORK_CONSTANTS_40(FORK)};
/* clang-format off */
static const tc_key_pair leg_constants[PAIRS] = {
    LEGS(0x5701, 0x2e03, 0x5c07, 0x380f) LEGS(0x701f, 0x613f, 0x437e, 0x067d)
    LEGS(0x0d7b, 0x1b77, 0x376f, 0x6e5f) LEGS(0x5d3e, 0x3a7c, 0x7479, 0x6973)
    LEGS(0x5367, 0x264f, 0x4c1e, 0x183d) LEGS(0x317a, 0x6275, 0x456b, 0x0a57)
    LEGS(0x152e, 0x2b5c, 0x5638, 0x2c70) LEGS(0x5861, 0x3043, 0x6006, 0x410d)
    LEGS(0x021b, 0x0537, 0x0b6e, 0x175d) LEGS(0x2f3a, 0x5e74, 0x3c69, 0x7853)
};
/* clang-format on */

static TC_NOINLINE void wipe(workspace *work) {
    tc_wipe_words(work, sizeof *work);
}

/* In `words` come two rows of lane 0, the same of lane 1, then the other two rows of each. Their
 * bits are at 16 row + 4 (column ^ 1) + bit. */
TC_INLINE void load_lanes(uint32_t words[4], const uint8_t *lane0, const uint8_t *lane1) {
    words[0] = tc_load_le32(lane0), words[1] = tc_load_le32(lane1);
    words[2] = tc_load_le32(lane0 + 4), words[3] = tc_load_le32(lane1 + 4);
}

TC_INLINE void slice(uint32_t words[4]) {
    tc_exchange(words, 4, 1, 1);
    tc_exchange(words, 4, 2, 4);
    tc_reverse(words, 4, 2);
    tc_exchange(words, 4, 2, 8);
    tc_exchange(words, 4, 2, 16);
    tc_exchange(words, 4, 2, 2);
}

TC_INLINE void enter(uint32_t state[4], const uint8_t *lane0, const uint8_t *lane1) {
    uint32_t words[4];
    load_lanes(words, lane0, lane1);
    slice(words);
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++)
        state[j] = tc_enter_phase(~words[j], 0);
}

/* `lane1` may be NULL. */
TC_INLINE void leave(const uint32_t state[4], uint8_t *lane0, uint8_t *lane1) {
    uint32_t words[4];
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++)
        words[j] = ~tc_leave_phase(state[j], 0);
    tc_exchange(words, 4, 2, 2);
    tc_exchange(words, 4, 2, 16);
    tc_exchange(words, 4, 2, 8);
    tc_reverse(words, 4, 2);
    tc_exchange(words, 4, 2, 4);
    tc_exchange(words, 4, 1, 1);
    tc_store_le32(lane0, words[0]), tc_store_le32(lane0 + 4, words[2]);
    if (lane1)
        tc_store_le32(lane1, words[1]), tc_store_le32(lane1 + 4, words[3]);
}

static TC_NOINLINE void load_state(uint32_t state[4], const uint8_t *lane0, const uint8_t *lane1) {
    enter(state, lane0, lane1);
}

static TC_NOINLINE void store_state(const uint32_t state[4], uint8_t *lane0, uint8_t *lane1) {
    leave(state, lane0, lane1);
}

/* Turns lane 1 of a loaded tweakey word into lane 0 as it stands 23 rounds later. Its halves have
 * then changed places, and had 12 and 11 LFSR steps, which are 3 and 4 steps backwards. */
TC_INLINE void skip_leg(uint32_t words[4], unsigned word) {
    const uint32_t top = words[0], bottom = words[2];
    words[1] = tc_rol32(bottom & 0xf0f00f00, 4) | (bottom & 0xf0) << 12 | (bottom >> 12 & 0xf0) |
               tc_ror32(bottom & 0x0f00f00f, 4);
    words[3] = (top & 0xf000) << 4 | (top >> 16 & 0xf) | tc_rol32(top & 0x0ff0000f, 20) |
               (top & 0xf0) << 24 | (top & 0xf0000f00) >> 4;
    if (word == 2) {
        words[1] = tc_lfsr3_4(tc_lfsr3_4(tc_lfsr3_4(words[1])));
        words[3] = tc_lfsr3_4(tc_lfsr3_4(tc_lfsr3_4(tc_lfsr3_4(words[3]))));
    } else if (word == 3) {
        words[1] = tc_lfsr3_4(tc_lfsr2_4_four_steps(words[1]));
        words[3] = tc_lfsr2_4_four_steps(words[3]);
    }
}

/* A tweakey word's cells, as a schedule pass takes them. Without `lane1`, the lanes are legs. */
TC_INLINE void interleave(uint8_t cells[16], const uint8_t *lane0, const uint8_t *lane1,
                          unsigned word) {
    uint32_t words[4];
    load_lanes(words, lane0, lane1 ? lane1 : lane0);
    if (!lane1)
        skip_leg(words, word);
    tc_exchange(words, 4, 1, 1);
    tc_exchange(words, 4, 1, 2);
    tc_exchange(words, 4, 1, 4);
    tc_reverse(words, 4, 1);
    tc_exchange(words, 4, 1, 8);
    tc_exchange(words, 4, 1, 16);
    TC_UNROLL
    for (unsigned row = 0; row < 4; row++)
        tc_store_le32(cells + 4 * row, words[row]);
}

static void add_key(tc_key_pair *keys, const tc_key_pair *constants, const uint8_t *lane0,
                    const uint8_t *lane1) {
    uint8_t cells[16];
    interleave(cells, lane0, lane1, 1);
    tc_skinny64_add_tk1(keys, constants, cells, 0);
    interleave(cells, lane0 + BLOCK, lane1 ? lane1 + BLOCK : NULL, 2);
    tc_skinny64_add_tk2(keys, keys, cells, 0);
    tc_wipe(cells, sizeof cells);
}

/* The state serves as scratch. */
static TC_NOINLINE void add_tweak(workspace *work, const tc_key_pair *base, const uint8_t *lane0,
                                  const uint8_t *lane1) {
    interleave((uint8_t *)work->state, lane0, lane1, 3);
    tc_skinny64_add_tk3(work->keys, base, (uint8_t *)work->state, 0);
}

/* One block, or two consecutive ones. */
static void run_blocks(workspace *work, const uint8_t *in, uint8_t *out, size_t count) {
    load_state(work->state, in, count > 1 ? in + BLOCK : in);
    tc_skinny64_rounds(work->state, work->keys, 0, ROUNDS);
    store_state(work->state, out, count > 1 ? out + BLOCK : NULL);
}

TC_INLINE uint32_t lane0_twice(uint32_t word) {
    return (word & TC_LOW_HALVES) * 3;
}

/* From the fork state in lane 0 to both legs. */
TC_INLINE void run_legs(uint32_t state[4], const tc_key_pair *keys) {
    uint32_t branch[4] = {0, 0xda364912, 0, 0x81ec7f5b};
    slice(branch);
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++)
        state[j] = lane0_twice(state[j]) ^ tc_enter_phase(branch[j], TRUNK);
    tc_skinny64_rounds(state, keys, TRUNK, ROUNDS);
}

/* ---- SKINNY ---------------------------------------------------------------------------------- */

static void skinny_setup(void *key, const uint8_t *secret) {
    add_key(key, skinny_constants, secret, secret);
}

static void encrypt(const void *key, const uint8_t *tweaks, const uint8_t *in, uint8_t *out,
                    size_t count) {
    workspace work;
    for (size_t i = 0; i < count; i += 2) {
        const size_t at = i * BLOCK;
        add_tweak(&work, key, tweaks + at, tweaks + (i + 1 < count ? at + BLOCK : at));
        run_blocks(&work, in + at, out + at, count - i);
    }
    wipe(&work);
}

/* Two pairs are quicker than a first batch of eight, and one pair than a further batch. */
enum { MOST_IN_PAIRS = 4 };

/* How many blocks of a run go in batches. */
TC_INLINE size_t wide_blocks(size_t count) {
    const size_t rest = count % TC_WIDE_BLOCKS;
    return count <= MOST_IN_PAIRS || rest <= 2 ? count - rest : count;
}

/* Blocks `first` to `count` - 1 of a run, two at a time. */
TC_INLINE void run_pairs(const tc_key_pair *key, const uint8_t *tweak, size_t counter_at,
                         const uint8_t *in, uint8_t *out, size_t first, size_t count) {
    const size_t counter = tweak[counter_at];
    workspace work;
    for (size_t i = first; i < count; i += 2) {
        uint8_t *tweaks = (uint8_t *)work.state;
        tc_copy_words(tweaks, tweak, BLOCK);
        tc_copy_words(tweaks + BLOCK, tweak, BLOCK);
        tweaks[counter_at] = (uint8_t)(counter + i);
        tweaks[BLOCK + counter_at] = (uint8_t)(counter + i + 1);
        add_tweak(&work, key, tweaks, tweaks + BLOCK);
        run_blocks(&work, in + i * BLOCK, out + i * BLOCK, count - i);
    }
    wipe(&work);
}

/* Returns how many blocks it took. Most users of this cipher never get here, so set-up leaves the
 * eight-block key to this call. */
static TC_NOINLINE size_t run_wide(const tc_key_pair *key, const uint8_t *tweak, size_t counter_at,
                                   const uint8_t *in, uint8_t *out, size_t count) {
    struct {
        tc_wide64_key key;
        uint8_t unwanted_sum[BLOCK];
    } work;
    tc_skinny64_wide_setup(&work.key, key);
    tc_wipe_words(work.unwanted_sum, BLOCK);
    tc_skinny64_wide(&work.key, tweak, counter_at, in, out, wide_blocks(count), work.unwanted_sum);
    tc_wipe_words(&work, sizeof work);
    return wide_blocks(count);
}

static void encrypt_run(const void *key, const uint8_t *tweak, size_t counter_at, const uint8_t *in,
                        uint8_t *out, size_t count) {
    const size_t wide =
        count > MOST_IN_PAIRS ? run_wide(key, tweak, counter_at, in, out, count) : 0;
    run_pairs(key, tweak, counter_at, in, out, wide, count);
}

const tc_tbc tc_skinny_64_192 = {BLOCK, BLOCK, skinny_setup, encrypt, encrypt_run};

/* ---- ForkSkinny ------------------------------------------------------------------------------ */

static void fork_setup(void *memory, const uint8_t *secret) {
    fork_key *key = memory;
    add_key(key->legs, leg_constants, secret, NULL);
}

static void runs_setup(void *memory, const uint8_t *secret) {
    fork_key *key = memory;
    fork_setup(key, secret);
    for (unsigned first = 0; first < PAIRS; first += 4) {
        TC_UNROLL
        for (unsigned p = 0; p < 4; p++) {
            const tc_key_pair legs = key->legs[first + p];
            TC_UNROLL
            for (unsigned j = 0; j < 4; j++)
                key->blocks[first + p].word[j] = lane0_twice(legs.word[j]);
        }
    }
    tc_skinny64_wide_setup(&key->wide, key->blocks);
}

/* Takes the state through the trunk and both legs, under `keys` plus the schedule of TK3's `cells`.
 * Assembly on the Cortex-M4. */
void tc_skinny64_fork(uint32_t state[4], const tc_key_pair *keys, const uint8_t *cells);

#if !TC_CORTEX_M4
void tc_skinny64_fork(uint32_t state[4], const tc_key_pair *keys, const uint8_t *cells) {
    tc_key_pair sum[PAIRS];
    tc_skinny64_add_tk3(sum, keys, cells, 0);
    tc_skinny64_rounds(state, sum, 0, TRUNK);
    run_legs(state, sum);
    tc_wipe_words(sum, sizeof sum);
}
#endif

static void forward(const void *memory, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                    uint8_t *leg1) {
    const fork_key *key = memory;
    struct {
        uint32_t state[4];
        uint8_t cells[16];
    } work;
    interleave(work.cells, tweak, NULL, 3);
    enter(work.state, in, in);
    tc_skinny64_fork(work.state, key->legs, work.cells);
    leave(work.state, leg0, leg1);
    tc_wipe_words(&work, sizeof work);
}

static TC_NOINLINE void leg0_pairs(const fork_key *key, const uint8_t *tweak, const uint8_t *in,
                                   uint8_t *leg0, size_t first, size_t count) {
    run_pairs(key->blocks, tweak, BLOCK - 1, in, leg0, first, count);
}

static void forward_run(const void *memory, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                        size_t count) {
    const fork_key *key = memory;
    const size_t wide = wide_blocks(count);
    if (wide) {
        uint32_t unwanted_sum[2] = {0, 0};
        tc_skinny64_wide(&key->wide, tweak, BLOCK - 1, in, leg0, wide, (uint8_t *)unwanted_sum);
        tc_wipe_words(unwanted_sum, sizeof unwanted_sum);
    }
    if (wide < count)
        leg0_pairs(key, tweak, in, leg0, wide, count);
}

static void summed_run(const void *memory, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                       size_t count, uint8_t *sum) {
    const fork_key *key = memory;
    const size_t wide = wide_blocks(count);
    if (wide)
        tc_skinny64_wide(&key->wide, tweak, BLOCK - 1, in, leg0, wide, sum);
    if (wide < count) {
        for (size_t i = wide; i < count; i++)
            tc_xor_words(sum, in + i * BLOCK, BLOCK);
        leg0_pairs(key, tweak, in, leg0, wide, count);
        for (size_t i = wide; i < count; i++)
            tc_xor_words(sum, leg0 + i * BLOCK, BLOCK);
    }
}

static void chain_run(const void *memory, const uint8_t *first_tweak, const uint8_t *in,
                      uint8_t *leg0, size_t count, uint8_t *carry, uint8_t *sum) {
    uint8_t tweak[BLOCK];
    tc_copy_words(tweak, first_tweak, BLOCK);
    for (; count; count--, tweak[BLOCK - 1]++, in += BLOCK, leg0 += BLOCK) {
        tc_xor_words(carry, in, BLOCK);
        forward(memory, tweak, carry, leg0, carry);
        tc_xor_words(sum, carry, BLOCK);
    }
}

static void inverse(const void *memory, const uint8_t *tweak, const uint8_t *leg0, uint8_t *in,
                    uint8_t *leg1) {
    const fork_key *key = memory;
    workspace work;
    add_tweak(&work, key->legs, tweak, NULL);
    load_state(work.state, leg0, leg0);
    tc_skinny64_undo(work.state, work.keys, TRUNK, ROUNDS);
    if (leg1) {
        uint32_t legs[4] = {work.state[0], work.state[1], work.state[2], work.state[3]};
        run_legs(legs, work.keys);
        store_state(legs, in, leg1);
        tc_wipe(legs, sizeof legs);
    }
    tc_skinny64_undo(work.state, work.keys, 0, TRUNK);
    store_state(work.state, in, NULL);
    wipe(&work);
}

#define FIELDS .block_bytes = BLOCK, .tweak_bytes = BLOCK, .forward = forward

TC_FORKSKINNY(tc_forkskinny_64_192, inverse, FIELDS, .setup = fork_setup);
TC_FORKSKINNY(tc_forkskinny_64_192_runs, inverse, FIELDS, .setup = runs_setup,
              .forward_run = forward_run, .chain_run = chain_run, .summed_run = summed_run);

static void rekeyed_fork(const uint8_t *tweakey, const uint8_t *in, uint8_t *leg0, uint8_t *leg1) {
    workspace work;
    add_key(work.keys, leg_constants, tweakey, NULL);
    add_tweak(&work, work.keys, tweakey + TC_SKINNY_KEY_BYTES, NULL);
    load_state(work.state, in, in);
    tc_skinny64_rounds(work.state, work.keys, 0, TRUNK);
    run_legs(work.state, work.keys);
    store_state(work.state, leg0, leg1);
    wipe(&work);
}

static void rekeyed_leg0(const uint8_t *tweakeys, const uint8_t *in, uint8_t *out, size_t count) {
    const uint8_t *last = tweakeys + (count - 1) * (TC_SKINNY_KEY_BYTES + BLOCK);
    workspace work;
    add_key(work.keys, fork_constants, tweakeys, last);
    add_tweak(&work, work.keys, tweakeys + TC_SKINNY_KEY_BYTES, last + TC_SKINNY_KEY_BYTES);
    run_blocks(&work, in, out, count);
    wipe(&work);
}

const tc_rekeyed_fork tc_rekeyed_forkskinny_64_192 = {BLOCK, rekeyed_fork, rekeyed_leg0};

#endif
