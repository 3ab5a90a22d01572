/* The native kernel of the embedded engine. It needs no C library.
 *
 * Shares and stream keys only ever meet bitwise, AES and carry-less instructions. Every branch and
 * every address follows from the program, the lane counts and the index lists, which are public.
 *
 * Wires with the same number of lanes are cut into tiles of 512 lanes, or into one tile of 64 if
 * that is enough. A tile is an array [place][copy][word]. A clear wire has two equal copies.
 * Negative places lie before the first tile, and serve all tiles in turn. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stddef.h>
#include <stdint.h>

#define TILE_WORDS 8

/* plan.py has the same numbers. The last column names the entries of `data` that a gate uses. */
enum gate {
    COPY,           /* out = left */
    XOR,            /* out = left ^ right */
    NOT,            /* out = ~left */
    MASK,           /* out = left & right */
    CARRYLESS,      /* 255 rows = left * right, as polynomials of 128 rows; right is clear */
    LOAD,           /* out = planes                                      planes */
    STORE,          /* planes = the first copy of left                   planes */
    SCATTER,        /* table[index[lane]] ^= left                        table, index */
    GATHER,         /* out = table[index[lane]]                          table, index */
    SEND_PRODUCT,   /* message = our XOR share of left & right           message */
    SEND_OPENING,   /* message = the second copy, out = both copies' XOR message */
    RECEIVE_SHARES, /* out = (message, reply)                            message, reply */
    RECEIVE_OPENING /* out ^= reply                                      message, reply */
};

struct instruction {
    int64_t gate, rows;
    int64_t out, left, right; /* where `places` lists the rows of each */
    int64_t first, second;    /* entries of `data`; a null index stands for the lanes in order */
    int64_t offset;           /* into a message or a table's memory, in bytes */
    int64_t table_lanes;
};

/* Each tile in turn goes through the instructions. */
struct segment {
    int64_t start, end; /* in `code` */
    int64_t lanes;
    int64_t tiles;  /* an offset into `memory`, in bytes */
    int64_t places; /* of each tile */
};

struct machine {
    const struct segment *segments;
    const struct instruction *code;
    const int32_t *places;
    uint8_t *const *data;
    uint8_t *memory;
};

/* AES-128 in counter mode. The counter is big-endian in the last 8 bytes of the block. */
struct stream {
    uint8_t key[16];
    uint64_t counter;
};

/* gates.c and stream.c are built for one instruction set, which vector.h takes from SET. */
void kernel_run(const struct machine *machine, size_t first_segment, size_t end);

/* XORs the next bytes of the stream in. The rest of a block that is partly used is dropped. */
void kernel_mask(struct stream *stream, uint8_t *bytes, size_t size);

#endif
