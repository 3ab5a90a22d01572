/* Finds equal blocks among any number of them, without a heap. For public data only: it branches on
 * every bit. */
#ifndef TC_DISTINCT_H
#define TC_DISTINCT_H

#include "bytes.h"

enum { TC_DISTINCT_BLOCK = 16 };

/* Whether the blocks all differ in their first `width` bytes. They are moved about and put back.
 * It takes at most 16 * width steps for each of the count < 2^31 blocks, whatever they hold. */
int tc_distinct(uint8_t *blocks, uint32_t count, size_t width);

#endif
