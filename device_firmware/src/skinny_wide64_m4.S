/* The inner loops of skinny_wide64.c for the Cortex-M4. Its keys are in skinny_schedule_m4.S. */
#include "target.h"

#if TC_CORTEX_M4 && !defined(TC_PROFILE_SMALL)
    .syntax unified
    .thumb

/* ---- Rounds -------------------------------------------------------------------------------------
 *
 * Twelve registers hold rows 0, 2 and 3, and r0 and r1 are scratch. That leaves none for a pointer
 * or a counter, so the rounds are unrolled and their wide_work lies at sp. Row 1 waits there, with
 * its S-box already applied.
 */

.set ROW1, 0
.set SPARE_ROW, 16
.set SUM, 32
.set IN, 40
.set OUT, 44
.set KEYS, 48
.set WORK_BYTES, KEYS + 40 * 32

/* out = x ^ (a op b) */
.macro gate out, x, op, a, b
    \op     r0, \a, \b
    eor     \out, \x, r0
.endm

/* Both S-boxes leave bits 0 to 3 in x1, x2, x3, x0. */
.macro sbox x0, x1, x2, x3
    gate    \x0, \x0, orr, \x3, \x2
    gate    \x3, \x3, orr, \x2, \x1
    gate    \x2, \x2, bic, \x0, \x1
    gate    \x1, \x1, and, \x0, \x3
.endm

.macro complemented_sbox x0, x1, x2, x3
    gate    \x0, \x0, and, \x3, \x2
    gate    \x3, \x3, and, \x2, \x1
    gate    \x2, \x2, and, \x0, \x1
    gate    \x1, \x1, and, \x0, \x3
.endm

