/* Which instruction sets this processor, and its operating system, can run. */

#ifdef __x86_64__

#include <cpuid.h>

#define ALL(bits, wanted) (((bits) & (wanted)) == (wanted))

struct leaf {
    unsigned a, b, c, d;
};

static struct leaf cpuid(unsigned number) {
    struct leaf leaf = {0};
    __get_cpuid_count(number, 0, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
    return leaf;
}

/* The kinds of register that the system saves when it switches tasks. */
static unsigned saved_registers(void) {
    unsigned low = 0, high;
    if (cpuid(1).c & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

int has_sse4(void) {
    return ALL(cpuid(1).c, bit_SSE4_1 | bit_AES | bit_PCLMUL);
}

int has_avx2(void) {
    return has_sse4() && ALL(saved_registers(), 0x06) && cpuid(7).b & bit_AVX2;
}

int has_vaes(void) {
    return has_avx2() && cpuid(7).c & bit_VAES;
}

int has_avx512(void) {
    return has_vaes() && ALL(saved_registers(), 0xe6) &&
           ALL(cpuid(7).b, bit_AVX512F | bit_AVX512BW | bit_AVX512VL);
}

#elif defined __APPLE__

int has_neon(void) {
    return 1;
}

#else

unsigned long getauxval(unsigned long type);

int has_neon(void) {
    enum { HARDWARE_CAPABILITIES = 16, AES_AND_PMULL = 1 << 3 | 1 << 4 }; /* Linux's numbers */
    return (getauxval(HARDWARE_CAPABILITIES) & AES_AND_PMULL) == AES_AND_PMULL;
}

#endif
