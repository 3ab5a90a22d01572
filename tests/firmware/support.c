#include "support.h"

enum { FILLER = 0xa5 };

static void **allocations;
static size_t allocation_count;

void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    exit(1);
}

size_t random_below(size_t bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % bound;
}

buffer blank(size_t size) {
    buffer b = {NULL, size};
    if (size) {
        if (allocation_count % 1024 == 0)
            allocations = realloc(allocations, (allocation_count + 1024) * sizeof *allocations);
        b.data = malloc(size);
        CHECK(allocations && b.data);
        allocations[allocation_count++] = memset(b.data, FILLER, size);
    }
    return b;
}

void free_buffers(void) {
    while (allocation_count)
        free(allocations[--allocation_count]);
}

buffer random_bytes(size_t size) {
    buffer b = blank(size);
    for (size_t i = 0; i < size; i++)
        b.data[i] = (uint8_t)random_below(256);
    return b;
}

buffer copy_of(buffer source) {
    buffer b = blank(source.size);
    if (b.size)
        memcpy(b.data, source.data, b.size);
    return b;
}

static int filled_with(buffer b, uint8_t value) {
    for (size_t i = 0; i < b.size; i++)
        if (b.data[i] != value)
            return 0;
    return 1;
}

int untouched(buffer b) {
    return filled_with(b, FILLER);
}

int zeroed(buffer b) {
    return filled_with(b, 0);
}

int equal(buffer a, buffer b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

uint8_t *at(buffer b, size_t offset) {
    return b.data ? b.data + offset : NULL;
}
