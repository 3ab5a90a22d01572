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

/* ---- A whole ForkSkinny-64-192 call, for skinny_fast64.c ----------------------------------------
 *
 * The tweak's first eight pairs wait on the stack, and meet the key's only in registers. That
 * spares storing, loading and wiping a table of round keys. r0 is scratch here.
 */

.macro add_tweak t0, t1, t2, t3
    eor     r6, r6, \t0
    eor     r7, r7, \t1
    eor     r8, r8, \t2
    eor     r9, r9, \t3
.endm

/* Pairs 8 to 15 are eight LFSR steps on. The rest are 16 on, which is one, as the period is 15. */
.macro next_keys
  .set AT, 0
  .irp key, r6, r7, r8, r9
    ldr     \key, [r1, #16 * PAIR + AT]
    .set AT, AT + 4
  .endr
  .set AT, 16 * (PAIR % 8)
    ldr     r0, [sp, #AT]
    ldr     r10, [sp, #AT + 4]
    ldr     r11, [sp, #AT + 8]
    ldr     r12, [sp, #AT + 12]
  .if PAIR < 8
    add_tweak r0, r10, r11, r12
  .elseif PAIR < 16
    eor     r10, r10, r12
    eor     r0, r0, r11
    eor     r11, r11, r10
    eor     r12, r12, r0
    add_tweak r11, r0, r10, r12
  .else
    eor     r0, r0, r12
    add_tweak r10, r11, r12, r0
  .endif
  .set PAIR, PAIR + 1
.endm

/* Copies lane 0 to lane 1, which also gets its word of the sliced branch constant. */
.macro branch x, constant
    movw    r12, #\constant & 0xffff
    movt    r12, #\constant >> 16
    and     \x, \x, #0x55555555
    add     \x, \x, \x, lsl #1
    eor     \x, \x, r12
.endm

.set TWEAK_BYTES, 8 * 16

TC_FUNCTION(tc_skinny64_fork)
    push    {r0, r4-r11, lr}
    sub     sp, #TWEAK_BYTES
    mov     r4, r0
    mov     r5, r1
    mov     r0, sp
    bl      tc_skinny64_slice_tk3
    mov     r1, r5
    ldm     r4, {r2-r5}
    mov     lr, #0xf0f0f0f0
  .set PAIR, 0
  .rept 10
    next_keys
    substitute4 0, 2, 0
    mix     3, 2, 1
    .if PAIR == 9                           /* 17 rounds are done */
    branch  r2, 0x080aa88a
    branch  r3, 0x02a80a0a
    branch  r4, 0xa82a0a00
    branch  r5, 0x222a00a8
    .endif
    substitute4 1, 18, 1
    mix     1, 3, 1
    next_keys
    substitute4 0, 18, 3
    mix     1, 1, 2
    substitute4 1, 10, 2
    mix     0, 0, 3
  .endr
    movs    r0, #0
  .set AT, 0
  .rept TWEAK_BYTES / 4
    str     r0, [sp, #AT]
    .set AT, AT + 4
  .endr
    add     sp, #TWEAK_BYTES
    pop     {r0}
    stm     r0, {r2-r5}
    pop     {r4-r11, pc}
TC_END(tc_skinny64_fork)

#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif
