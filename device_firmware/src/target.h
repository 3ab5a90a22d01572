/* Whether the SKINNY, Ascon and BLAKE2s assembly applies. For C and assembly files alike. */
#ifndef TC_TARGET_H
#define TC_TARGET_H

/* TC_PORTABLE selects the C instead. */
#if defined(__GNUC__) && defined(__ARM_ARCH_7EM__) && !defined(__ARMEB__) && !defined(TC_PORTABLE)
#define TC_CORTEX_M4 1
#else
#define TC_CORTEX_M4 0
#endif

#ifdef __ASSEMBLER__
/* clang-format off */
#define TC_FUNCTION(name) \
    .section .text.name, "ax", %progbits; .balign 4; .global name; .type name, %function; name:
#define TC_END(name) .size name, . - name
/* clang-format on */
#endif

#endif
