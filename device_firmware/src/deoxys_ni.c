#include "deoxys_ni.h"

#ifdef TC_AESNI

#include "aes_ni.h"
#include "x86_vector.h"

#define LANES TC_X86_LANES
#define EACH_LANE(j) TC_X86_UNROLL for (unsigned j = 0; j < LANES; j++)

/* Defines `name` with two copies of the inline `loop`. The copy for AVX and MOVBE needs
 * no instructions to save registers or to swap bytes. */
#define EXPORT_LOOP(name, loop, parameters, arguments)                                             \
    TC_X86 static size_t name##_sse parameters {                                                   \
        return loop arguments;                                                                     \
    }                                                                                              \
    TC_X86_AVX static size_t name##_avx parameters {                                               \
        return loop arguments;                                                                     \
    }                                                                                              \
    size_t name parameters {                                                                       \
        if (!tc_aesni_available())                                                                 \
            return 0;                                                                              \
        return tc_avx_available() ? name##_avx arguments : name##_sse arguments;                   \
    }

TC_X86_INLINE tc_vector permute(tc_vector word) {
    return _mm_shuffle_epi8(word, _mm_setr_epi8(TC_DEOXYS_H_BYTES));
}

/* The LFSR of TK2 in every byte. The comparison spreads x7 ^ x5, and subtracting -1 adds it. */
TC_X86_INLINE tc_vector step_tk2(tc_vector x) {
    tc_vector feedback = _mm_cmpgt_epi8(_mm_setzero_si128(), tc_vxor(x, _mm_slli_epi16(x, 2)));
    return _mm_sub_epi8(_mm_add_epi8(x, x), feedback);
}

/* Loads a round key, and keeps the compiler from moving loads and stores across this point. Left
 * alone, it hoists whole tables into registers that do not exist. */
TC_X86_INLINE tc_vector fetch(const tc_vector *key) {
    tc_vector x = *key;
    __asm__("" : "+x"(x) : : "memory");
    return x;
}

TC_X86_INLINE tc_vector encrypt_block(const tc_deoxys_key *key, unsigned rounds, tc_vector tk1,
                                      tc_vector tk2, tc_vector x) {
    x = tc_vxor(tc_vxor(x, tc_vload(&key->keys[0])), tc_vxor(tk1, tk2));
    for (unsigned k = 1; k <= rounds; k++) {
        tk1 = permute(tk1);
        if (rounds == 16)
            tk2 = permute(step_tk2(tk2));
        x = _mm_aesenc_si128(x, tc_vxor(tc_vload(&key->keys[k]), tc_vxor(tk1, tk2)));
    }
    return x;
}

TC_X86 void tc_deoxys_ni_encrypt(const tc_deoxys_key *key, const uint8_t *tweaks, const uint8_t *in,
                                 uint8_t *out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tc_vector x = tc_vload(in + 16 * i);
        if (key->rounds == 14)
            x = encrypt_block(key, 14, tc_vload(tweaks + 16 * i), _mm_setzero_si128(), x);
        else
            x = encrypt_block(key, 16, tc_vload(tweaks + 32 * i + 16), tc_vload(tweaks + 32 * i),
                              x);
        tc_vstore(out + 16 * i, x);
    }
}

/* The schedule is linear, so whatever the tweaks of a loop share goes into its round keys. */
TC_X86 static void fold_tweak(tc_vector *keys, const tc_deoxys_key *key, tc_vector tk1,
                              tc_vector tk2) {
    for (unsigned k = 0; k <= key->rounds; k++) {
        keys[k] = tc_vxor(tc_vload(&key->keys[k]), tc_vxor(tk1, tk2));
        tk1 = permute(tk1), tk2 = permute(step_tk2(tk2));
    }
}

/* 16 big-endian bytes in integer registers. The rounds keep the vector units busy, so counters and
 * doublings are cheaper here. */
typedef struct {
    uint64_t high, low;
} element;

TC_INLINE element load_element(const uint8_t bytes[16]) {
    uint64_t high, low;
    tc_copy(&high, bytes, 8);
    tc_copy(&low, bytes + 8, 8);
    return (element){__builtin_bswap64(high), __builtin_bswap64(low)};
}

/* The barrier keeps the compiler from moving the halves into a vector to store them together. */
TC_INLINE void store_element(uint8_t bytes[16], element x) {
    uint64_t high = __builtin_bswap64(x.high), low = __builtin_bswap64(x.low);
    tc_copy(bytes, &high, 8);
    __asm__("" : : : "memory");
    tc_copy(bytes + 8, &low, 8);
}

