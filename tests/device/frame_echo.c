/* The firmware's frame code on a host: sends back each request of standard input. */
#include <stdio.h>
#include <stdlib.h>

#include "board.h"
#include "frame.h"

void board_send(uint8_t byte) {
    putchar(byte);
}

uint8_t board_receive(void) {
    const int byte = getchar();
    if (byte == EOF) {
        exit(0);
    }
    return (uint8_t)byte;
}

int main(void) {
    static uint8_t buffer[CAPACITY];
    for (;;) {
        struct frame frame;
        frame_receive(&frame, buffer, sizeof buffer);
        frame_send((enum frame_kind)frame.kind, frame.sequence, frame.fields, frame.field_count);
    }
}
