/* The registers in use, under their names in ST's RM0090 and the ARMv7-M manual. */
#ifndef BOARD_REGISTERS_H
#define BOARD_REGISTERS_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define RCC_AHB1ENR REGISTER(0x40023830u)
#define RCC_AHB1ENR_GPIOAEN (1u << 0)
#define RCC_APB1ENR REGISTER(0x40023840u)
#define RCC_APB1ENR_USART2EN (1u << 17)

#define GPIOA_MODER REGISTER(0x40020000u)
#define GPIOA_PUPDR REGISTER(0x4002000cu)
#define GPIOA_AFRL REGISTER(0x40020020u)

#define USART2_SR REGISTER(0x40004400u)
#define USART_SR_RXNE (1u << 5)
#define USART_SR_TXE (1u << 7)
#define USART2_DR REGISTER(0x40004404u)
#define USART2_BRR REGISTER(0x40004408u)
#define USART2_CR1 REGISTER(0x4000440cu)
#define USART_CR1_RE (1u << 2)
#define USART_CR1_TE (1u << 3)
#define USART_CR1_RXNEIE (1u << 5)
#define USART_CR1_UE (1u << 13)
#define USART2_IRQ 38u

#define FLASH_KEYR REGISTER(0x40023c04u)
#define FLASH_KEY1 0x45670123u
#define FLASH_KEY2 0xcdef89abu
#define FLASH_SR REGISTER(0x40023c0cu)
#define FLASH_SR_ERRORS 0xf2u
#define FLASH_SR_BSY (1u << 16)
#define FLASH_CR REGISTER(0x40023c10u)
#define FLASH_CR_PG (1u << 0)
#define FLASH_CR_SER (1u << 1)
#define FLASH_CR_SNB(sector) ((sector) << 3)
#define FLASH_CR_PSIZE_32 (2u << 8)
#define FLASH_CR_STRT (1u << 16)
#define FLASH_CR_LOCK (1u << 31)

#define DWT_CTRL REGISTER(0xe0001000u)
#define DWT_CTRL_CYCCNTENA (1u << 0)
#define DWT_CYCCNT REGISTER(0xe0001004u)
#define NVIC_ISER1 REGISTER(0xe000e104u)
#define NVIC_ICPR1 REGISTER(0xe000e284u)
#define SCB_AIRCR REGISTER(0xe000ed0cu)
#define SCB_AIRCR_RESET 0x05fa0004u
#define SCB_CPACR REGISTER(0xe000ed88u)
#define SCB_CPACR_FPU (0xfu << 20)
#define SCB_DEMCR REGISTER(0xe000edfcu)
#define SCB_DEMCR_TRCENA (1u << 24)

#endif
