/* tc_skinny128_wide_rounds of skinny_wide128.c for the Cortex-M4.
 *
 * One row at a time is in r0-r7. Row 0 stays there between rounds, and the others move through four
 * slots on the stack, so that a result never overwrites a row that is still needed.
 *
 *   r8      round keys         r9      0x01010101         r10-r12, lr    scratch
 */
#include "target.h"

#if TC_CORTEX_M4 && !defined(TC_PROFILE_SMALL)
    .syntax unified
    .thumb

/* The slots, then a copy of the last fields of wide_job. */
.set SLOT0, 0
.set SLOT1, 32
.set SLOT2, 64
.set SLOT3, 96
.set KEYS_END, 128
.set PARITY, 132
.set OFFSETS, 136
.set BITS, 140
.set STRIDE, 144
.set JOB, 148

/* x ^= a op b */
.macro gate x, op, a, b
    \op     r12, \a, \b
    eor     \x, \x, r12
.endm

/* Both S-boxes take bits 0 to 7 in r0-r7, and leave them in r2, r7, r6, r1, r3, r0, r4, r5. */
.macro sbox
    gate    r4, orr, r7, r6
    gate    r0, orr, r3, r2
    gate    r6, orr, r2, r1
    gate    r5, and, r4, r0
    gate    r1, bic, r0, r3
    gate    r7, bic, r6, r5
    gate    r3, bic, r4, r5
    gate    r2, orr, r1, r7
.endm

.macro complemented_sbox bit0=r2
    gate    r4, and, r7, r6
    gate    r0, and, r3, r2
    gate    r6, and, r2, r1
    gate    r5, and, r4, r0
    gate    r1, and, r0, r3
    gate    r7, and, r6, r5
    gate    r3, and, r4, r5
    and     r12, r1, r7
    eor     \bit0, r2, r12
.endm