/* ---- A counter in TK1: PMAC1 and ZAE's keystream --------------------------------------------- */

/* If a batch starts at a multiple of 8, a block's number is the batch's XOR the lane's, and h has
 * order 8. So the lanes' parts are one table, and a round is one XOR and one AESENC per block. */
typedef struct {
    tc_vector keys[17], lane_parts[8][LANES];
} counted;

/* `one` is the counter's lowest bit in TK1. */
TC_X86 static void start_counted(counted *c, const tc_deoxys_key *key, tc_vector tk1, tc_vector tk2,
                                 tc_vector one) {
    tc_vector lane = _mm_setzero_si128();
    fold_tweak(c->keys, key, tk1, tk2);
    for (unsigned j = 0; j < LANES; j++, lane = _mm_add_epi8(lane, one)) {
        c->lane_parts[0][j] = lane;
        for (unsigned k = 1; k < 8; k++)
            c->lane_parts[k][j] = permute(c->lane_parts[k - 1][j]);
    }
    __asm__("" : : "r"(c) : "memory");
}

/* Encrypts eight blocks that stand `stride` bytes apart. */
TC_X86_INLINE void run_counted(tc_vector x[LANES], const counted *c, unsigned rounds,
                               tc_vector batch_part, const uint8_t *in, size_t stride) {
    TC_X86_UNROLL
    for (unsigned k = 0; k <= rounds; k++, batch_part = permute(batch_part)) {
        tc_vector shared = tc_vxor(fetch(&c->keys[k]), batch_part);
        EACH_LANE(j) {
            tc_vector round_key = j ? tc_vxor(shared, c->lane_parts[k % 8][j]) : shared;
            x[j] = k ? _mm_aesenc_si128(x[j], round_key)
                     : tc_vxor(tc_vload(in + stride * j), round_key);
        }
    }
}

TC_X86_INLINE size_t pmac1(const void *key, uint8_t sum[16], uint32_t first, const uint8_t *in,
                           size_t count) {
    tc_vector x[LANES], total = tc_vload(sum);
    counted c;
    count -= count % LANES;
    if (!count)
        return 0;
    start_counted(&c, key, _mm_setr_epi32(0, 0, 0, 2 << 24), _mm_setzero_si128(),
                  _mm_setr_epi32(0, 0, 0, 1 << 8));
    for (size_t i = 0; i < count; i += LANES) {
        tc_vector number = _mm_slli_si128(_mm_cvtsi32_si128((int)(first + i)), 13);
        run_counted(x, &c, 14, number, in + 16 * i, 16);
        EACH_LANE(j) total = tc_vxor(total, x[j]);
    }
    tc_vstore(sum, total);
    tc_wipe(c.keys, sizeof c.keys);
    return count;
}

/* The counter stands above the domain byte. */
TC_INLINE element advance(element tk1, uint64_t blocks) {
    uint64_t low = tk1.low + (blocks << 8);
    return (element){tk1.high + (low < tk1.low), low};
}

TC_X86_INLINE tc_vector as_vector(element x) {
    return _mm_shuffle_epi8(_mm_set_epi64x((long long)x.high, (long long)x.low), tc_vorder(1));
}

/* With TK2, the count in TK1 starts at zero, and no message is long enough to carry out of it. */
TC_X86_INLINE size_t keystream(const tc_deoxys_key *key, unsigned rounds, tc_vector tk2,
                               uint8_t tk1[16], const uint8_t *input, const uint8_t *in,
                               uint8_t *out, size_t count) {
    element last = load_element(tk1);
    tc_vector x[LANES];
    counted c;
    size_t i = 0;
    for (; (last.low >> 8) % LANES != LANES - 1; i++) {
        last = advance(last, 1);
        tc_vector stream = encrypt_block(key, rounds, as_vector(last), tk2, tc_vload(input));
        tc_vstore(out + 16 * i, tc_vxor(tc_vload(in + 16 * i), stream));
    }
    start_counted(&c, key, _mm_setzero_si128(), tk2, _mm_setr_epi32(0, 0, 0, 1 << 16));
    for (; count - i >= LANES; i += LANES, last = advance(last, LANES)) {
        run_counted(x, &c, rounds, as_vector(advance(last, 1)), input, 0);
        EACH_LANE(j) tc_vstore(out + 16 * (i + j), tc_vxor(tc_vload(in + 16 * (i + j)), x[j]));
    }
    store_element(tk1, last);
    tc_wipe(c.keys, sizeof c.keys);
    return i;
}

TC_X86_INLINE size_t any_keystream(const void *expanded, uint8_t *tweak, const uint8_t *input,
                                   const uint8_t *in, uint8_t *out, size_t count) {
    const tc_deoxys_key *key = expanded;
    if (count < 2 * LANES)
        return 0;
    if (key->rounds == 16)
        return keystream(key, 16, tc_vload(tweak), tweak + 16, input, in, out, count);
    /* The counter comes from the tag, which is sent in the clear. It decides where batches start.
     */
    TC_DECLASSIFY(tweak, 16);
    return keystream(key, 14, _mm_setzero_si128(), tweak, input, in, out, count);
}

/* ---- Eight unrelated tweaks: ZHASH ----------------------------------------------------------- */

/* h^4 exchanges the halves of a word, which commutes with the AES round. Exchanging the state's
 * halves every fourth round instead leaves TK1 with four forms rather than eight. */
typedef struct {
    tc_vector keys[17];
    tc_vector tweaks[17][LANES]; /* without TK2, only the first four rows */
} schedule;

TC_X86 static void start_schedule(schedule *s, const tc_deoxys_key *key) {
    fold_tweak(s->keys, key, _mm_setr_epi32(0, 0, 0, TC_ZMAC_HASH << 24), _mm_setzero_si128());
    for (unsigned k = 0; k <= key->rounds; k++)
        if (k & 4)
            s->keys[k] = tc_vswap_halves(s->keys[k]);
    __asm__("" : : "r"(s) : "memory");
}

/* These two fill lane j and return what it adds before round 1. */
TC_X86_INLINE tc_vector set_tk1(schedule *s, unsigned j, tc_vector tk1) {
    tc_vector word = s->tweaks[0][j] = tk1;
    TC_X86_UNROLL
    for (unsigned k = 1; k < 4; k++)
        s->tweaks[k][j] = word = permute(word);
    return tc_vxor(tk1, s->keys[0]);
}

/* The LFSR's polynomial is x^8 + x^2 + 1, so from the eighth step on each costs one XOR. */
TC_X86_INLINE tc_vector set_tk1_and_tk2(schedule *s, unsigned j, tc_vector tk1, tc_vector tk2) {
    tc_vector steps[17], orders[4];
    steps[0] = tk2, orders[0] = tc_vorder(0);
    TC_X86_UNROLL
    for (unsigned k = 1; k <= 16; k++) {
        if (k < 4)
            orders[k] = permute(orders[k - 1]);
        steps[k] = k < 8 ? step_tk2(steps[k - 1]) : tc_vxor(steps[k - 8], steps[k - 6]);
        tc_vector word = tc_vxor(tk1, steps[k]);
        s->tweaks[k][j] = k % 4 ? _mm_shuffle_epi8(word, orders[k % 4]) : word;
    }
    return tc_vxor(tc_vxor(tk1, tk2), s->keys[0]);
}

TC_X86_INLINE void run_round(tc_vector x[LANES], const schedule *s, unsigned k, int with_tk2) {
    tc_vector key = fetch(&s->keys[k]);
    EACH_LANE(j) {
        if (k % 4 == 0)
            x[j] = tc_vswap_halves(x[j]);
        x[j] = _mm_aesenc_si128(x[j], tc_vxor(key, s->tweaks[with_tk2 ? k : k % 4][j]));
    }
}

/* From C, compilers make this a SHLD, which AMD's processors run slowly. */
TC_INLINE element twice(element x) {
    uint64_t reduction;
    __asm__("add %0, %0; adc %1, %1; sbb %k2, %k2; and $0x87, %k2; xor %2, %0"
            : "+r"(x.low), "+r"(x.high), "=r"(reduction)
            :
            : "cc");
    return x;
}

TC_INLINE element horner(element sum, const uint8_t bytes[16]) {
    element term = load_element(bytes);
    return twice((element){sum.high ^ term.high, sum.low ^ term.low});
}

/* Adds now. Otherwise a compiler may keep every term on the stack until the loop's end. */
TC_X86_INLINE tc_vector accumulate(tc_vector sum, tc_vector term) {
    sum = tc_vxor(sum, term);
    __asm__ volatile("" : "+x"(sum));
    return sum;
}

/* The rounds of one batch overlap with the masks of the next and with U's step for the last. */
TC_X86_INLINE void zhash(schedule *s, unsigned rounds, tc_zmac_state *state, const uint8_t *in,
                         size_t count) {
    const int with_tk2 = rounds == 16;
    const size_t block = with_tk2 ? 47 : 31;
    /* A block's last 16 bytes are TK1's 15, after one that is not. This shuffle drops that one. */
    const tc_vector drop = _mm_setr_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, -1);
    struct {
        uint8_t left[16 * LANES], right[16 * LANES], outputs[16 * LANES];
    } t;
    const uint8_t *right_as_tail = (const uint8_t *)&t + sizeof t.left - 1;
    element left = load_element(state->left), right = load_element(state->right);
    /* U joins the first output, so that the steps before there are any can run on zeros. */
    element u = {0, 0};
    tc_vector earlier_u = tc_vload(state->u);
    tc_vector v = tc_vload(state->v), tails = _mm_setzero_si128();

    for (unsigned j = 0; j < LANES; j++, left = twice(left), right = twice(right)) {
        store_element(t.left + 16 * j, left);
        store_element(t.right + 16 * j, right);
    }
    tc_fill(t.outputs, 0, sizeof t.outputs);
    __asm__("" : : "r"(&t) : "memory");
    for (size_t i = 0; i < count; i += LANES) {
        tc_vector x[LANES];
        EACH_LANE(j) {
            const uint8_t *p = in + block * (i + j);
            tc_vector tail = tc_vload(p + block - 16);
            tails = accumulate(tails, tail);
            if (with_tk2) {
                tc_vector middle = tc_vload(p + 16);
                v = accumulate(v, middle);
                x[j] = set_tk1_and_tk2(s, j, _mm_shuffle_epi8(tail, drop),
                                       tc_vxor(middle, tc_vload(t.right + 16 * j)));
            } else {
                tail = tc_vxor(tail, tc_vload(right_as_tail + 16 * j));
                x[j] = set_tk1(s, j, _mm_shuffle_epi8(tail, drop));
            }
            x[j] = tc_vxor(x[j], tc_vxor(tc_vload(p), tc_vload(t.left + 16 * j)));
        }
        TC_X86_UNROLL
        for (unsigned k = 1; k <= rounds; k++) {
            run_round(x, s, k, with_tk2);
            if (k <= LANES) {
                store_element(t.left + 16 * (k - 1), left);
                store_element(t.right + 16 * (k - 1), right);
                left = twice(left), right = twice(right);
                u = horner(u, t.outputs + 16 * (k - 1));
            }
        }
        EACH_LANE(j) {
            if (rounds & 4)
                x[j] = tc_vswap_halves(x[j]);
            v = tc_vxor(v, x[j]);
            tc_vstore(t.outputs + 16 * j, j ? x[j] : tc_vxor(x[j], earlier_u));
        }
        earlier_u = _mm_setzero_si128();
    }
    for (unsigned j = 0; j < LANES; j++)
        u = horner(u, t.outputs + 16 * j);

    uint8_t *v_tail = state->v + (with_tk2 ? 16 : 0);
    tc_vstore(state->v, v);
    tc_vstore(v_tail, tc_vxor(tc_vload(v_tail), _mm_shuffle_epi8(tails, drop)));
    store_element(state->u, u);
    tc_copy(state->left, t.left, 16);
    tc_copy(state->right, t.right, 16);
    tc_wipe(&t, sizeof t);
}

TC_X86_INLINE size_t any_zhash(const void *expanded, tc_zmac_state *state, const uint8_t *in,
                               size_t count) {
    const tc_deoxys_key *key = expanded;
    schedule s;
    count -= count % LANES;
    if (!count)
        return 0;
    start_schedule(&s, key);
    if (key->rounds == 14)
        zhash(&s, 14, state, in, count);
    else
        zhash(&s, 16, state, in, count);
    tc_wipe(&s, sizeof s.keys + (key->rounds == 16 ? 17 : 4) * sizeof s.tweaks[0]);
    return count;
}

EXPORT_LOOP(tc_deoxys_ni_pmac1, pmac1,
            (const void *key, uint8_t sum[16], uint32_t first, const uint8_t *in, size_t count),
            (key, sum, first, in, count))
EXPORT_LOOP(tc_deoxys_ni_keystream, any_keystream,
            (const void *key, uint8_t *tweak, const uint8_t *input, const uint8_t *in, uint8_t *out,
             size_t count),
            (key, tweak, input, in, out, count))
EXPORT_LOOP(tc_deoxys_ni_zhash, any_zhash,
            (const void *key, tc_zmac_state *state, const uint8_t *in, size_t count),
            (key, state, in, count))

#endif
