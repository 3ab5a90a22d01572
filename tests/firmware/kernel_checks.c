/* SKINNY's multi-block calls against its single-block ones, which the vectors pin down.
 * Freestanding, so that it also runs on the emulated Cortex-M4, where the kernels are assembly. */
#include "../src/skinny.h"
#include "transcipher.h"

enum { MOST_BLOCKS = 27, MOST_BYTES = 16 * MOST_BLOCKS };

int check_kernels(void);

static void draw(uint32_t *seed, uint8_t *bytes, size_t size) {
    while (size--) {
        *seed = *seed * 1664525u + 1013904223u;
        *bytes++ = (uint8_t)(*seed >> 24);
    }
}

static int differ(const uint8_t *a, const uint8_t *b, size_t size) {
    while (size--)
        if (*a++ != *b++)
            return 1;
    return 0;
}

typedef struct {
    TC_STORAGE(key, TC_FORKSKINNY_64_192_STORAGE); /* the largest */
    uint8_t secret[16], tweak[32], carry[16], sum[16], in[MOST_BYTES];
} inputs;

static void draw_inputs(uint32_t *seed, inputs *x, size_t counter_at, size_t count) {
    draw(seed, (uint8_t *)x, sizeof *x);
    x->tweak[counter_at] = (uint8_t)(x->tweak[counter_at] % (257 - count));
}

/* Every byte of the tweak as the counter, and every count. */
static int counted_runs_differ(const tc_tbc *cipher, uint32_t *seed) {
    const size_t n = cipher->block_bytes;
    inputs x;
    uint8_t run[MOST_BYTES], block[16];
    for (size_t trial = 0; trial < 32; trial++) {
        const size_t counter_at = trial % cipher->tweak_bytes,
                     count = 1 + (trial + 3) % MOST_BLOCKS;
        draw_inputs(seed, &x, counter_at, count);
        cipher->setup(x.key, x.secret);
        cipher->encrypt_run(x.key, x.tweak, counter_at, x.in, run, count);
        for (size_t i = 0; i < count; i++, x.tweak[counter_at]++) {
            cipher->encrypt(x.key, x.tweak, x.in + i * n, block, 1);
            if (differ(block, run + i * n, n))
                return 1;
        }
    }
    return 0;
}

static int fork_runs_differ(const tc_forkcipher *cipher, uint32_t *seed) {
    const size_t n = cipher->block_bytes, last = cipher->tweak_bytes - 1u;
    inputs x;
    uint8_t run[MOST_BYTES], chain[MOST_BYTES], carry[16], sum[16], leg0[16], back[16], leg1[16];
    for (size_t count = 1; count < MOST_BLOCKS; count += 1 + count / 5) {
        draw_inputs(seed, &x, last, count);
        cipher->setup(x.key, x.secret);
        for (size_t j = 0; j < n; j++)
            carry[j] = x.carry[j], sum[j] = x.sum[j];
        if (cipher->forward_run)
            cipher->forward_run(x.key, x.tweak, x.in, run, count);
        if (cipher->chain_run)
            cipher->chain_run(x.key, x.tweak, x.in, chain, count, carry, sum);
        for (size_t i = 0; i < count; i++, x.tweak[last]++) {
            uint8_t *block = x.in + i * n;
            cipher->forward(x.key, x.tweak, block, leg0, NULL);
            if (cipher->forward_run && differ(leg0, run + i * n, n))
                return 1;
            for (size_t j = 0; j < n; j++)
                block[j] ^= x.carry[j];
            cipher->forward(x.key, x.tweak, block, leg0, x.carry);
            for (size_t j = 0; j < n; j++)
                x.sum[j] ^= x.carry[j];
            if (cipher->chain_run && differ(leg0, chain + i * n, n))
                return 1;
            cipher->inverse(x.key, x.tweak, leg0, back, leg1);
            if (differ(back, block, n) || differ(leg1, x.carry, n))
                return 1;
        }
        if (cipher->chain_run && (differ(carry, x.carry, n) || differ(sum, x.sum, n)))
            return 1;
    }
    return 0;
}

/* In place, at every count. The small profile has no such call. */
static int summed_runs_differ(const tc_forkcipher *cipher, uint32_t *seed) {
#ifdef TC_PROFILE_SMALL
    (void)cipher, (void)seed;
#else
    const size_t n = cipher->block_bytes, last = cipher->tweak_bytes - 1u;
    inputs x;
    uint8_t run[MOST_BYTES], sum[16];
    for (size_t count = 1; cipher->summed_run && count <= MOST_BLOCKS; count++) {
        draw_inputs(seed, &x, last, count);
        cipher->setup(x.key, x.secret);
        cipher->forward_run(x.key, x.tweak, x.in, run, count);
        for (size_t j = 0; j < n; j++)
            sum[j] = x.sum[j];
        for (size_t j = 0; j < count * n; j++)
            sum[j % n] ^= x.in[j] ^ run[j];
        cipher->summed_run(x.key, x.tweak, x.in, x.in, count, x.sum);
        if (differ(x.in, run, count * n) || differ(x.sum, sum, n))
            return 1;
    }
#endif
    return 0;
}

/* Zero, or a bit for each cipher that failed. */
int check_kernels(void) {
    const tc_tbc *const ciphers[] = {&tc_skinny_64_192, &tc_skinny_128_256, &tc_skinny_128_384};
    const tc_forkcipher *const forks[] = {&tc_forkskinny_64_192_runs, &tc_forkskinny_128_256_runs,
                                          &tc_forkskinny_128_384};
    uint32_t seed = 1;
    int failed = 0;
    for (int i = 0; i < 3; i++) {
        failed |= counted_runs_differ(ciphers[i], &seed) << i;
        failed |= fork_runs_differ(forks[i], &seed) << (3 + i);
        failed |= summed_runs_differ(forks[i], &seed) << (6 + i);
    }
    return failed;
}
