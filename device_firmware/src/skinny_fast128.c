/* SKINNY-128 and ForkSkinny-128 in the fast profile: one fixsliced block, or runs of eight. */
#include "skinny.h"

#include "ct.h"
#include "skinny_schedule.h"
#include "skinny_wide.h"

#ifndef TC_PROFILE_SMALL

enum { BLOCK = 16 };

#define ROUNDS(size) (TC_TRUNK_##size + TC_LEG_##size)
#define FORK_ROUNDS(size) (ROUNDS(size) + TC_LEG_##size)
#define PAIRS(rounds) (((rounds) + 1u) / 2)

/* The fork is in phase 1. Leg 0 ends in phase 0, where leg 1 begins. */
typedef struct {
    tc_schedule_pass *add_tweak;
    uint8_t tweak_bytes, trunk, rounds, fork_rounds;
} variant;

static void add_tk2_and_tk3(tc_key_pair *out, const tc_key_pair *base, const uint8_t *tweak,
                            uint32_t extent) {
    tc_skinny128_add_tk2(out, base, tweak, extent);
    tc_skinny128_add_tk3(out, out, tweak + BLOCK, extent);
}

#define VARIANT(size, t, add)                                                                      \
    { add, t, TC_TRUNK_##size, ROUNDS(size), FORK_ROUNDS(size) }

static const variant variant_128_256 = VARIANT(128_256, 16, tc_skinny128_add_tk2);
static const variant variant_128_384 = VARIANT(128_384, 32, add_tk2_and_tk3);

typedef struct {
    uint32_t state[4], leg1[4];
    tc_key_pair keys[PAIRS(FORK_ROUNDS(128_384))];
} workspace;

#define CELL(value, j) ((0xfu & (value)) >> 2 * (j)&3)
#define SKINNY(...) TC_CONSTANT_PAIRS(CELL, 0, __VA_ARGS__)
#define FORK(...) TC_CONSTANT_PAIRS(CELL, 2, __VA_ARGS__)

static const tc_key_pair skinny_constants[] = {TC_SKINNY_CONSTANTS_56(SKINNY)};
static const tc_key_pair fork_constants[] = {TC_FORK_CONSTANTS_88(FORK)};

TC_INLINE uint32_t extent_of(unsigned rounds) {
    return (rounds > 48 ? TC_ROUNDS_48_TO_55 : 0) | (rounds > 56 ? TC_ROUNDS_56_TO_75 : 0) |
           (rounds > 76 ? TC_ROUNDS_76_TO_87 : 0);
}

TC_INLINE void wipe(workspace *work, unsigned rounds) {
    tc_wipe(work, offsetof(workspace, keys) + PAIRS(rounds) * sizeof *work->keys);
}

static TC_NOINLINE void load_state(uint32_t state[4], const uint8_t *block) {
    uint32_t words[4];
    TC_UNROLL
    for (unsigned row = 0; row < 4; row++)
        words[row] = tc_load_le32(block + 4 * row);
    tc_slice_rows(words);
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++)
        state[j] = tc_enter_phase(~words[j], 0);
}

/* Rows are put back in line once they are words of their own. */
TC_INLINE void store_state(uint8_t *block, const uint32_t state[4], unsigned phase) {
    uint32_t words[4];
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++)
        words[j] = ~tc_rol32(state[j], tc_owed_rotation(phase));
    tc_slice_rows(words);
    TC_UNROLL
    for (unsigned row = 0; row < 4; row++)
        tc_store_le32(block + 4 * row, tc_ror32(words[row], 8 * TC_DRIFT(phase, row)));
}

static void run_block(workspace *work, unsigned rounds, const uint8_t *in, uint8_t *out) {
    load_state(work->state, in);
    tc_skinny128_rounds(work->state, work->keys, 0, rounds);
    store_state(out, work->state, 0);
}

/* From the fork state, which stays as it is. */
static void run_leg1(const variant *cipher, workspace *work, uint8_t *leg1) {
    uint32_t branch[4] = {0x08040201, 0x82412010, 0x28140a05, 0x8844a251};
    tc_slice_rows(branch);
    TC_UNROLL
    for (unsigned j = 0; j < 4; j++)
        work->leg1[j] = tc_enter_phase(tc_leave_phase(work->state[j], 1) ^ branch[j], 0);
    tc_skinny128_rounds(work->leg1, work->keys, cipher->rounds, cipher->fork_rounds);
    store_state(leg1, work->leg1, 3);
}

static void run_fork(const variant *cipher, workspace *work, const uint8_t *in, uint8_t *leg0,
                     uint8_t *leg1) {
    load_state(work->state, in);
    tc_skinny128_rounds(work->state, work->keys, 0, cipher->trunk);
    run_leg1(cipher, work, leg1);
    tc_skinny128_rounds(work->state, work->keys, cipher->trunk, cipher->rounds);
    store_state(leg0, work->state, 0);
}

TC_INLINE void encrypt(const variant *cipher, const void *key, const uint8_t *tweaks,
                       const uint8_t *in, uint8_t *out, size_t count) {
    workspace work;
    for (size_t i = 0; i < count; i++) {
        cipher->add_tweak(work.keys, key, tweaks + i * cipher->tweak_bytes,
                          extent_of(cipher->rounds));
        run_block(&work, cipher->rounds, in + i * BLOCK, out + i * BLOCK);
    }
    wipe(&work, cipher->rounds);
}

TC_INLINE void encrypt_run(const variant *cipher, const void *key, const uint8_t *first_tweak,
                           size_t counter_at, const uint8_t *in, uint8_t *out, size_t count) {
    const uint8_t first = first_tweak[counter_at];
    const tc_counter counter = {(uint8_t)(2 + counter_at / BLOCK), counter_at % BLOCK, first,
                                first};
    const size_t wide = tc_wide_blocks128(count);
    workspace work;
    if (wide) {
        cipher->add_tweak(work.keys, key, first_tweak, extent_of(cipher->rounds));
        tc_skinny128_wide(work.keys, 0, cipher->rounds, counter, in, BLOCK, out, wide);
    }
    for (size_t i = wide; i < count; i++) {
        uint8_t *tweak = (uint8_t *)&work; /* the two states are free until the keys are made */
        tc_copy_words(tweak, first_tweak, BLOCK);
        if (cipher->tweak_bytes > BLOCK)
            tc_copy_words(tweak + BLOCK, first_tweak + BLOCK, BLOCK);
        tweak[counter_at] = (uint8_t)(first + i);
        cipher->add_tweak(work.keys, key, tweak, extent_of(cipher->rounds));
        run_block(&work, cipher->rounds, in + i * BLOCK, out + i * BLOCK);
    }
    wipe(&work, cipher->rounds);
}

TC_INLINE void forward(const variant *cipher, const void *key, const uint8_t *tweak,
                       const uint8_t *in, uint8_t *leg0, uint8_t *leg1) {
    const unsigned rounds = leg1 ? cipher->fork_rounds : cipher->rounds;
    workspace work;
    cipher->add_tweak(work.keys, key, tweak, extent_of(rounds));
    if (leg1)
        run_fork(cipher, &work, in, leg0, leg1);
    else
        run_block(&work, rounds, in, leg0);
    wipe(&work, rounds);
}

/* Adds a public change of the last tweak byte of 128-256 to the keys of the trunk and of leg 1. It
 * enters the odd rounds, at one cell each. */
