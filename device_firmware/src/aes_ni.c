#include "aes_ni.h"

#ifdef TC_AESNI

#include <cpuid.h>

#include "transcipher.h"
#include "x86_vector.h"

enum { UNKNOWN, ABSENT, WITH_SSE, WITH_AVX };

static int ask_processor(void) {
    const unsigned needed = bit_AES | bit_PCLMUL | bit_SSSE3;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & needed) != needed)
        return ABSENT;
#ifndef TC_NO_AVX
    const unsigned newer = bit_AVX | bit_OSXSAVE | bit_MOVBE, sse_and_avx_state = 6;
    if ((c & newer) == newer) {
        __asm__ volatile("xgetbv"
                         : "=a"(a), "=d"(d)
                         : "c"(0)); /* the registers that the OS saves */
        if ((a & sse_and_avx_state) == sse_and_avx_state)
            return WITH_AVX;
    }
#endif
    return WITH_SSE;
}

/* CPUID traps in a virtual machine, so its answer is kept. Threads that race store the same. */
static int processor(void) {
    static int known = UNKNOWN;
    int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (answer == UNKNOWN) {
        answer = ask_processor();
        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
    }
    return answer;
}

int tc_aesni_available(void) {
    return processor() != ABSENT;
}

int tc_avx_available(void) {
    return processor() == WITH_AVX;
}

/* With the turned last column in all four, ShiftRows does nothing and AESENCLAST is SubWord. */
TC_X86 void tc_aesni_setup(tc_aes_key *key, const uint8_t secret[16]) {
    tc_vector current = tc_vload(secret);
    tc_vstore(&key->rounds[0], current);
    for (int k = 1, rcon = 1; k <= 10; k++, rcon = rcon << 1 ^ (rcon >> 7) * 0x11b) {
        tc_vector word = _mm_shuffle_epi8(current, _mm_set1_epi32(0x0c0f0e0d));
        current = tc_vxor(current, _mm_slli_si128(current, 4));
        current = tc_vxor(current, _mm_slli_si128(current, 8));
        current = tc_vxor(current, _mm_aesenclast_si128(word, _mm_set1_epi32(rcon)));
        tc_vstore(&key->rounds[k], current);
    }
}

/* Rounds 1 to 10, with `after` added to the result at no cost in latency. */
TC_X86_INLINE tc_vector aes_rounds(const tc_aes_key *key, tc_vector x, tc_vector after) {
    TC_X86_UNROLL
    for (unsigned k = 1; k < 10; k++)
        x = _mm_aesenc_si128(x, tc_vload(&key->rounds[k]));
    return _mm_aesenclast_si128(x, tc_vxor(after, tc_vload(&key->rounds[10])));
}

TC_X86_INLINE tc_vector encrypt_block(const tc_aes_key *key, tc_vector x, tc_vector after) {
    return aes_rounds(key, tc_vxor(x, tc_vload(&key->rounds[0])), after);
}

TC_X86 void tc_aesni_encrypt(const tc_aes_key *key, const uint8_t *in, uint8_t *out, size_t count) {
    for (size_t i = 0; i < count; i++)
        tc_vstore(out + 16 * i, encrypt_block(key, tc_vload(in + 16 * i), _mm_setzero_si128()));
}

TC_X86 void tc_aesni_decrypt(const tc_aes_key *key, const uint8_t in[16], uint8_t out[16]) {
    tc_vector x = tc_vxor(tc_vload(in), tc_vload(&key->rounds[10]));
    for (unsigned k = 9; k; k--)
        x = _mm_aesdec_si128(x, _mm_aesimc_si128(tc_vload(&key->rounds[k])));
    tc_vstore(out, _mm_aesdeclast_si128(x, tc_vload(&key->rounds[0])));
}

/* The blocks are independent and short, so the processor overlaps them by itself. */
TC_X86 void tc_aesni_ctr(const tc_aes_key *key, tc_aes_counter kind, uint8_t block[16],
                         const uint8_t *in, uint8_t *out, size_t size) {
    const tc_vector order = tc_vorder(kind == TC_COUNTER_LAST_BIG_ENDIAN);
    tc_vector counter = _mm_shuffle_epi8(tc_vload(block), order);
    for (size_t at = 0; at < size; at += 16) {
        tc_vector x = _mm_shuffle_epi8(counter, order);
        counter = _mm_add_epi32(counter, _mm_cvtsi32_si128(1));
        if (size - at >= 16) {
            tc_vstore(out + at, encrypt_block(key, x, tc_vload(in + at)));
        } else {
            uint8_t stream[16];
            tc_vstore(stream, encrypt_block(key, x, _mm_setzero_si128()));
            tc_xor(out + at, in + at, stream, size - at);
            tc_wipe(stream, sizeof stream);
        }
    }
    tc_vstore(block, _mm_shuffle_epi8(counter, order));
}

/* 4rAES ends with a bare SubBytes, so a shuffle cancels the ShiftRows of AESENCLAST. */
TC_X86_INLINE tc_vector aes4_rounds(const tc_aes4_key *key, tc_vector x, tc_vector after) {
    const tc_vector unshift = _mm_setr_epi8(0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3);
    TC_X86_UNROLL
    for (unsigned k = 1; k < 4; k++)
        x = _mm_aesenc_si128(x, tc_vload(&key->rounds[k]));
    return _mm_aesenclast_si128(_mm_shuffle_epi8(x, unshift), after);
}

TC_X86_INLINE void pairs(const tc_aes4_key *key, const uint8_t *left, const uint8_t *right,
                         uint8_t *out, unsigned count) {
    tc_vector x[TC_X86_LANES];
    TC_X86_UNROLL
    for (unsigned j = 0; j < count; j++) {
        x[j] = tc_vxor(tc_vload(left + 32 * j), tc_vload(&key->rounds[0]));
        x[j] = aes4_rounds(key, x[j], tc_vload(right + 32 * j));
    }
    TC_X86_UNROLL
    for (unsigned j = 0; j < count; j++)
        tc_vstore(out + 16 * j, x[j]);
}

TC_X86 void tc_aesni_pairs(const tc_aes4_key *key, const uint8_t *left, const uint8_t *right,
                           uint8_t *out, size_t count) {
    size_t i = 0;
    for (; count - i >= TC_X86_LANES; i += TC_X86_LANES)
        pairs(key, left + 32 * i, right + 32 * i, out + 16 * i, TC_X86_LANES);
    for (; i < count; i++)
        pairs(key, left + 32 * i, right + 32 * i, out + 16 * i, 1);
}

/* The chain is serial, so only latency counts. Each block and its call's first key are added by
 * the last round of the call before, which leaves nothing but rounds on the critical path. */
TC_X86 void tc_aesni_chain_absorb(tc_aes_chain *chain, const tc_aes_key *key,
                                  const tc_aes4_key *short_keys, unsigned interval,
                                  const uint8_t *in, size_t count) {
    unsigned phase = chain->phase;
    if (!count)
        return;
    tc_vector x = tc_vxor(tc_vload(chain->value), tc_vload(in));
    x = tc_vxor(x, tc_vload(phase ? short_keys[phase - 1].rounds : key->rounds));
    for (size_t i = 1; i <= count; i++) {
        unsigned next = phase == interval ? 0 : phase + 1;
        tc_vector after = _mm_setzero_si128();
        if (i < count)
            after = tc_vxor(tc_vload(in + 16 * i),
                            tc_vload(next ? short_keys[phase].rounds : key->rounds));
        x = phase ? aes4_rounds(&short_keys[phase - 1], x, after) : aes_rounds(key, x, after);
        phase = next;
    }
    tc_vstore(chain->value, x);
    chain->phase = phase;
}

/* Each fold divides by x^64 modulo POLYVAL's polynomial, whose middle terms are the constant. */
TC_X86 void tc_aesni_polyval(uint32_t sum[4], const uint32_t key[4], int reversed,
                             const uint8_t *in, size_t count) {
    const tc_vector h = tc_vload(key), order = tc_vorder(reversed);
    const tc_vector middle_terms = _mm_slli_epi64(_mm_cvtsi32_si128(0xc2), 56);
    tc_vector x = tc_vload(sum);
    for (size_t i = 0; i < count; i++) {
        x = tc_vxor(x, _mm_shuffle_epi8(tc_vload(in + 16 * i), order));
        tc_vector low = _mm_clmulepi64_si128(x, h, 0x00), high = _mm_clmulepi64_si128(x, h, 0x11);
        tc_vector cross = tc_vxor(_mm_clmulepi64_si128(x, h, 1), _mm_clmulepi64_si128(x, h, 0x10));
        x = tc_vxor(tc_vxor(cross, tc_vswap_halves(low)),
                    _mm_clmulepi64_si128(low, middle_terms, 0));
        x = tc_vxor(tc_vxor(high, tc_vswap_halves(x)), _mm_clmulepi64_si128(x, middle_terms, 0));
    }
    tc_vstore(sum, x);
}

#endif
