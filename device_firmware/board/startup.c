/* From reset to main. */
#include <string.h>

#include "board.h"
#include "registers.h"

/* Defined by stm32f407.ld. */
extern uint8_t board_data_image[], board_data_start[], board_data_end[];
extern uint8_t board_bss_start[], board_bss_end[], board_stack_top[];

int main(void);
void board_reset(void);

/* Both applications are safe to restart at any instruction, so that is the answer to a fault. */
static void restart(void) {
    SCB_AIRCR = SCB_AIRCR_RESET;
    for (;;) {
    }
}

void board_reset(void) {
    __asm__ volatile("cpsid i");
    SCB_CPACR |= SCB_CPACR_FPU;
    __asm__ volatile("dsb\n\tisb" ::: "memory");
    memcpy(board_data_start, board_data_image, (size_t)(board_data_end - board_data_start));
    memset(board_bss_start, 0, (size_t)(board_bss_end - board_bss_start));
    board_init();
    main();
    restart();
}

/* Interrupts stay masked and only wake the core, so the table ends with the faults. */
static const struct {
    void *stack;
    void (*handlers[6])(void);
} vectors __attribute__((section(".vectors"), used)) = {
    board_stack_top, {board_reset, restart, restart, restart, restart, restart}};