static TC_NOINLINE void add_last_cell(tc_key_pair *keys, uint32_t change) {
    enum { LEG1 = ROUNDS(128_256) / 2, LAST = FORK_ROUNDS(128_256) / 2 };
    uint32_t sequence = change; /* the LFSR's output, which is extended by six steps at a time */
    TC_UNROLL
    for (unsigned pair = 0; pair < LAST; pair++) {
        if (pair % 6 == 0)
            sequence = sequence << 6 | ((sequence ^ sequence >> 2) & 0x3f);
        if (pair >= TC_TRUNK_128_256 / 2 && pair < LEG1)
            continue;
        const unsigned cell = tc_orbit_cell(tc_orbit_start(15) + pair), row = cell / 4;
        const unsigned position = (8 * (cell + TC_DRIFT(2 * pair + 1, row)) + 2 * row + 4) % 32;
        const uint32_t *old = keys[pair].word, bits = sequence >> (5 - pair % 6);
        tc_key_pair sum;
        TC_UNROLL
        for (unsigned j = 0; j < 4; j++)
            sum.word[j] = old[j] ^ tc_ct_barrier(bits >> 2 * j & 3) << position;
        TC_UNROLL
        for (unsigned j = 0; j < 4; j++)
            keys[pair].word[j] = sum.word[j];
    }
}

/* For 128-256, the size that Umbreon has. Only the trunk and leg 1 of a block have to wait for the
 * block before, so leg 0 runs eight at a time, from the fork states. */
static void chain_run(const void *key, const uint8_t *first_tweak, const uint8_t *in, uint8_t *leg0,
                      size_t count, uint8_t *carry, uint8_t *sum) {
    const variant *cipher = &variant_128_256;
    const uint8_t first = first_tweak[BLOCK - 1];
    const size_t wide = tc_wide_blocks128(count);
    workspace work;
    uint8_t tweak[BLOCK], forks[TC_WIDE_BLOCKS * BLOCK];
    tc_copy_words(tweak, first_tweak, BLOCK);
    for (size_t i = 0; i < count; i++) {
        const uint8_t counter = (uint8_t)(first + i);
        tweak[BLOCK - 1] = counter;
        if (i && i < wide)
            add_last_cell(work.keys, counter ^ (counter - 1u));
        else
            tc_skinny128_add_tk2(work.keys, key, tweak, extent_of(cipher->fork_rounds));
        tc_xor_words(carry, in + i * BLOCK, BLOCK);
        if (i < wide) {
            const size_t lane = i % TC_WIDE_BLOCKS;
            load_state(work.state, carry);
            tc_skinny128_rounds(work.state, work.keys, 0, cipher->trunk);
            store_state(forks + lane * BLOCK, work.state, 1);
            run_leg1(cipher, &work, carry);
            if (lane + 1 == TC_WIDE_BLOCKS || i + 1 == wide) {
                const tc_counter batch = {2, BLOCK - 1, (uint8_t)(counter - lane), first};
                tc_skinny128_wide(work.keys, cipher->trunk, cipher->rounds, batch, forks, BLOCK,
                                  leg0 + (i - lane) * BLOCK, lane + 1);
            }
        } else {
            run_fork(cipher, &work, carry, leg0 + i * BLOCK, carry);
        }
        tc_xor_words(sum, carry, BLOCK);
    }
    wipe(&work, cipher->fork_rounds);
    tc_wipe(forks, sizeof forks);
}

static void inverse(const variant *cipher, const void *key, const uint8_t *tweak,
                    const uint8_t *leg0, uint8_t *in, uint8_t *leg1) {
    const unsigned rounds = leg1 ? cipher->fork_rounds : cipher->rounds;
    workspace work;
    cipher->add_tweak(work.keys, key, tweak, extent_of(rounds));
    load_state(work.state, leg0);
    tc_skinny128_undo(work.state, work.keys, cipher->trunk, cipher->rounds);
    if (leg1)
        run_leg1(cipher, &work, leg1);
    tc_skinny128_undo(work.state, work.keys, 0, cipher->trunk);
    store_state(in, work.state, 0);
    wipe(&work, rounds);
}

#define FIELDS(size, t)                                                                            \
    .block_bytes = BLOCK, .tweak_bytes = t, .setup = fork_setup_##size, .forward = forward_##size

/* Defines SKINNY and ForkSkinny of one size, with tweaks of t bytes. */
#define CIPHERS(size, t)                                                                           \
    TC_STATIC_ASSERT(PAIRS(FORK_ROUNDS(size)) * sizeof(tc_key_pair) ==                             \
                         TC_FORKSKINNY_##size##_STORAGE,                                           \
                     key_##size);                                                                  \
                                                                                                   \
    static void skinny_setup_##size(void *key, const uint8_t *secret) {                            \
        tc_skinny128_add_tk1(key, skinny_constants, secret, extent_of(ROUNDS(size)));              \
    }                                                                                              \
    static void fork_setup_##size(void *key, const uint8_t *secret) {                              \
        tc_skinny128_add_tk1(key, fork_constants, secret, extent_of(FORK_ROUNDS(size)));           \
    }                                                                                              \
    static void encrypt_##size(const void *key, const uint8_t *tweaks, const uint8_t *in,          \
                               uint8_t *out, size_t count) {                                       \
        encrypt(&variant_##size, key, tweaks, in, out, count);                                     \
    }                                                                                              \
    static void encrypt_run_##size(const void *key, const uint8_t *tweak, size_t counter_at,       \
                                   const uint8_t *in, uint8_t *out, size_t count) {                \
        encrypt_run(&variant_##size, key, tweak, counter_at, in, out, count);                      \
    }                                                                                              \
    static void forward_##size(const void *key, const uint8_t *tweak, const uint8_t *in,           \
                               uint8_t *leg0, uint8_t *leg1) {                                     \
        forward(&variant_##size, key, tweak, in, leg0, leg1);                                      \
    }                                                                                              \
    static void inverse_##size(const void *key, const uint8_t *tweak, const uint8_t *leg0,         \
                               uint8_t *in, uint8_t *leg1) {                                       \
        inverse(&variant_##size, key, tweak, leg0, in, leg1);                                      \
    }                                                                                              \
                                                                                                   \
    const tc_tbc tc_skinny_##size = {BLOCK, t, skinny_setup_##size, encrypt_##size,                \
                                     encrypt_run_##size};                                          \
    TC_FORKSKINNY(tc_forkskinny_##size, inverse_##size, FIELDS(size, t))

CIPHERS(128_256, 16);
CIPHERS(128_384, 32);

static void forward_run(const void *key, const uint8_t *tweak, const uint8_t *in, uint8_t *leg0,
                        size_t count) {
    encrypt_run_128_256(key, tweak, BLOCK - 1, in, leg0, count);
}

TC_FORKSKINNY(tc_forkskinny_128_256_runs, inverse_128_256, FIELDS(128_256, 16),
              .forward_run = forward_run, .chain_run = chain_run);

TC_INLINE void add_tweakey(workspace *work, const uint8_t *tweakey, unsigned rounds) {
    tc_skinny128_add_tk1(work->keys, fork_constants, tweakey, extent_of(rounds));
    tc_skinny128_add_tk2(work->keys, work->keys, tweakey + BLOCK, extent_of(rounds));
}

static void rekeyed_fork(const uint8_t *tweakey, const uint8_t *in, uint8_t *leg0, uint8_t *leg1) {
    workspace work;
    add_tweakey(&work, tweakey, FORK_ROUNDS(128_256));
    run_fork(&variant_128_256, &work, in, leg0, leg1);
    wipe(&work, FORK_ROUNDS(128_256));
}

static void rekeyed_leg0(const uint8_t *tweakeys, const uint8_t *in, uint8_t *out, size_t count) {
    workspace work;
    for (size_t i = 0; i < count; i++) {
        add_tweakey(&work, tweakeys + 2 * i * BLOCK, ROUNDS(128_256));
        run_block(&work, ROUNDS(128_256), in + i * BLOCK, out + i * BLOCK);
    }
    wipe(&work, ROUNDS(128_256));
}

const tc_rekeyed_fork tc_rekeyed_forkskinny_128_256 = {BLOCK, rekeyed_fork, rekeyed_leg0};

#endif
