/* All that the applications need from a board. To port them, implement this header. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

/* Called by the start-up code, before main. */
void board_init(void);

void board_send(uint8_t byte);

/* Sleeps until a byte arrives. */
uint8_t board_receive(void);

/* Wraps at 2^32. Stands still where the core has no cycle counter, as in QEMU. */
uint32_t board_cycles(void);

/*
 * Storage that survives power loss and behaves like NOR flash: erasing sets every bit of a sector,
 * and programming only clears bits. Either may be cut short, or fail, so callers read back.
 */
#define BOARD_SECTORS 3u
#define BOARD_SECTOR_WORDS 4096u

const volatile uint32_t *board_sector(unsigned sector);
void board_program(unsigned sector, unsigned index, uint32_t word);
void board_erase(unsigned sector);

#endif
