/* Runs a plan where Python does not: under Valgrind, or for another processor.
 *
 * Standard input is an image of all memory, which starts with a `struct header` of offsets into
 * it. The party hears its own messages. The image is written back when the last step is done. */
#include "kernel.h"

#include <stdio.h>
#include <string.h>

#ifdef WITH_VALGRIND
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_UNDEFINED(start, size)
#define VALGRIND_MAKE_MEM_DEFINED(start, size)
#endif

struct header {
    uint64_t secrets; /* from here on, nothing may decide a branch or an address */
    uint64_t segments, code, places, memory, stream;
    uint64_t message_bytes, steps, entries;
    uint64_t lists[]; /* the bounds of the steps' segments, and then the entries of `data` */
};

static _Alignas(64) uint8_t image[1 << 24];
static uint8_t *data[1 << 12];

int main(void) {
    size_t size = fread(image, 1, sizeof image, stdin);
    const struct header *at = (const void *)image;
    struct machine machine = {(void *)(image + at->segments), (void *)(image + at->code),
                              (void *)(image + at->places), data, image + at->memory};
    for (size_t entry = 1; entry < at->entries; entry++)
        data[entry] = image + at->lists[at->steps + 1 + entry];
    VALGRIND_MAKE_MEM_UNDEFINED(image + at->secrets, size - at->secrets);
    for (size_t step = 0; step < at->steps; step++) {
        kernel_run(&machine, at->lists[step], at->lists[step + 1]);
        for (size_t last = 2; last <= 3; last++) {
            kernel_mask((void *)(image + at->stream), data[1], at->message_bytes);
            memcpy(data[last], data[1], at->message_bytes);
        }
    }
    VALGRIND_MAKE_MEM_DEFINED(image, size);
    return fwrite(image, 1, size, stdout) != size;
}
