/* STM32F407xG. The storage sectors are outside the image, so flashing it keeps key and counter. */
MEMORY
{
    BOOT (rx) : ORIGIN = 0x08000000, LENGTH = 16K
    STORAGE (r) : ORIGIN = 0x08004000, LENGTH = 48K
    FLASH (rx) : ORIGIN = 0x08010000, LENGTH = 960K
    /* The stack is lowest: an overflow faults instead of overwriting data. */
    STACK (rw) : ORIGIN = 0x20000000, LENGTH = 24K
    RAM (rw) : ORIGIN = 0x20006000, LENGTH = 104K
}

/* Named, so that no linker adds a segment for the ELF headers on top of the storage. */
PHDRS
{
    boot PT_LOAD;
    text PT_LOAD;
    data PT_LOAD;
    bss PT_LOAD;
}

ENTRY(board_reset)

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } > BOOT :boot

    .text : {
        *(.text .text.*)
        *(.rodata .rodata.*)
        . = ALIGN(4);
    } > FLASH :text

    .data : {
        board_data_start = .;
        *(.data .data.*)
        board_data_end = .;
    } > RAM AT > FLASH :data

    .bss (NOLOAD) : {
        board_bss_start = .;
        *(.bss .bss.* COMMON)
        board_bss_end = .;
    } > RAM AT > RAM :bss

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}

board_data_image = LOADADDR(.data);
board_storage = ORIGIN(STORAGE);
board_stack_top = ORIGIN(STACK) + LENGTH(STACK);
