/* Functions that the constant-time checks must catch. */
#include <stdint.h>

/* Stops at the first odd byte of a 16-byte secret. */
int leaky_branch(const volatile uint8_t *secret) {
    int count = 0;
    while (count < 16 && !(secret[count] & 1)) {
        count++;
    }
    return count;
}

/* Runs the same instructions for any secret, but reads a table at a secret index. */
int leaky_lookup(const volatile uint8_t *secret) {
    static const volatile uint8_t table[256] = {1, 2, 3};
    return table[secret[0]];
}
