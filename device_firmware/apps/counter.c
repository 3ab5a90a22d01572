/*
 * An entry is a word and its complement. Interrupted programming leaves ones where zeros belong,
 * and so does an interrupted erase. Either breaks the complement; neither can make another number.
 * The greatest entry counts, and the sector that holds it is never the one erased. Each sector is
 * erased once in 4,096 reservations.
 */
#include "counter.h"

#include <stdbool.h>

#include "board.h"

struct log {
    bool found;
    uint32_t spent;
    unsigned side; /* Which of the two sectors holds the greatest entry. */
    unsigned used; /* Its words up to the last entry that is not blank. */
};

static struct log read_log(void) {
    struct log log = {false, 0, 0, 0};
    unsigned used[2] = {0, 0};
    for (unsigned side = 0; side < 2; side++) {
        const volatile uint32_t *words = board_sector(COUNTER_FIRST_SECTOR + side);
        for (unsigned i = 0; i < BOARD_SECTOR_WORDS; i += 2) {
            const uint32_t spent = words[i], complement = words[i + 1];
            if ((spent & complement) != UINT32_MAX) {
                used[side] = i + 2;
            }
            if (spent == ~complement && spent >= log.spent) {
                log = (struct log){true, spent, side, 0};
            }
        }
    }
    log.used = used[log.side];
    return log;
}

static bool append(struct log log, uint32_t spent) {
    if (log.used == BOARD_SECTOR_WORDS) {
        log.side ^= 1u;
        log.used = 0;
        board_erase(COUNTER_FIRST_SECTOR + log.side);
    }
    const unsigned sector = COUNTER_FIRST_SECTOR + log.side;
    board_program(sector, log.used, spent);
    board_program(sector, log.used + 1, ~spent);
    const volatile uint32_t *entry = board_sector(sector) + log.used;
    return entry[0] == spent && entry[1] == ~spent;
}

enum refusal counter_take(struct counter *counter, uint64_t *value) {
    if (counter->next == counter->end) {
        const struct log log = read_log();
        /* Provisioning writes the first entry. An empty log was lost, and is no new start. */
        if (!log.found || (uint64_t)log.spent * COUNTER_RANGE < counter->end) {
            return REFUSAL_STORAGE_FAILED;
        }
        if (log.spent == UINT32_MAX) {
            return REFUSAL_COUNTER_EXHAUSTED;
        }
        if (!append(log, log.spent + 1)) {
            return REFUSAL_STORAGE_FAILED;
        }
        counter->next = (uint64_t)log.spent * COUNTER_RANGE;
        counter->end = counter->next + COUNTER_RANGE;
    }
    *value = counter->next++;
    return REFUSAL_NONE;
}
