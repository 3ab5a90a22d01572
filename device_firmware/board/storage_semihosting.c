/*
 * Storage for QEMU, whose flash cannot be programmed: a file of the host, reached by semihosting.
 * The semihosting command line is the file's name.
 */
#include <stdbool.h>

#include "board.h"

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_READ = 0x06, SYS_SEEK = 0x0a, SYS_CMDLINE = 0x15 };
enum { MODE_UPDATE = 3 };

static uint32_t mirror[BOARD_SECTORS * BOARD_SECTOR_WORDS];
static uintptr_t file;
static bool opened;

static uintptr_t call_host(uintptr_t operation, uintptr_t *arguments) {
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static bool transfer(uintptr_t operation, unsigned first, const uint32_t *words, unsigned count) {
    uintptr_t seek[] = {file, 4u * first};
    uintptr_t data[] = {file, (uintptr_t)words, 4u * count};
    return call_host(SYS_SEEK, seek) == 0 && call_host(operation, data) == 0;
}

/* The mirror changes only once the file has, so that a failed write shows on reading back. */
static void store(unsigned index, uint32_t word) {
    if (transfer(SYS_WRITE, index, &word, 1)) {
        mirror[index] = word;
    }
}

const volatile uint32_t *board_sector(unsigned sector) {
    if (!opened) {
        static char name[4096];
        uintptr_t line[] = {(uintptr_t)name, sizeof name};
        if (call_host(SYS_CMDLINE, line) == 0) {
            uintptr_t open[] = {(uintptr_t)name, MODE_UPDATE, line[1]};
            file = call_host(SYS_OPEN, open);
            transfer(SYS_READ, 0, mirror, BOARD_SECTORS * BOARD_SECTOR_WORDS);
        }
        opened = true;
    }
    return mirror + sector * BOARD_SECTOR_WORDS;
}

void board_program(unsigned sector, unsigned index, uint32_t word) {
    store(sector * BOARD_SECTOR_WORDS + index, board_sector(sector)[index] & word);
}

void board_erase(unsigned sector) {
    for (unsigned index = 0; index < BOARD_SECTOR_WORDS; index++) {
        store(sector * BOARD_SECTOR_WORDS + index, UINT32_MAX);
    }
}
