/* Whether the SKINNY and BLAKE2s assembly applies. For C and assembly files alike. */
#ifndef TC_TARGET_H
#define TC_TARGET_H

/* Thumb-2 with the DSP extension, as on the Cortex-M4. TC_NO_ASSEMBLY selects the portable C. */
#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_DSP) &&                      \
    !defined(__ARMEB__) && !defined(TC_NO_ASSEMBLY)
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
