/* SubBytes and the rounds of aes_slice.h for the Cortex-M4. Planes 0 to 7 stay in r4-r11. */
#include "aes_slice.h"

#ifdef TC_SLICE_ASSEMBLY
    .syntax unified
    .thumb

/* The stack frame: the S-box's spilled wires, and what the callers keep while it has every
 * register. */
    .equ RETURN, 48
    .equ PLANES, RETURN + 4
    .equ KEY, RETURN + 8
    .equ ROUND, RETURN + 12
    .equ LAST, RETURN + 16
    .equ FRAME, RETURN + 20

    .macro function name
    .section .text.\name, "ax", %progbits
    .type \name, %function
    .balign 4
\name:
    .endm

    .macro enter
    push {r4-r11, lr}
    sub sp, #FRAME
    str r0, [sp, #PLANES]
    ldm r0, {r4-r11}
    .endm

    .macro leave
    ldr r0, [sp, #PLANES]
    stm r0, {r4-r11}
    movs r0, #0           /* The spilled wires would give away the last round key. */
    .irp offset, 0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44
    str r0, [sp, #\offset]
    .endr
    add sp, #FRAME
    pop {r4-r11, pc}
    .endm

/* The circuit of aes_slice.c, with the gates in an order that needs few spills. */
    function substitute
    str lr, [sp, #RETURN]
    eor r9, r10, r9       /* t0 = x1 ^ x2 */
    eor r3, r9, r4        /* y1 = t0 ^ x7 */
    eor r0, r11, r5       /* y13 = x0 ^ x6 */
    eor r2, r8, r6        /* y14 = x3 ^ x5 */
    eor r1, r0, r2        /* y12 = y13 ^ y14 */
    eor lr, r7, r1        /* t1 = x4 ^ y12 */
    eor r10, lr, r10      /* y20 = t1 ^ x1 */
    eor lr, lr, r6        /* y15 = t1 ^ x5 */
    and r7, r1, lr        /* t2 = y12 & y15 */
    eor ip, lr, r4        /* y6 = y15 ^ x7 */
    eor r6, r11, r6       /* y8 = x0 ^ x5 */
    str r1, [sp, #0]      /* y12 */
    eor r1, lr, r9        /* y10 = y15 ^ t0 */
    eor r5, r3, r5        /* y5 = y1 ^ x6 */
    str lr, [sp, #4]      /* y15 */
    eor lr, r5, r6        /* y3 = y5 ^ y8 */
    str ip, [sp, #8]      /* y6 */
    and ip, lr, ip        /* t3 = y3 & y6 */
    str lr, [sp, #12]     /* y3 */
    eor lr, r3, r8        /* y4 = y1 ^ x3 */
    str r5, [sp, #16]     /* y5 */
    and r5, r5, r3        /* t8 = y5 & y1 */
    eor r8, r11, r8       /* y9 = x0 ^ x3 */
    str lr, [sp, #20]     /* y4 */
    and lr, lr, r4        /* t5 = y4 & x7 */
    eor lr, lr, r7        /* t6 = t5 ^ t2 */
    eor ip, ip, r7        /* t4 = t3 ^ t2 */
    eor r7, r10, r8       /* y11 = y20 ^ y9 */
    str r3, [sp, #24]     /* y1 */
    eor r3, r3, r11       /* y2 = y1 ^ x0 */
    str r8, [sp, #28]     /* y9 */
    and r8, r8, r7        /* t12 = y9 & y11 */
    str r4, [sp, #32]     /* x7 */
    eor r4, r4, r7        /* y7 = x7 ^ y11 */
    eor r9, r9, r7        /* y16 = t0 ^ y11 */
    eor r11, r11, r9      /* y18 = x0 ^ y16 */
    str r3, [sp, #36]     /* y2 */
    and r3, r3, r4        /* t10 = y2 & y7 */
    str r4, [sp, #40]     /* y7 */
    and r4, r0, r9        /* t7 = y13 & y16 */
    eor r5, r5, r4        /* t9 = t8 ^ t7 */
    eor r4, r3, r4        /* t11 = t10 ^ t7 */
    and r3, r6, r1        /* t15 = y8 & y10 */
    eor r3, r3, r8        /* t16 = t15 ^ t12 */
    eor r4, r4, r3        /* t20 = t11 ^ t16 */
    eor r11, r4, r11      /* t24 = t20 ^ y18 */
    eor r4, r1, r6        /* y19 = y10 ^ y8 */
    eor r3, lr, r3        /* t18 = t6 ^ t16 */
    eor lr, r1, r7        /* y17 = y10 ^ y11 */
    eor r4, r3, r4        /* t22 = t18 ^ y19 */
    and r3, r2, lr        /* t13 = y14 & y17 */
    eor r3, r3, r8        /* t14 = t13 ^ t12 */
    eor r8, r5, r3        /* t19 = t9 ^ t14 */
    eor r5, r0, r9        /* y21 = y13 ^ y16 */
    eor r3, ip, r3        /* t17 = t4 ^ t14 */
    eor ip, r8, r5        /* t23 = t19 ^ y21 */
    eor r10, r3, r10      /* t21 = t17 ^ y20 */
    eor r8, ip, r11       /* t30 = t23 ^ t24 */
    and r5, r10, ip       /* t26 = t21 & t23 */
    eor r3, r11, r5       /* t27 = t24 ^ t26 */
    eor r5, r4, r5        /* t31 = t22 ^ t26 */
    and r8, r5, r8        /* t32 = t31 & t30 */
    eor r5, r8, r11       /* t33 = t32 ^ t24 */
    eor r8, r3, r5        /* t35 = t27 ^ t33 */
    and r8, r11, r8       /* t36 = t24 & t35 */
    eor r11, ip, r5       /* t34 = t23 ^ t33 */
    eor ip, r3, r8        /* t38 = t27 ^ t36 */
    eor r10, r10, r4      /* t25 = t21 ^ t22 */
    and r3, r10, r3       /* t28 = t25 & t27 */
    eor r8, r8, r11       /* t37 = t36 ^ t34 */
    eor r11, r5, r8       /* t44 = t33 ^ t37 */
    eor r4, r3, r4        /* t29 = t28 ^ t22 */
    and r3, r4, ip        /* t39 = t29 & t38 */
    eor ip, r4, r5        /* t42 = t29 ^ t33 */
    and r7, ip, r7        /* z6 = t42 & y11 */
    eor r3, r10, r3       /* t40 = t25 ^ t39 */
    eor r10, r3, r8       /* t41 = t40 ^ t37 */
    and r1, r10, r1       /* z8 = t41 & y10 */
    str r8, [sp, #44]     /* t37 */
    ldr r8, [sp, #28]     /* y9 */
    and r8, ip, r8        /* z15 = t42 & y9 */
    and r6, r10, r6       /* z17 = t41 & y8 */
    eor r10, ip, r10      /* t45 = t42 ^ t41 */
    and lr, r10, lr       /* z7 = t45 & y17 */
    and ip, r10, r2       /* z16 = t45 & y14 */
    eor r10, r4, r3       /* t43 = t29 ^ t40 */
    eor r2, ip, r6        /* t55 = z16 ^ z17 */
    eor r6, r7, lr        /* t54 = z6 ^ z7 */
    and r7, r10, r0       /* z12 = t43 & y13 */
    eor lr, lr, r1        /* t52 = z7 ^ z8 */
    ldr r1, [sp, #4]      /* y15 */
    ldr r0, [sp, #40]     /* y7 */
    and r1, r11, r1       /* z0 = t44 & y15 */
    and r0, r4, r0        /* z5 = t29 & y7 */
    and r10, r10, r9      /* z3 = t43 & y16 */
    ldr r9, [sp, #16]     /* y5 */
    and r9, r3, r9        /* z13 = t40 & y5 */
    eor r1, r1, r10       /* t53 = z0 ^ z3 */
    eor r10, r10, r6      /* t59 = z3 ^ t54 */
    eor r8, r8, ip        /* t46 = z15 ^ z16 */
    ldr r6, [sp, #20]     /* y4 */
    ldr ip, [sp, #0]      /* y12 */
    and r6, r5, r6        /* z11 = t33 & y4 */
    and ip, r11, ip       /* z9 = t44 & y12 */
    ldr r11, [sp, #36]    /* y2 */
    and r4, r4, r11       /* z14 = t29 & y2 */
    ldr r11, [sp, #32]    /* x7 */
    and r11, r5, r11      /* z2 = t33 & x7 */
    eor r9, r0, r9        /* t48 = z5 ^ z13 */
    eor r0, r11, r0       /* t51 = z2 ^ z5 */
    eor r5, r7, r9        /* t56 = z12 ^ t48 */
    eor r7, r11, r7       /* t50 = z2 ^ z12 */
    eor r11, r7, r1       /* t57 = t50 ^ t53 */
    ldr r7, [sp, #24]     /* y1 */
    and r3, r3, r7        /* z4 = t40 & y1 */
    eor r7, r8, r11       /* t60 = t46 ^ t57 */
    eor r11, r4, r11      /* t61 = z14 ^ t57 */
    eor r4, r9, r7        /* s7 = t48 ^ t60 */
    ldr r7, [sp, #44]     /* t37 */
    ldr r9, [sp, #12]     /* y3 */
    and r9, r7, r9        /* z10 = t37 & y3 */
    eor r8, r3, r8        /* t58 = z4 ^ t46 */
    eor lr, lr, r8        /* t62 = t52 ^ t58 */
    eor ip, ip, r9        /* t49 = z9 ^ z10 */
    eor r9, r9, r6        /* t47 = z10 ^ z11 */
    eor r6, ip, r8        /* t63 = t49 ^ t58 */
    eor r5, r5, lr        /* s6 = t56 ^ t62 */
    ldr r8, [sp, #8]      /* y6 */
    and r7, r7, r8        /* z1 = t37 & y6 */
    eor ip, r7, r6        /* t66 = z1 ^ t63 */
    eor r7, r0, ip        /* s4 = t51 ^ t66 */
    eor r8, r1, ip        /* s3 = t53 ^ t66 */
    eor r1, r11, lr       /* t65 = t61 ^ t62 */
    eor ip, r3, r10       /* t64 = z4 ^ t59 */
    eor r11, r10, r6      /* s0 = t59 ^ t63 */
    eor r3, ip, r1        /* t67 = t64 ^ t65 */
    eor r6, r9, r1        /* s5 = t47 ^ t65 */
    eor r9, r2, r3        /* s2 = t55 ^ t67 */
    eor r10, ip, r8       /* s1 = t64 ^ s3 */
    ldr pc, [sp, #RETURN]
    .size substitute, . - substitute

    .global tc_slice_sub_bytes
    function tc_slice_sub_bytes
    enter
    bl substitute
    leave
    .size tc_slice_sub_bytes, . - tc_slice_sub_bytes

#ifdef TC_SLICE_ROUNDS_ASSEMBLY
/* tc_slice_move of `from` by 1 to 3 columns, short of its last rotation, which the instruction that
 * reads `to` does for free. */
    .macro wrap to, from, spare, columns
    bic \spare, \from, #(0xff >> (8 - 2 * \columns)) * 0x01010101
    and \to, \from, #(0xff >> (8 - 2 * \columns)) * 0x01010101
    orr \to, \spare, \to, ror #24
    .endm

/* With the names of mix_in_frame in aes_slice.c: sum = a ^ Na. Na comes from r0, or in frame 0
 * from a itself. */
    .macro sum_with_next frame, a, sum
    .if \frame
    wrap r0, \a, r1, \frame
    eor \sum, \a, r0, ror #8 + 2 * \frame
    .else
    eor \sum, \a, \a, ror #8
    .endif
    .endm

/* a = below ^ Na ^ NNs, where `next` gives Na. */
    .macro combine frame, a, next, sum, below
    eor \a, \below, \next, ror #8 + 2 * \frame
    .if \frame & 1
    wrap r0, \sum, r1, 2
    eor \a, \a, r0, ror #20
    .else
    eor \a, \a, \sum, ror #16
    .endif
    .endm

    .macro mix_plane frame, a, sum, below
    sum_with_next \frame, \a, \sum
    .if \frame
    combine \frame, \a, r0, \sum, \below
    .else
    combine \frame, \a, \a, \sum, \below
    .endif
    .endm

/* The top plane's sum, in lr, is needed first. Planes 1, 3 and 4 get it after the macro. */
    .macro mix_columns frame
    sum_with_next \frame, r11, lr
    .if \frame
    mov r11, r0
    .endif
    mix_plane \frame, r4, r2, lr
    mix_plane \frame, r5, r3, r2
    mix_plane \frame, r6, r2, r3
    mix_plane \frame, r7, r3, r2
    mix_plane \frame, r8, r2, r3
    mix_plane \frame, r9, r3, r2
    mix_plane \frame, r10, r2, r3
    combine \frame, r11, r11, lr, r2
    .endm

    .macro add_key_word word, even, odd
    and lr, \word, #0x55555555
    eor \even, \even, lr
    eor \even, \even, lr, lsl #1
    eor lr, lr, \word
    eor \odd, \odd, lr
    eor \odd, \odd, lr, lsr #1
    .endm

    .global tc_slice_rounds
    function tc_slice_rounds
    enter
    add r1, r1, r2, lsl #4
    str r2, [sp, #ROUND]
    add r3, r1, r3, lsl #4
    sub r3, r3, r2, lsl #4
    str r3, [sp, #LAST]
.Lround:
    str r1, [sp, #KEY]
    bl substitute
    ldr r0, [sp, #ROUND]
    and r0, r0, #3
    adds r1, r0, #1
    str r1, [sp, #ROUND]
    tbh [pc, r0, lsl #1]
.Lframes:
    .hword (.Lframe0 - .Lframes) / 2, (.Lframe1 - .Lframes) / 2
    .hword (.Lframe2 - .Lframes) / 2, (.Lframe3 - .Lframes) / 2
    .irp frame, 1, 2, 3
    .balign 4
.Lframe\frame:
    mix_columns \frame
    b .Lkey
    .endr
    .balign 4
.Lframe0:
    mix_columns 0
.Lkey:
    eor r5, r5, lr
    eor r7, r7, lr
    eor r8, r8, lr
    ldr r1, [sp, #KEY]
    ldm r1!, {r0, r2, r3, ip}
    add_key_word r0, r4, r5
    add_key_word r2, r6, r7
    add_key_word r3, r8, r9
    add_key_word ip, r10, r11
    ldr r0, [sp, #LAST]
    cmp r1, r0
    bls .Lround
    leave
    .size tc_slice_rounds, . - tc_slice_rounds
#endif
#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif
