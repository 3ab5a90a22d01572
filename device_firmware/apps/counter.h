/*
 * A counter that never gives a value twice, wherever power is cut.
 *
 * Values are reserved in ranges. A log in two sectors records how many ranges are spent, and a
 * range is used only after its entry has been read back. A restart forfeits the rest of a range.
 */
#ifndef COUNTER_H
#define COUNTER_H

#include <stdint.h>

#include "frame.h"

#define COUNTER_FIRST_SECTOR 1u
#define COUNTER_RANGE 1024u

/* Starts as all zeros. */
struct counter {
    uint64_t next, end;
};

/* Gives a value below 2^42, or the reason why there is none. */
enum refusal counter_take(struct counter *counter, uint64_t *value);

#endif
