/* Storage in flash sectors 1 to 3. Programming by words needs a supply of 2.7 V or more. */
#include "board.h"
#include "registers.h"

#define FIRST_SECTOR 1u

/* Defined by stm32f407.ld. */
extern volatile uint32_t board_storage[];

static void begin(uint32_t operation) {
    if (FLASH_CR & FLASH_CR_LOCK) {
        FLASH_KEYR = FLASH_KEY1;
        FLASH_KEYR = FLASH_KEY2;
    }
    FLASH_SR = FLASH_SR_ERRORS;
    FLASH_CR = FLASH_CR_PSIZE_32 | operation;
}

static void finish(void) {
    __asm__ volatile("dsb" ::: "memory");
    while (FLASH_SR & FLASH_SR_BSY) {
    }
    FLASH_CR = FLASH_CR_LOCK;
}

/* The flash data cache is off, as after reset, so reads see what was just written. */
const volatile uint32_t *board_sector(unsigned sector) {
    return board_storage + sector * BOARD_SECTOR_WORDS;
}

void board_program(unsigned sector, unsigned index, uint32_t word) {
    begin(FLASH_CR_PG);
    board_storage[sector * BOARD_SECTOR_WORDS + index] = word;
    finish();
}

void board_erase(unsigned sector) {
    begin(FLASH_CR_SER | FLASH_CR_SNB(FIRST_SECTOR + sector));
    FLASH_CR |= FLASH_CR_STRT;
    finish();
}
