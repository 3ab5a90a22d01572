/*
 * memcpy and memset, also under the names that Clang calls on ARM. In assembly, because a compiler
 * may turn such loops back into calls. The Cortex-M4 takes unaligned words.
 */
    .syntax unified
    .thumb

    .macro function name
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .endm

    .section .text.memcpy, "ax", %progbits
    .balign 4
function memcpy
function __aeabi_memcpy
function __aeabi_memcpy4
function __aeabi_memcpy8
    mov ip, r0
    subs r2, #4
    blo 2f
1:  ldr r3, [r1], #4
    str r3, [ip], #4
    subs r2, #4
    bhs 1b
2:  adds r2, #4
    beq 4f
3:  ldrb r3, [r1], #1
    strb r3, [ip], #1
    subs r2, #1
    bne 3b
4:  bx lr

    .section .text.memset, "ax", %progbits
    .balign 4
function __aeabi_memclr
function __aeabi_memclr4
function __aeabi_memclr8
    movs r2, #0
function __aeabi_memset /* Takes the length before the value. */
function __aeabi_memset4
function __aeabi_memset8
    mov r3, r1
    mov r1, r2
    mov r2, r3
function memset
    mov r3, r0
    bfi r1, r1, #8, #8
    bfi r1, r1, #16, #16
    subs r2, #4
    blo 2f
1:  str r1, [r3], #4
    subs r2, #4
    bhs 1b
2:  adds r2, #4
    beq 4f
3:  strb r1, [r3], #1
    subs r2, #1
    bne 3b
4:  bx lr