.macro load_row slot
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    ldr     r\i, [sp, #\slot + 4 * \i]
  .endr
.endm

.macro store_row slot
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    str     r\i, [sp, #\slot + 4 * \i]
  .endr
.endm

/* Adds a key bit (and) or its complement (bic) to every block, shifts row 1, and stores. */
.macro add_key_bit x, op, key, bit, row, at
  .if (\bit) & 31
    \op     r12, r9, \key, ror #(\bit) & 31
  .else
    \op     r12, r9, \key
  .endif
    rsb     r12, r12, r12, lsl #8
  .if \row
    eor     \x, r12, \x, ror #24
  .else
    eor     \x, r12, \x
  .endif
    str     \x, [sp, #\at]
.endm

.macro load_keys
    ldr     r10, [r8]
    ldr     r11, [r8, #4]
    ldr     lr, [r8, #8]
.endm

/* The first three key words are in r10, r11 and lr. */
.macro upper_row bit, row, slot
    sbox
    add_key_bit r2, bic, r10, \bit, \row, \slot
    ldr     r2, [r8, #12]
    add_key_bit r7, and, r10, \bit+1, \row, \slot+4
    add_key_bit r6, bic, r11, \bit, \row, \slot+8
    add_key_bit r1, and, r11, \bit+1, \row, \slot+12
    add_key_bit r3, and, lr, \bit, \row, \slot+16
    add_key_bit r0, bic, lr, \bit+1, \row, \slot+20
    add_key_bit r4, bic, r2, \bit, \row, \slot+24
    add_key_bit r5, and, r2, \bit+1, \row, \slot+28
.endm

/* Rows 0 and 1 are in the slots `a` and `b`. */
.macro add_counter a, b
    ldr     r10, [sp, #OFFSETS]
    ldr     r11, [sp, #BITS]
    ldr     r0, [sp, #STRIDE]
    ldrb    r12, [r10]
    ldr     lr, [r11]
    ldr     r9, [r11, #4]
    add     r10, r10, #1
    add     r11, r0
    str     r10, [sp, #OFFSETS]
    str     r11, [sp, #BITS]
  .if \b - \a - 32
    and     r0, r12, #32                    /* row 1 is in the first slot, 128 bytes back */
    sub     r12, r12, r0, lsl #2
  .endif
    add     r12, sp
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    ldrb    r\i, [r12, #\a + 4 * \i]
  .endr
    eor     r0, r0, lr
    eor     r1, r1, lr, lsr #8
    eor     r2, r2, lr, lsr #16
    eor     r3, r3, lr, lsr #24
    eor     r4, r4, r9
    eor     r5, r5, r9, lsr #8
    eor     r6, r6, r9, lsr #16
    eor     r7, r7, r9, lsr #24
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    strb    r\i, [r12, #\a + 4 * \i]
  .endr
    mov     r9, #0x01010101
.endm

/* Two bits of row 2, shifted, go into row 1 in its slot and into row 0, which goes to row 2's. */
.macro mix_bits x, y, i, a, b, c
    ldr     r10, [sp, #\b + 4 * \i]
    ldr     r11, [sp, #\b + 4 * \i + 4]
    ldr     r12, [sp, #\a + 4 * \i]
    ldr     lr, [sp, #\a + 4 * \i + 4]
    eor     r10, r10, \x, ror #16
    eor     r11, r11, \y, ror #16
    eor     \x, r12, \x, ror #16
    eor     \y, lr, \y, ror #16
    str     r10, [sp, #\b + 4 * \i]
    str     r11, [sp, #\b + 4 * \i + 4]
    str     \x, [sp, #\c + 4 * \i]
    str     \y, [sp, #\c + 4 * \i + 4]
.endm

/* Rows 1, 2 and 3 come from the slots b, c and d, and end in a, b and c. `drift` is that of row 1's
 * key. */
.macro round odd, drift, a, b, c, d, last=0
    upper_row 4*\odd, 0, \a
    load_row \b
    upper_row 4*\odd+2+8*\drift-8, 1, \b
  .if \odd
    add     r8, r8, #16
    beq     9f
  .else
    bne     9f
  .endif
    add_counter \a, \b
9:  load_row \c
    complemented_sbox
    eor     r7, r7, #0xff
    mix_bits r2, r7, 0, \a, \b, \c
    mix_bits r6, r1, 2, \a, \b, \c
    mix_bits r3, r0, 4, \a, \b, \c
    mix_bits r4, r5, 6, \a, \b, \c
    load_row \d
    ldr     r10, [sp, #\c + 8]
    ldr     r11, [sp, #\c + 24]
    ldr     lr, [sp, #\c + 16]
    complemented_sbox r12
    /* The new row 0, back in r0-r7: each result frees the register for the next. */
    eor     r2, r10, r6, ror #8
    eor     r6, r11, r4, ror #8
    eor     r4, lr, r3, ror #8
    ldr     r3, [sp, #\c + 12]
    ldr     r10, [sp, #\c + 4]
    ldr     r11, [sp, #\c + 28]
    ldr     lr, [sp, #\c + 20]
    eor     r3, r3, r1, ror #8
    eor     r1, r10, r7, ror #8
    eor     r7, r11, r5, ror #8
    eor     r5, lr, r0, ror #8
    ldr     r0, [sp, #\c]
  .if \last
    ldr     r10, [sp, #KEYS_END]
  .else
    load_keys
  .endif
    eor     r0, r0, r12, ror #8
.endm

/* The rounds leave the flags alone, so one test serves four of them. */
.macro begin_four
    load_keys
    ldr     r12, [sp, #PARITY]
    cmp     r12, #0
.endm

TC_FUNCTION(tc_skinny128_wide_rounds)
    push    {r0, r4-r11, lr}
    sub     sp, #JOB
    add     r12, r0, #128
    ldm     r12, {r1-r7}                    /* keys, first round, end round, parity, ... */
    mov     r8, r1
    mov     r9, #0x01010101
    bic     r12, r2, #1
    sub     r3, r3, r12
    add     r3, r1, r3, lsl #3
    add     r12, sp, #KEYS_END
    stm     r12, {r3-r7}
    mov     r10, r0
    add     r12, r0, #32
    add     r11, sp, #SLOT1
    tst     r2, #1
    it      ne
    movne   r11, sp
  .rept 3
    ldm     r12!, {r0-r7}
    stm     r11!, {r0-r7}
  .endr
    ldm     r10, {r0-r7}
    beq     0f
    begin_four
    b       1f
    .balign 4
0:  begin_four
    round   0, 0, SLOT0, SLOT1, SLOT2, SLOT3
1:  round   1, 2, SLOT3, SLOT0, SLOT1, SLOT2
    round   0, 2, SLOT2, SLOT3, SLOT0, SLOT1
    round   1, 1, SLOT1, SLOT2, SLOT3, SLOT0, 1
    cmp     r8, r10
    bne     0b
    ldr     r12, [sp, #JOB]
    stm     r12!, {r0-r7}
  .irp slot, SLOT1, SLOT2, SLOT3
    load_row \slot
    stm     r12!, {r0-r7}
  .endr
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movs    r\i, #0
  .endr
  .irp slot, SLOT0, SLOT1, SLOT2, SLOT3
    store_row \slot
  .endr
    add     sp, #JOB + 4
    pop     {r4-r11, pc}
TC_END(tc_skinny128_wide_rounds)

#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif
