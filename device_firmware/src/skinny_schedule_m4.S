/* The passes of skinny_schedule.c for the Cortex-M4, unrolled.
 *
 *   r0, r1   out and base          r2-r5         two rows for an even round, two for an odd one
 *   r6-r9    those rows, sliced    r10-r12, lr   scratch
 *
 * The flags hold the extent throughout, so nothing here may set them. Each function sets the
 * symbols TK (1, 2 or 3), CELL_BITS and PAIRS for the macros.
 */
#include "target.h"

#if TC_CORTEX_M4 && !defined(TC_PROFILE_SMALL)
    .syntax unified
    .thumb

.macro lfsr x
  .set STEPS, 8 / CELL_BITS
  .set LOW, ((1 << STEPS) - 1) * 0x01010101
  .if TK == 2
    eor     r12, \x, \x, lsl #2
    and     r12, r12, #LOW << (8 - STEPS)
    bic     \x, \x, #LOW << (8 - STEPS)
    lsl     \x, \x, #STEPS
    orr     \x, \x, r12, lsr #8 - STEPS
  .elseif TK == 3
    eor     r12, \x, \x, lsr #6
    and     r12, r12, #LOW
    bic     \x, \x, #LOW
    lsr     \x, \x, #STEPS
    orr     \x, \x, r12, lsl #8 - STEPS
  .endif
.endm

/* Both permutations take the upper row in a, and leave it in b. */
.macro two_rounds_on a, b
    and     r10, \b, #0xff00ff00
    bfi     r10, \a, #0, #8
    lsr     r12, \a, #8
    bfi     r10, r12, #16, #8
    lsr     r12, \a, #16
    bfi     \a, r12, #0, #8
    bfi     \a, \b, #16, #8
    lsr     r12, \b, #16
    bfi     \a, r12, #8, #8
    ror     \b, r10, #16
    lfsr    \a
    lfsr    \b
.endm

.macro four_rounds_on a, b
    pkhbt   r10, \a, \b
    lsr     r12, \a, #24
    bfi     r10, r12, #0, #8
    bfi     \a, \b, #8, #8
    lsr     r12, \b, #8
    bfi     \a, r12, #24, #8
    ror     \b, r10, #24
.endm

.macro swap_bits x, y, a, b, mask, distance
    eor     r12, \b, \a, lsr #\distance
    and     r12, r12, #\mask
    eor     \y, \b, r12
    eor     \x, \a, r12, lsl #\distance
.endm

/* Eight LFSR steps, in place, and on to the pair that they belong to. */
.macro next_pair pair, q0, q1, q2, q3
  .if TK == 1
    add_pair \pair, \q0, \q1, \q2, \q3
  .elseif (TK == 2) && (CELL_BITS == 8)
    eor     \q3, \q3, \q2
    eor     \q2, \q2, \q1
    eor     \q1, \q1, \q0
    eor     \q0, \q0, \q3
    add_pair \pair, \q0, \q1, \q2, \q3
  .elseif CELL_BITS == 8
    eor     \q0, \q0, \q3
    eor     \q1, \q1, \q0
    eor     \q2, \q2, \q1
    eor     \q3, \q3, \q2
    add_pair \pair, \q0, \q1, \q2, \q3
  .elseif TK == 2
    eor     \q0, \q0, \q2
    eor     \q3, \q3, \q1
    eor     \q2, \q2, \q3
    eor     \q1, \q1, \q0
    add_pair \pair, \q1, \q2, \q0, \q3
  .else
    eor     \q1, \q1, \q3
    eor     \q0, \q0, \q2
    eor     \q2, \q2, \q1
    eor     \q3, \q3, \q0
    add_pair \pair, \q2, \q0, \q1, \q3
  .endif
.endm

/* Writes a pair, and every eighth one after it. A pass of only eight pairs has no base. */
.macro add_pair pair, q0, q1, q2, q3
  .if PAIRS == 8
    str     \q0, [r0, #16 * \pair]
    str     \q1, [r0, #16 * \pair + 4]
    str     \q2, [r0, #16 * \pair + 8]
    str     \q3, [r0, #16 * \pair + 12]
  .else
    ldr     r10, [r1, #16 * \pair]
    ldr     r11, [r1, #16 * \pair + 4]
    ldr     r12, [r1, #16 * \pair + 8]
    ldr     lr, [r1, #16 * \pair + 12]
    eor     r10, r10, \q0
    eor     r11, r11, \q1
    eor     r12, r12, \q2
    eor     lr, lr, \q3
    str     r10, [r0, #16 * \pair]
    str     r11, [r0, #16 * \pair + 4]
    str     r12, [r0, #16 * \pair + 8]
    str     lr, [r0, #16 * \pair + 12]
  .endif
  .if \pair + 8 < PAIRS
    .if \pair + 8 >= 38
    bcc     2f
    .elseif (\pair + 8 >= 28) && (\pair < 28)
    bne     2f
    .elseif (\pair + 8 >= 24) && (\pair < 24)
    bpl     2f
    .endif
    next_pair (\pair+8), \q0, \q1, \q2, \q3
  .endif
.endm

/* The LFSR steps that the rows are still owed, one XOR each. */
.macro catch_up steps, pair, q0, q1, q2, q3
  .if (TK == 1) || (\steps == 0)
    add_pair \pair, \q0, \q1, \q2, \q3
  .elseif TK == 2
    eor     \q3, \q3, \q2
    catch_up (\steps-1), \pair, \q3, \q0, \q1, \q2
  .else
    eor     \q0, \q0, \q3
    catch_up (\steps-1), \pair, \q1, \q2, \q3, \q0
  .endif
.endm

/* One of the first eight pairs. Row 1 drifts by 0, 2, 2 and 1 bytes in the four phases. */
.macro slice_pair pair, even0, even1, odd0, odd1
  .if \pair & 1
    ror     r7, \even1, #16
    swap_bits r6, r7, \even0, r7, 0x33333333, 2
    ror     r9, \odd1, #24
  .else
    swap_bits r6, r7, \even0, \even1, 0x33333333, 2
    ror     r9, \odd1, #16
  .endif
    swap_bits r8, r9, \odd0, r9, 0x33333333, 2
    swap_bits r6, r8, r6, r8, 0x0f0f0f0f, 4
    swap_bits r7, r9, r7, r9, 0x0f0f0f0f, 4
    catch_up (\pair/2*8/CELL_BITS), \pair, r6, r7, r8, r9
2:
.endm

.macro four_pairs first, second, third, fourth, even0, even1, odd0, odd1
    slice_pair \first, \even0, \even1, \odd0, \odd1
    four_rounds_on \even0, \even1
    four_rounds_on \odd0, \odd1
    slice_pair \second, \even1, \even0, \odd1, \odd0
    four_rounds_on \even1, \even0
    four_rounds_on \odd1, \odd0
    slice_pair \third, \even0, \even1, \odd0, \odd1
    four_rounds_on \even0, \even1
    four_rounds_on \odd0, \odd1
    slice_pair \fourth, \even1, \even0, \odd1, \odd0
.endm

/* The permutation has a period of eight pairs, so from pair 6 it runs on through 7, 1, 3 and 5. */
.macro pass word, cell_bits, pairs
  .set TK, \word
  .set CELL_BITS, \cell_bits
  .set PAIRS, \pairs
    push    {r4-r11, lr}
  .if CELL_BITS == 8
    msr     APSR_nzcvq, r3
  .endif
    ldr     r5, [r2, #8]
    ldr     r4, [r2, #12]
    ldr     r3, [r2, #4]
    ldr     r2, [r2]
    two_rounds_on r5, r4
    four_pairs 0, 2, 4, 6, r2, r3, r4, r5
    two_rounds_on r3, r2
    two_rounds_on r5, r4
    four_pairs 7, 1, 3, 5, r2, r3, r4, r5
    pop     {r4-r11, pc}
.endm

#define PASS(name, ...) TC_FUNCTION(name); pass __VA_ARGS__; TC_END(name)

PASS(tc_skinny64_add_tk1, 1, 4, 20)
PASS(tc_skinny64_add_tk2, 2, 4, 20)
PASS(tc_skinny64_add_tk3, 3, 4, 20)
PASS(tc_skinny64_slice_tk3, 3, 4, 8) /* for tc_skinny64_fork */
PASS(tc_skinny128_add_tk1, 1, 8, 44)
PASS(tc_skinny128_add_tk2, 2, 8, 44)
PASS(tc_skinny128_add_tk3, 3, 8, 44)

/* ---- The round keys of skinny_wide64.c, which explains their form -------------------------------
 *
 *   r0, r1   out and the key's rows    r2, r3   the tweak's rows    r4, r5   their sums
 */

/* Bit j of row 0 or 1 in the even or odd round, over whole bytes. lr is 0x01010101. */
.macro spread sum, pair, odd, row, j
  .set BIT, 24 * \row + 4 * \odd + (\pair + \j) % 4
  .if BIT
    and     r12, lr, \sum, ror #BIT
  .else
    and     r12, lr, \sum
  .endif
    rsb     r12, r12, r12, lsl #8
    str     r12, [r0, #64 * \pair + 32 * \odd + 16 * \row + 4 * \j]
.endm

.macro step_in_place x, pair
    and     r12, \x, #0x11111111 << ((\pair + 3) % 4)
    eor     \x, \x, r12, ror #((\pair + 3) % 4 - \pair) & 31
.endm

.macro spread_pair pair, upper, lower
    ldrd    r4, r5, [r1], #8
    eors    r4, \upper
    eors    r5, \lower
  .irp j, 0, 1, 2, 3
    spread  r4, \pair, 0, 0, \j
    spread  r5, \pair, 0, 1, \j
    spread  r4, \pair, 1, 0, \j
    spread  r5, \pair, 1, 1, \j
  .endr
    two_rounds_on \upper, \lower
    step_in_place \upper, \pair
    step_in_place \lower, \pair
.endm

TC_FUNCTION(tc_skinny64_spread_keys)
  .set TK, 1                                /* two_rounds_on only permutes */
    push    {r4-r6, r10, lr}
    mov     lr, #0x01010101
    add     r6, r1, #20 * 8
    .balign 4
0:  spread_pair 0, r2, r3
    spread_pair 1, r3, r2
    spread_pair 2, r2, r3
    spread_pair 3, r3, r2
    add     r0, r0, #4 * 64
    cmp     r1, r6
    bne     0b
    pop     {r4-r6, r10, pc}
TC_END(tc_skinny64_spread_keys)

#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif
