/*
 * USART2 on PA2 (TX) and PA3 (RX) at 115200 8N1, and the cycle counter.
 *
 * The core stays on the internal 16 MHz oscillator. Flash then needs no wait states, which is what
 * the cycle model assumes, and nothing waits for a crystal or for the PLL, which QEMU lacks.
 */
#include "board.h"
#include "registers.h"

#define CLOCK_HZ 16000000u
#define BAUD 115200u
#define USART2_IRQ_BIT (1u << (USART2_IRQ - 32u))

void board_init(void) {
    RCC_AHB1ENR |= RCC_AHB1ENR_GPIOAEN;
    RCC_APB1ENR |= RCC_APB1ENR_USART2EN;
    (void)RCC_APB1ENR; /* A peripheral answers only two cycles after its clock starts. */

    GPIOA_AFRL |= 7u << 8 | 7u << 12; /* Alternate function 7 is the USART. */
    GPIOA_PUPDR |= 1u << 6;           /* An unplugged RX idles high. */
    GPIOA_MODER |= 2u << 4 | 2u << 6;

    USART2_BRR = (CLOCK_HZ + BAUD / 2u) / BAUD;
    USART2_CR1 = USART_CR1_UE | USART_CR1_TE | USART_CR1_RE | USART_CR1_RXNEIE;
    NVIC_ISER1 = USART2_IRQ_BIT;

    SCB_DEMCR |= SCB_DEMCR_TRCENA;
    DWT_CTRL |= DWT_CTRL_CYCCNTENA;
}

void board_send(uint8_t byte) {
    while (!(USART2_SR & USART_SR_TXE)) {
    }
    USART2_DR = byte;
}

uint8_t board_receive(void) {
    for (;;) {
        /* Cleared before the test, so that a byte arriving after it still ends the sleep. */
        NVIC_ICPR1 = USART2_IRQ_BIT;
        if (USART2_SR & USART_SR_RXNE) {
            return (uint8_t)USART2_DR;
        }
        __asm__ volatile("wfi");
    }
}

uint32_t board_cycles(void) {
    return DWT_CYCCNT;
}
