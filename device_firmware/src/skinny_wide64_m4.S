/* The inner loops of skinny_wide64.c for the Cortex-M4. */
#include "target.h"

#if TC_CORTEX_M4 && !defined(TC_PROFILE_SMALL)
    .syntax unified
    .thumb

/* ---- Rounds -------------------------------------------------------------------------------------
 *
 * Three sets of four registers hold rows 0 and 2 and whatever is in use; rows 1 and 3 wait on the
 * stack. lr points to the keys.
 */

/* x ^= a op b */
.macro gate x, op, a, b
    \op     r12, \a, \b
    eor     \x, \x, r12
.endm

/* Both S-boxes leave bits 0 to 3 in x1, x2, x3, x0. */
.macro sbox x0, x1, x2, x3
    gate    \x0, orr, \x3, \x2
    gate    \x3, orr, \x2, \x1
    gate    \x2, bic, \x0, \x1
    gate    \x1, and, \x0, \x3
.endm

.macro complemented_sbox x0, x1, x2, x3
    gate    \x0, and, \x3, \x2
    gate    \x3, and, \x2, \x1
    gate    \x2, and, \x0, \x1
    gate    \x1, and, \x0, \x3
.endm

/* x ^= y rotated left */
.macro add_row x0, x1, x2, x3, y0, y1, y2, y3, left
    eor     \x0, \x0, \y0, ror #32 - \left
    eor     \x1, \x1, \y1, ror #32 - \left
    eor     \x2, \x2, \y2, ror #32 - \left
    eor     \x3, \x3, \y3, ror #32 - \left
.endm

.macro store_row x0, x1, x2, x3, at
    str     \x0, [sp, #\at]
    str     \x1, [sp, #\at + 4]
    str     \x2, [sp, #\at + 8]
    str     \x3, [sp, #\at + 12]
.endm

.macro load_row x0, x1, x2, x3, at
    ldr     \x0, [sp, #\at]
    ldr     \x1, [sp, #\at + 4]
    ldr     \x2, [sp, #\at + 8]
    ldr     \x3, [sp, #\at + 12]
.endm

/* Row 0 is in p and row 2 in q; afterwards they are in f, which is free now, and in p. Row 1 moves
 * from one stack slot to another, because its successor is ready before it is needed. */
.macro round p0, p1, p2, p3, q0, q1, q2, q3, f0, f1, f2, f3, from, to
    sbox    \p0, \p1, \p2, \p3
    ldm     lr!, {\f0, \f1, \f2, \f3}
    eor     \f0, \f0, \p1
    eor     \f1, \f1, \p2
    eor     \f2, \f2, \p3
    eor     \f3, \f3, \p0
    store_row \f0, \f1, \f2, \f3, \to
    complemented_sbox \q0, \q1, \q2, \q3
    eor     \q2, \q2, #0xff
    ldm     lr!, {\p0, \p1, \p2, \p3}
    add_row \p0, \p1, \p2, \p3, \q1, \q2, \q3, \q0, 16
    add_row \f0, \f1, \f2, \f3, \q1, \q2, \q3, \q0, 16
    load_row \q0, \q1, \q2, \q3, \from
    sbox    \q0, \q1, \q2, \q3
    add_row \p0, \p1, \p2, \p3, \q1, \q2, \q3, \q0, 8
    load_row \q0, \q1, \q2, \q3, ROW3
    store_row \f0, \f1, \f2, \f3, ROW3
    complemented_sbox \q0, \q1, \q2, \q3
    add_row \f0, \f1, \f2, \f3, \q1, \q2, \q3, \q0, 24
.endm

#define A r0, r1, r2, r3
#define B r4, r5, r6, r7
#define C r8, r9, r10, r11
.set ROW1, 0
.set ROW1_NEXT, 16
.set ROW3, 32
.set KEYS_END, 48
.set STATE, 52

/* The register sets come round after three rounds and the slots after two; 40 = 6 * 6 + 4. */
TC_FUNCTION(tc_skinny64_wide_rounds)
    push    {r0, r4-r11, lr}
    sub     sp, #STATE
    mov     lr, r1
    add     r1, r1, #40 * 32
    str     r1, [sp, #KEYS_END]
    mov     r12, r0
    ldm     r12!, {A, B}
    store_row B, ROW1
    ldm     r12, {B, C}
    store_row C, ROW3
    .balign 4
0:  round   A, B, C, ROW1, ROW1_NEXT
    round   C, A, B, ROW1_NEXT, ROW1
    round   B, C, A, ROW1, ROW1_NEXT
    round   A, B, C, ROW1_NEXT, ROW1
    ldr     r12, [sp, #KEYS_END]
    cmp     lr, r12
    beq     1f
    round   C, A, B, ROW1, ROW1_NEXT
    round   B, C, A, ROW1_NEXT, ROW1
    b       0b
1:  ldr     r12, [sp, #STATE]
    stm     r12!, {C}
    load_row B, ROW1
    stm     r12!, {B}
    load_row B, ROW3
    stm     r12, {A, B}
    movs    r0, #0
  .irp at, ROW1, ROW1_NEXT, ROW3
    store_row r0, r0, r0, r0, \at
  .endr
    add     sp, #STATE + 4
    pop     {r4-r11, pc}
TC_END(tc_skinny64_wide_rounds)

/* ---- Keys ------------------------------------------------------------------------------------ */

/* All ones in the bytes where the key's bit is set (and) or clear (bic). lr is 0x01010101. */
.macro spread op, key, bit, at
  .if \bit
    \op     r2, lr, \key, ror #\bit
  .else
    \op     r2, lr, \key
  .endif
    rsb     r2, r2, r2, lsl #8
    str     r2, [r0, #\at]
.endm

.macro spread_row bit, at
    spread  and, r4, \bit, \at
    spread  and, r5, \bit, \at+4
    spread  bic, r6, \bit, \at+8
    spread  bic, r7, \bit, \at+12
.endm

/* Row 1 has drifted by 0, 2, 2 and 1 bytes in the four phases, and is wanted at 1. */
TC_FUNCTION(tc_skinny64_spread_keys)
    push    {r4-r7, lr}
    mov     lr, #0x01010101
    add     r3, r1, #20 * 16
0:  ldm     r1!, {r4-r7}
    spread_row 0, 0
    spread_row 26, 16
    spread_row 4, 32
    spread_row 14, 48
    ldm     r1!, {r4-r7}
    spread_row 0, 64
    spread_row 10, 80
    spread_row 4, 96
    spread_row 6, 112
    adds    r0, #128
    cmp     r1, r3
    bne     0b
    pop     {r4-r7, pc}
TC_END(tc_skinny64_spread_keys)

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

#endif
