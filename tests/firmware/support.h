/* Shared by the parts of the test driver. Every buffer is a heap block of its exact size, so that
 * AddressSanitizer sees any access beyond it. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "transcipher.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
void fail(const char *file, int line, const char *condition);

typedef struct {
    uint8_t *data; /* NULL if empty */
    size_t size;
} buffer;

/* Blank buffers hold a filler, and `untouched` tells whether they still do. */
buffer blank(size_t size);
buffer random_bytes(size_t size);
buffer copy_of(buffer source);
int untouched(buffer b);
int zeroed(buffer b);
int equal(buffer a, buffer b);
void free_buffers(void);

/* Seeded. */
size_t random_below(size_t bound);

/* The position in a buffer, which may be empty. */
uint8_t *at(buffer b, size_t offset);

#define ARG(b) (b).data, (b).size

int check_kernels(void);
int check_aead(const char *property, const tc_aead *scheme);
void check_compact(const tc_aead *scheme);
int check_mac(const char *property, const tc_mac *scheme);

#endif
