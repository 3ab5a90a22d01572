/* tc_blake2s_compress of blake2s.c for the Cortex-M4.
 *
 * Rows a, b and d of the working state are in r0-r3, r4-r7 and r8-r11. Row c and the message are on
 * the stack. A rotation is never done on its own: a word of b is kept rotated left by 7 and one of d
 * by 8, and the instruction that next reads it rotates it back.
 */
#include "target.h"

#if TC_CORTEX_M4 && !defined(TC_PROFILE_SMALL)
    .syntax unified
    .thumb

.set ROW_C, 0
.set MESSAGE, 16
.set HASH, 80

/* The last G of a step and the first of the next share a word of c, which stays in lr. */
.macro mix a, b, c, d, x, y, load=1, store=1
    ldr     r12, [sp, #MESSAGE + 4 * \x]
  .if \load
    ldr     lr, [sp, #ROW_C + 4 * \c]
  .endif
    add     \a, r12
    add     \a, \a, \b, ror #7
    eor     \d, \a, \d, ror #8
    add     lr, lr, \d, ror #16
    eor     \b, lr, \b, ror #7
    ldr     r12, [sp, #MESSAGE + 4 * \y]
    add     \a, r12
    add     \a, \a, \b, ror #12
    eor     \d, \a, \d, ror #16
    add     lr, lr, \d, ror #8
    eor     \b, lr, \b, ror #12
  .if \store
    str     lr, [sp, #ROW_C + 4 * \c]
  .endif
.endm

.macro round m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, ma, mb, mc, md, me, mf
    mix     r0, r4, 0, r8, \m0, \m1, 0, 1
    mix     r1, r5, 1, r9, \m2, \m3
    mix     r2, r6, 2, r10, \m4, \m5
    mix     r3, r7, 3, r11, \m6, \m7, 1, 0
    mix     r1, r6, 3, r8, \ma, \mb, 0, 1
    mix     r0, r5, 2, r11, \m8, \m9
    mix     r3, r4, 1, r10, \me, \mf
    mix     r2, r7, 0, r9, \mc, \md, 1, 0
.endm

TC_FUNCTION(tc_blake2s_compress)
    push    {r0, r4-r11, lr}
    add     r12, r0, #96                    /* the end of the block, which follows the chain */
    ldmdb   r12!, {r4-r11}
    push    {r4-r11}
    ldmdb   r12, {r4-r11}
    push    {r4-r11}
    ldm     r2, {r4-r11}                    /* the IV */
    push    {r4-r7}
    mov     lr, r4
    ldrd    r2, r3, [r0, #96]               /* the size */
    eor     r8, r2
    eor     r9, r3
    eor     r10, r1
    ldm     r0, {r0-r7}
  .irp b, r4, r5, r6, r7
    ror     \b, \b, #32 - 7
  .endr
  .irp d, r8, r9, r10, r11
    ror     \d, \d, #32 - 8
  .endr
    round   0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    round   14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3
    round   11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4
    round   7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8
    round   9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13
    round   2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9
    round   12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11
    round   13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10
    round   6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5
    round   10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0
    eor     r4, r4, r8, ror #1
    eor     r5, r5, r9, ror #1
    eor     r6, r6, r10, ror #1
    eor     r7, r7, r11, ror #1
    pop     {r8-r11}
    eor     r0, lr
    eor     r1, r9
    eor     r2, r10
    eor     r3, r11
    add     sp, #HASH - MESSAGE
    pop     {r12}
    ldm     r12, {r8-r11}
    eor     r8, r0
    eor     r9, r1
    eor     r10, r2
    eor     r11, r3
    stm     r12!, {r8-r11}
    ldm     r12, {r0-r3}
    eor     r0, r0, r4, ror #7
    eor     r1, r1, r5, ror #7
    eor     r2, r2, r6, ror #7
    eor     r3, r3, r7, ror #7
    stm     r12, {r0-r3}
    pop     {r4-r11, pc}
TC_END(tc_blake2s_compress)

#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif
