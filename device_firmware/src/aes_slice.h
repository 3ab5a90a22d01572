/* The AES round on two blocks at once, as eight bit planes. AES-128, 4rAES and Deoxys-BC share it.
 *
 * Plane i holds bit i of all 32 bytes: the byte in row r and column c of block b is at position
 * 8r + 2c + b. We call b the lane.
 *
 * ShiftRows is never carried out (fixslicing; Adomnicai and Peyrin, TCHES 2021). After k rounds the
 * byte that belongs in column c of row r stands in column c + kr instead. We call k mod 4 the
 * frame. MixColumns has one form per frame, and round keys are stored in the frame that they meet.
 *
 * SubBytes leaves out its constant 0x63. That constant passes through MixColumns unchanged, so the
 * round key that follows supplies it.
 *
 * A call on one block costs as much as a call on two. GCM, GCM-SIV, Jolteon, ZMAC, ZAE, PMAC1 and
 * MT-MAC fill both lanes with consecutive blocks, and Umbreon with its two legs. CMAC, PC-MAC,
 * Espeon and the inverse cipher use one lane.
 *
 * The fast profile unrolls the loops over planes, and on the Cortex-M4 has whole rounds in
 * assembly. The small one has a single MixColumns for all frames, and only SubBytes in
 * assembly. */
#ifndef TC_AES_SLICE_H
#define TC_AES_SLICE_H

#if defined(__ARM_ARCH_7EM__) && defined(__GNUC__) && !defined(TC_PORTABLE)
#define TC_SLICE_ASSEMBLY
#ifndef TC_PROFILE_SMALL
#define TC_SLICE_ROUNDS_ASSEMBLY
#endif
#endif

#ifndef __ASSEMBLER__
#include "bytes.h"

/* The profiles differ in whether the loops over planes are unrolled. */
#if defined(TC_PROFILE_SMALL) || !defined(__GNUC__)
#define TC_SLICE_UNROLL
#else
#define TC_SLICE_UNROLL _Pragma("GCC unroll 8")
#endif

/* A round key is the same in both lanes, so word i holds plane 2i in the place of lane 0 and plane
 * 2i + 1 in that of lane 1. Where AES-NI is in use it is the plain 16 bytes instead. */
typedef struct {
    uint32_t words[4];
} tc_aes_round_key;

/* Position (r, c) of the result is position (r + rows, c + columns) of x, modulo 4. */
TC_INLINE uint32_t tc_slice_move(uint32_t x, unsigned rows, unsigned columns) {
    unsigned bits = 2 * (columns & 3);
    uint32_t wrapping = x & ((1u << bits) - 1) * 0x01010101u;
    return tc_ror32((x ^ wrapping) | tc_ror32(wrapping, 24), 8 * rows + bits);
}

/* Between blocks and planes in frame 0. For one block, pass it for both lanes: lane 0 is stored
 * last. Unpacking leaves the blocks' words in q. */
void tc_slice_pack(uint32_t q[8], const uint8_t lane0[16], const uint8_t lane1[16]);
void tc_slice_unpack(uint8_t lane0[16], uint8_t lane1[16], uint32_t q[8]);

/* Moves from frame k to frame k - steps, by doing ShiftRows `steps` times. */
void tc_slice_shift_rows(uint32_t q[8], unsigned steps);

/* SubBytes without its constant, the inverse of that, and the constant. */
void tc_slice_sub_bytes(uint32_t q[8]);
void tc_slice_inverse_sub_bytes(uint32_t q[8]);
void tc_slice_add_63(uint32_t q[8]);

/* Makes lane 0 of q, which is in frame 0 and is overwritten, the key that follows round k. */
void tc_slice_make_key(tc_aes_round_key *key, unsigned k, uint32_t q[8]);
void tc_slice_add_key(uint32_t q[8], const tc_aes_round_key *key);

/* Rounds first to last, where 1 <= first <= last. Round k is SubBytes, MixColumns in frame k, and
 * the addition of keys[k]. */
void tc_slice_rounds(uint32_t q[8], const tc_aes_round_key *keys, unsigned first, unsigned last);
void tc_slice_inverse_round(uint32_t q[8], unsigned k, const tc_aes_round_key *key);
#endif

#endif
