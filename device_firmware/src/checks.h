/* Argument checks that the AEAD and MAC cores share. */
#ifndef TC_CHECKS_H
#define TC_CHECKS_H

#include "bytes.h"
#include "transcipher.h"

/* An open key or stream points to itself, which a zeroed, closed or copied one does not. */
#define TC_IS_OPEN(handle) ((handle) && (handle)->self == (handle))

TC_INLINE int tc_missing(const void *data, size_t size) {
    return !data && size;
}

/* Stands in for the NULL pointer of an empty string, so that schemes may do arithmetic on it. */
TC_INLINE uint8_t *tc_present(const uint8_t *data) {
    return (uint8_t *)(uintptr_t)(data ? data : (const uint8_t *)"");
}

TC_INLINE int tc_overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size && b_size &&
           ((uintptr_t)a - (uintptr_t)b < b_size || (uintptr_t)b - (uintptr_t)a < a_size);
}

TC_INLINE int tc_storage_fits(const void *storage, size_t size, size_t needed) {
    return size >= needed && (uintptr_t)storage % 8 == 0;
}

#endif
