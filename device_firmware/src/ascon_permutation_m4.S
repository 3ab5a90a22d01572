/* The Ascon permutation for the Cortex-M4, at 73 instructions a round.
 *
 * The state stays in r2-r11 as plain halves. Bit interleaving would halve the linear layer, but at
 * eight rounds a block it loses as much again in converting the data.
 */
#include "target.h"

#if TC_CORTEX_M4
    .syntax unified
    .thumb

/* The S-box on one half. x2 and x3 leave chi complemented, which absorbs the final NOT. */
    .macro substitute x0, x1, x2, x3, x4
    eor \x0, \x0, \x4
    eor \x4, \x4, \x3
    eor \x2, \x2, \x1
    bic r0, \x2, \x1
    bic r1, \x1, \x0
    bic ip, \x3, \x2
    eor \x1, \x1, ip
    orn ip, \x3, \x4
    eor \x2, \x2, ip
    orn ip, \x4, \x0
    eor \x3, \x3, ip
    eor \x4, \x4, r1
    eor \x0, \x0, r0
    eor \x1, \x1, \x0
    eor \x0, \x0, \x4
    eor \x3, \x3, \x2
    .endm

/* to = from ^ the low half of (high:low) rotated right by count */
    .macro mix to, from, low, high, count
    .if \count < 32
    eor \to, \from, \low, lsr #\count
    eor \to, \to, \high, lsl #32 - \count
    .else
    eor \to, \from, \high, lsr #\count - 32
    eor \to, \to, \low, lsl #64 - \count
    .endif
    .endm

/* x ^= (x >>> a) ^ (x >>> b), computed as x ^ ((x ^ (x >>> (b - a))) >>> a) */
    .macro diffuse low, high, a, b
    mix r0, \low, \low, \high, (\b - \a)
    mix r1, \high, \high, \low, (\b - \a)
    mix \low, \low, r0, r1, \a
    mix \high, \high, r1, r0, \a
    .endm

    .macro round constant
    eor r6, r6, \constant
    substitute r2, r4, r6, r8, r10
    substitute r3, r5, r7, r9, r11
    diffuse r2, r3, 19, 28
    diffuse r4, r5, 39, 61
    diffuse r6, r7, 1, 6
    diffuse r8, r9, 10, 17
    diffuse r10, r11, 7, 41
    .endm

TC_FUNCTION(tc_ascon_permute)
#ifdef TC_PROFILE_SMALL
    push.w {r0, r4-r11, lr}
    ldm r0, {r2-r11}
    rsb lr, r1, r1, lsl #4
    add lr, lr, #0x3c
1:  round lr
    sub lr, lr, #0x0f
    cmp lr, #0x3c
    bne.w 1b
    ldr lr, [sp], #4
#else
    push.w {r4-r11, lr}
    ldm r0, {r2-r11}
    mov lr, r0
    cmp r1, #8
    beq.w 1f
    .irp constant, 0xf0, 0xe1, 0xd2, 0xc3
    round #\constant
    .endr
1:
    .irp constant, 0xb4, 0xa5, 0x96, 0x87, 0x78, 0x69, 0x5a, 0x4b
    round #\constant
    .endr
#endif
    stm lr, {r2-r11}
    pop {r4-r11, pc}
TC_END(tc_ascon_permute)
#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif
