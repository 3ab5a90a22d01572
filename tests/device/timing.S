/* Functions whose cycles test_timing.py counts by hand. Each ends in BX LR, which takes 3. */
    .syntax unified
    .thumb
    .text

    .macro function name
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .endm

function arithmetic
    movs r1, #3
    umull r2, r3, r1, r1
    udiv r2, r2, r1
    bx lr

function pipelined_loads
    ldr r1, [r0]
    ldr r2, [r0, #4]
    str r2, [r0, #8]
    bx lr

function dependent_loads
    ldr r1, [r0]
    ldr r2, [r0, r1]
    ldr r3, [r0], #4
    ldr r3, [r0]
    bx lr

function multiple_transfers
    push {r4-r7}
    ldrd r4, r5, [r0]
    stm r0!, {r4-r6}
    pop {r4-r7}
    bx lr

function unaligned_loads
    ldr r1, [r0, #1]
    nop
    ldr r1, [r0, #2]
    nop
    ldrh r1, [r0, #1]
    bx lr

function loop
    movs r1, #5
1:  subs r1, #1
    bne 1b
    bx lr

function straddling_target
    b 1f
    nop
    nop
1:  add.w r1, r1, #1
    bx lr

function conditional_load
    cmp r1, #0
    it eq
    ldreq r2, [r0]
    bx lr

/* Returns 8. An emulator that keeps the IT state after the load skips an addition. */
function after_conditional_load
    cmp r1, #0
    itt eq
    ldreq r2, [r0]
    moveq r3, #1
    movs r0, #1
    b 1f
    nop
1:  adds r0, #1
    adds r0, #2
    adds r0, #4
    bx lr