/* Stores the S-box of a row, and leaves the row as it is. */
.macro store_sbox x0, x1, x2, x3, at
    gate    r1, \x0, orr, \x3, \x2
    str     r1, [sp, #\at + 12]
    gate    r0, \x3, orr, \x2, \x1
    str     r0, [sp, #\at + 8]
    gate    r0, \x1, and, r1, r0
    str     r0, [sp, #\at]
    gate    r0, \x2, bic, r1, \x1
    str     r0, [sp, #\at + 4]
.endm

.macro row op, x0, x1, x2, x3, at
    \op     \x0, [sp, #\at]
    \op     \x1, [sp, #\at + 4]
    \op     \x2, [sp, #\at + 8]
    \op     \x3, [sp, #\at + 12]
.endm

.macro add_keys x, y, at
    ldr     r0, [sp, #KEY + \at]
    ldr     r1, [sp, #KEY + \at + 4]
    eor     \x, \x, r0
    eor     \y, \y, r1
.endm

/* ShiftRows and MixColumns on one bit, with the key of row 1. */
.macro mix a, c, d, bit, row1
    ldr     r0, [sp, #KEY + 16 + 4 * \bit]
    ldr     r1, [sp, #\row1 + 4 * \bit]
    eor     \a, \a, \c, ror #16
    eor     \d, \a, \d, ror #8
    eor     \c, r0, \c, ror #16
    eor     \c, \c, r1, ror #24
.endm

/* Rows 0, 2 and 3 come in a, c and d, and leave in d, c and a, with their bits renamed as by the
 * S-box. Row 1 changes slots, because its successor is ready before it is needed. */
.macro round a0, a1, a2, a3, c0, c1, c2, c3, d0, d1, d2, d3, from, to
    sbox    \a0, \a1, \a2, \a3
    add_keys \a1, \a2, 0
    add_keys \a3, \a0, 8
  .if KEY + 32 < WORK_BYTES
    store_sbox \a1, \a2, \a3, \a0, \to
  .else
    row     str, \a1, \a2, \a3, \a0, \to
  .endif
    complemented_sbox \c0, \c1, \c2, \c3
    eor     \c2, \c2, #0xff
    complemented_sbox \d0, \d1, \d2, \d3
    mix     \a1, \c1, \d1, 0, \from
    mix     \a2, \c2, \d2, 1, \from
    mix     \a3, \c3, \d3, 2, \from
    mix     \a0, \c0, \d0, 3, \from
  .set KEY, KEY + 32
.endm

.macro swap_bits a, b, mask, distance
    eor     r0, \b, \a, lsr #\distance
    and     r0, r0, #\mask
    eor     \b, \b, r0
    eor     \a, \a, r0, lsl #\distance
.endm

/* Exchanges the three bits of the block's number with the low three of the position. */
.macro transpose w0, w1, w2, w3, w4, w5, w6, w7
    swap_bits \w0, \w1, 0x55555555, 1
    swap_bits \w2, \w3, 0x55555555, 1
    swap_bits \w4, \w5, 0x55555555, 1
    swap_bits \w6, \w7, 0x55555555, 1
    swap_bits \w0, \w2, 0x33333333, 2
    swap_bits \w1, \w3, 0x33333333, 2
    swap_bits \w4, \w6, 0x33333333, 2
    swap_bits \w5, \w7, 0x33333333, 2
    swap_bits \w0, \w4, 0x0f0f0f0f, 4
    swap_bits \w1, \w5, 0x0f0f0f0f, 4
    swap_bits \w2, \w6, 0x0f0f0f0f, 4
    swap_bits \w3, \w7, 0x0f0f0f0f, 4
.endm

/* The exchanges at distances 8 and 16, and their inverse. */
.macro to_rows a, b
    eor     r0, \b, \a, lsr #8
    and     r0, r0, #0x00ff00ff
    eor     \b, \b, r0
    eor     r0, \a, r0, lsl #8
    pkhbt   \a, r0, \b, lsl #16
    pkhtb   \b, \b, r0, asr #16
.endm

.macro from_rows a, b
    pkhbt   r0, \a, \b, lsl #16
    pkhtb   \b, \b, \a, asr #16
    eor     \a, \b, r0, lsr #8
    and     \a, \a, #0x00ff00ff
    eor     \b, \b, \a
    eor     \a, r0, \a, lsl #8
.endm

/* Loads or stores the word at `half` of each block at r1, and adds it to the sum. Rows 2 and 3,
 * which are half 4, are complemented in registers. */
.macro transfer op, half, words:vararg
  .ifc \op, str
    complement \half, \words
  .endif
    ldr     r0, [sp, #SUM + \half]
  .set AT, \half
  .irp word, \words
    \op     \word, [r1, #AT]
    .set AT, AT + 8
  .endr
  .irp word, \words
    eor     r0, r0, \word
  .endr
    str     r0, [sp, #SUM + \half]
  .ifc \op, ldr
    complement \half, \words
  .endif
.endm

.macro complement half, words:vararg
  .if \half
    .irp word, \words
    mvn     \word, \word
    .endr
  .endif
.endm

/* Two rows of every block, the first in p and the second in q. */
.macro slice half, p0, p1, p2, p3, q0, q1, q2, q3
    ldr     r1, [sp, #IN]
    transfer ldr, \half, \q0, \q1, \q2, \q3, \p0, \p1, \p2, \p3
    transpose \q0, \q1, \q2, \q3, \p0, \p1, \p2, \p3
    to_rows \p0, \q0
    to_rows \p1, \q1
    to_rows \p2, \q2
    to_rows \p3, \q3
.endm

.macro unslice half, p0, p1, p2, p3, q0, q1, q2, q3
    from_rows \p0, \q0
    from_rows \p1, \q1
    from_rows \p2, \q2
    from_rows \p3, \q3
    transpose \q0, \q1, \q2, \q3, \p0, \p1, \p2, \p3
    transfer str, \half, \q0, \q1, \q2, \q3, \p0, \p1, \p2, \p3
.endm

TC_FUNCTION(tc_skinny64_run_batches)
    push    {r0, r4-r11, lr}
    sub     sp, #WORK_BYTES
    mov     r1, sp
    bl      tc_skinny64_first_batch
    .balign 4
0:  slice   0, r2, r3, r4, r5, r6, r7, r8, r9
    store_sbox r6, r7, r8, r9, ROW1
    slice   4, r6, r7, r8, r9, r10, r11, r12, lr
  .set KEY, KEYS
  .rept 10
    round   r2, r3, r4, r5,     r6, r7, r8, r9,   r10, r11, r12, lr,   ROW1, SPARE_ROW
    round   r11, r12, lr, r10,  r7, r8, r9, r6,   r3, r4, r5, r2,      SPARE_ROW, ROW1
    round   r4, r5, r2, r3,     r8, r9, r6, r7,   r12, lr, r10, r11,   ROW1, SPARE_ROW
    round   lr, r10, r11, r12,  r9, r6, r7, r8,   r5, r2, r3, r4,      SPARE_ROW, ROW1
  .endr
    ldr     r1, [sp, #OUT]
    unslice 4, r6, r7, r8, r9, r10, r11, r12, lr
    row     ldr, r6, r7, r8, r9, ROW1
    unslice 0, r2, r3, r4, r5, r6, r7, r8, r9
    ldr     r0, [sp, #WORK_BYTES]
    mov     r1, sp
    bl      tc_skinny64_next_batch
    cmp     r0, #0
    bne     0b
    add     sp, #WORK_BYTES
    pop     {r0, r4-r11, pc}
TC_END(tc_skinny64_run_batches)

/* ---- The counter ----------------------------------------------------------------------------- */

/* Step t of the LFSR, whose bits are in the low bytes of b0 to b3. Its offset is in lr. */
.macro add_cell_step t, b0, b1, b2, b3
    add     r12, lr, r0
    ldrb    r6, [r12, #64 * (\t)]
    ldrb    r7, [r12, #64 * (\t) + 4]
    ldrb    r8, [r12, #64 * (\t) + 8]
    ldrb    r9, [r12, #64 * (\t) + 12]
    ldrb    lr, [r1, #\t + 1]
    eors    r6, \b0
    eors    r7, \b1
    eor     r8, \b2
    eor     r9, \b3
    strb    r6, [r12, #64 * (\t)]
    strb    r7, [r12, #64 * (\t) + 4]
    strb    r8, [r12, #64 * (\t) + 8]
    strb    r9, [r12, #64 * (\t) + 12]
    eors    \b0, \b3
.endm

TC_FUNCTION(tc_skinny64_add_cell)
    push    {r4-r9, lr}
    ldrb    lr, [r1]
    lsrs    r3, r2, #8
    lsrs    r4, r2, #16
    lsrs    r5, r2, #24
  .irp t, 0, 4, 8, 12, 16
    add_cell_step \t, r2, r3, r4, r5
    add_cell_step \t+1, r3, r4, r5, r2
    add_cell_step \t+2, r4, r5, r2, r3
    add_cell_step \t+3, r5, r2, r3, r4
  .endr
    pop     {r4-r9, pc}
TC_END(tc_skinny64_add_cell)

/* `op` for each bit that is set in CELL. */
.macro set_bits op, operand
  .set BIT, 0
  .irp byte, r3, r4, r5, r6
    .if CELL & (1 << BIT)
      .ifc \op, eors
    eors    \byte, \operand
      .else
    \op     \byte, [\operand, #64 * STEP + 4 * BIT]
      .endif
    .endif
    .set BIT, BIT + 1
  .endr
.endm

/* The same for a cell that is `value` in the blocks of r2 and zero in the others. The assembler
 * runs the LFSR, and leaves out the bits that are zero, which is nearly half of them. */
.macro add_known_cell value
    push    {r4-r6, lr}
    ldrb    lr, [r1]
  .set CELL, \value
  .set STEP, 0
  .rept 20
    add     r12, lr, r0
    set_bits ldrb, r12
    ldrb    lr, [r1, #STEP + 1]
    set_bits eors, r2
    set_bits strb, r12
    .set CELL, (CELL >> 1) | (((CELL << 3) ^ CELL) & 8)
    .set STEP, STEP + 1
  .endr
    pop     {r4-r6, pc}
.endm

TC_FUNCTION(tc_skinny64_add_cell_8)
    add_known_cell 8
TC_END(tc_skinny64_add_cell_8)

TC_FUNCTION(tc_skinny64_add_cell_12)
    add_known_cell 12
TC_END(tc_skinny64_add_cell_12)

#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif
