/* The forward rounds of skinny_rounds.c for the Cortex-M4. The layout is in skinny_sliced.h.
 *
 *   r0      rounds left        r2-r5   state
 *   r1      round keys         r6-r9   the keys of two rounds
 *   lr      the lower rows     r10-r12 scratch
 */
#include "target.h"

#if TC_CORTEX_M4 && !defined(TC_PROFILE_SMALL)
    .syntax unified
    .thumb

/* out = x rotated left, plus this round's half of the key word, with the lower rows flipped. */
.macro add_key out, x, key, odd, rotation
  .if \odd
    orr     r12, lr, \key, lsr #4
  .else
    orr     r12, lr, \key
  .endif
    eor     \out, r12, \x, ror #32 - \rotation
.endm

.macro add_row x, from, left
    and     r12, \x, #0x03030303 << (2 * \from)
    eor     \x, \x, r12, ror #(32 - (\left)) & 31
.endm

/* Each drift is that of a row after ShiftRows, in bytes. */
.macro mix d1, d2, d3
  .irp x, r2, r3, r4, r5
    add_row \x, 2, 8*(\d1-\d2)-2
    add_row \x, 0, 8*\d2+4
    add_row \x, 2, 8*(\d3-\d2)+2
  .endr
.endm

.macro substitute4 odd, rotation, drift2
    and     r12, r5, r4
    eor     r10, r2, r12                    /* y3 */
    and     r12, r4, r3
    eor     r11, r5, r12                    /* y2 */
    and     r12, r3, r10
    eor     r4, r4, r12                     /* y1 */
    and     r12, r10, r11
    eor     r3, r3, r12                     /* y0 */
    add_key r2, r3, r6, \odd, \rotation
    add_key r3, r4, r7, \odd, \rotation
    add_key r4, r11, r8, \odd, \rotation
    add_key r5, r10, r9, \odd, \rotation
    eor     r3, r3, #0x30 << (8 * \drift2)
.endm

.macro substitute8 odd, rotation, drift2
    and     r12, r5, r5, lsr #1
    and     r12, r12, #0x55555555
    eor     r4, r4, r12                     /* y6, beside x5 */
    and     r10, r3, r3, lsl #1
    eor     r10, r10, r2, lsl #1
    and     r10, r10, #0xaaaaaaaa           /* y5 */
    and     r12, r10, r4, lsl #1
    eor     r4, r4, r12                     /* y6 and y7 */
    and     r11, r3, r2, lsr #1
    eor     r11, r11, r5                    /* y2 */
    and     r12, r10, r3
    eor     r2, r2, r12                     /* y3 */
    and     r12, r4, r11, lsl #1
    eor     r5, r5, r12                     /* y1 */
    and     r12, r4, r4, lsr #1
    eor     r12, r12, r3, lsr #1            /* y4 */
    and     r12, r12, #0x55555555
    orr     r10, r10, r12                   /* y4 and y5 */
    and     r2, r2, #0xaaaaaaaa
    and     r12, r2, r5
    and     r3, r3, #0x55555555
    eor     r3, r3, r12, lsr #1             /* y0 */
    and     r5, r5, #0xaaaaaaaa
    orr     r3, r3, r5                      /* y0 and y1 */
    and     r11, r11, #0x55555555
    orr     r11, r11, r2                    /* y2 and y3 */
    add_key r2, r3, r6, \odd, \rotation
    add_key r3, r11, r7, \odd, \rotation
    add_key r5, r4, r9, \odd, \rotation
    add_key r4, r10, r8, \odd, \rotation
    eor     r2, r2, #0x20 << (8 * \drift2)
.endm

/* The comparison in phase 1 serves two ways out, since the rounds leave the flags alone. */
.macro rounds substitute
    push    {r0, r4-r11, lr}
    mov     lr, #0xf0f0f0f0
    bic     r12, r2, #1
    add     r1, r1, r12, lsl #3
    sub     r12, r3, r12
    lsls    r2, r2, #31
    ldm     r0, {r2-r5}
    mov     r0, r12
    beq     0f
    ldm     r1!, {r6-r9}
    b       1f
    .balign 4
0:  ldm.w   r1!, {r6-r9}
    \substitute 0, 2, 0
    mix     3, 2, 1
1:  cmp.w   r0, #3
    blo.w   9f
    \substitute 1, 18, 1
    mix     1, 3, 1
    ldm     r1!, {r6-r9}
    \substitute 0, 18, 3
    mix     1, 1, 2
    beq.w   9f
    \substitute 1, 10, 2
    mix     0, 0, 3
    subs    r0, #4
    bne.w   0b
9:  pop     {r0}
    stm     r0, {r2-r5}
    pop     {r4-r11, pc}
.endm

TC_FUNCTION(tc_skinny64_rounds)
    rounds  substitute4
TC_END(tc_skinny64_rounds)

TC_FUNCTION(tc_skinny128_rounds)
    rounds  substitute8
TC_END(tc_skinny128_rounds)

#endif
