/* Runs segments. `words` is the width of a tile. It is a constant wherever a function is inlined,
 * so the loops over it become a few vector instructions. */
#include "vector.h"

#define VECTOR_WORDS (VECTOR_BYTES / 8)
#define GROUP 32 /* slots whose two copies make up one 64-bit entry of a table */

/* Evaluates a statement for each piece of a row, with `piece` as its type and `n` as its number. */
#define EACH_PIECE(statement)                                                                      \
    if (words == 1) {                                                                              \
        typedef uint64_t piece __attribute__((aligned(1), may_alias));                             \
        const size_t n = 0;                                                                        \
        statement;                                                                                 \
    } else                                                                                         \
        _Pragma("GCC unroll 4") for (size_t n = 0; n < TILE_WORDS / VECTOR_WORDS; n++) {           \
            typedef vector piece;                                                                  \
            statement;                                                                             \
        }
#define AT(row) ((piece *)(row))[n]

struct tile {
    uint64_t *first;          /* of all tiles */
    size_t offset, stride;    /* in words: from there to this one, and on to the next */
    size_t first_lane, lanes; /* its own */
    size_t all_lanes;
};

typedef uint64_t square[64][TILE_WORDS]; /* for each word of a row, a matrix of 64 x 64 bits */

INLINE size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* It also has the same wire of the next tile fetched, because gates wait for memory most of all. */
INLINE uint64_t *wire(const struct tile *tile, ptrdiff_t place, size_t words) {
    size_t own = -(size_t)(place >= 0);
    uint64_t *found = tile->first + (ptrdiff_t)(2 * words) * place + (tile->offset & own);
    if (words > 1) {
        __builtin_prefetch(found + (tile->stride & own), 0, 2);
        __builtin_prefetch(found + (tile->stride & own) + words, 0, 2);
    }
    return found;
}

/* Rows outside the tiles end with their last lane, in the middle of a tile. */
INLINE void read_row(uint64_t *row, const uint8_t *bytes, size_t size, size_t words) {
    if (size == 8 * words) {
        EACH_PIECE(AT(row) = AT(bytes))
    } else {
        EACH_PIECE(AT(row) = (piece){0})
        __builtin_memcpy(row, bytes, size);
    }
}

INLINE void write_row(uint8_t *bytes, const uint64_t *row, size_t size, size_t words) {
    if (size == 8 * words) {
        EACH_PIECE(AT(bytes) = AT(row))
    } else {
        __builtin_memcpy(bytes, row, size);
    }
}

INLINE void transpose_rows(square m, size_t words) {
    uint64_t mask = 0xffffffff;
    for (size_t gap = 32; gap; gap /= 2, mask ^= mask << gap)
        for (size_t i = 0; i < 64; i = (i + gap + 1) & ~gap) {
            EACH_PIECE(piece moved = (AT(m[i]) >> gap ^ AT(m[i + gap])) & mask;
                       AT(m[i]) ^= moved << gap; AT(m[i + gap]) ^= moved)
        }
}

/* Between m[row][word], and m[lane % 64][lane / 64] with a bit for each row. */
EXPORTED static void transpose(square m, size_t words) {
    words == 1 ? transpose_rows(m, 1) : transpose_rows(m, TILE_WORDS);
}

#define LANE(m, lane) (m)[(lane) % 64][(lane) / 64]

/* A table is [group][lane]. A negative index reads zeros and writes nowhere. */
INLINE void scatter(const struct tile *tile, const struct instruction *it, const int32_t *left,
                    uint64_t *table, const int64_t *index, size_t words) {
    for (int64_t start = 0; start < it->rows; start += GROUP, table += it->table_lanes) {
        size_t rows = 2 * least(GROUP, it->rows - start);
        square m;
        for (size_t row = 0; row < 64; row++) {
            const uint64_t *from = row < rows ? wire(tile, left[start + row / 2], words) : NULL;
            EACH_PIECE(AT(m[row]) = from ? AT(from + row % 2 * words) : (piece){0})
        }
        transpose(m, words);
        if (index && !tile->first_lane)
            __builtin_memset(table, 0, 8 * it->table_lanes);
        for (size_t lane = 0, at = tile->first_lane; lane < tile->lanes; lane++, at++)
            if (!index)
                table[at] = LANE(m, lane);
            else if (index[at] >= 0)
                table[index[at]] ^= LANE(m, lane);
    }
}

INLINE void gather(const struct tile *tile, const struct instruction *it, const int32_t *out,
                   const uint64_t *table, const int64_t *index, size_t words) {
    for (int64_t start = 0; start < it->rows; start += GROUP, table += it->table_lanes) {
        square m;
        for (size_t lane = 0, at = tile->first_lane; lane < tile->lanes; lane++, at++)
            LANE(m, lane) = !index ? table[at] : index[at] >= 0 ? table[index[at]] : 0;
        for (size_t lane = tile->lanes; lane < 64 * words; lane++)
            LANE(m, lane) = 0; /* spare lanes may be opened, so they never hold a secret */
        transpose(m, words);
        for (size_t row = 0; row < 2 * least(GROUP, it->rows - start); row++) {
            uint64_t *to = wire(tile, out[start + row / 2], words);
            EACH_PIECE(AT(to + row % 2 * words) = AT(m[row]))
        }
    }
}

/* One copy of 128 rows, as two words for each lane. */
INLINE void polynomials(square halves[2], const struct tile *tile, const int32_t *places,
                        size_t copy, size_t words) {
    for (size_t row = 0; row < 128; row++) {
        const uint64_t *from = wire(tile, places[row], words) + copy * words;
        EACH_PIECE(AT(halves[row / 64][row % 64]) = AT(from))
    }
    transpose(halves[0], words);
    transpose(halves[1], words);
}

INLINE void multiply(const struct tile *tile, const int32_t *out, const int32_t *left,
                     const int32_t *right, size_t words) {
    square a[2], b[2], product[4];
    polynomials(b, tile, right, 0, words);
    for (size_t copy = 0; copy < 2; copy++) {
        polynomials(a, tile, left, copy, words);
        for (size_t i = 0; i < 64; i++)
            for (size_t w = 0; w < words; w++) {
                block low = carryless(a[0][i][w], b[0][i][w]);
                block mixed = carryless(a[0][i][w], b[1][i][w]) ^ carryless(a[1][i][w], b[0][i][w]);
                block high = carryless(a[1][i][w], b[1][i][w]);
                product[0][i][w] = low[0];
                product[1][i][w] = low[1] ^ mixed[0];
                product[2][i][w] = high[0] ^ mixed[1];
                product[3][i][w] = high[1];
            }
        for (size_t part = 0; part < 4; part++)
            transpose(product[part], words);
        for (size_t row = 0; row < 255; row++) {
            uint64_t *to = wire(tile, out[row], words) + copy * words;
            EACH_PIECE(AT(to) = AT(product[row / 64][row % 64]))
        }
    }
}

INLINE void execute(const struct machine *machine, const struct tile *tile,
                    const struct instruction *it, size_t words) {
    const int32_t *result = machine->places + it->out;
    const int32_t *left = machine->places + it->left, *right = machine->places + it->right;
    const size_t rows = it->rows;
    uint64_t value[TILE_WORDS];

/* Planes are [row][word]. An instruction's part of a message is [tile][row][byte]. */
#define PLANES machine->data[it->first] + tile->first_lane / 8
#define PART(entry) machine->data[entry] + it->offset + tile->first_lane / 8 * rows
#define TABLE (uint64_t *)(machine->data[it->first] + it->offset), (void *)machine->data[it->second]
    const size_t plane = 8 * ((tile->all_lanes + 63) / 64), filled = 8 * ((tile->lanes + 63) / 64);
    const size_t size = (tile->lanes + 7) / 8;

#define EACH_ROW for (size_t row = 0; row < rows; row++)
#define WIRE(places) wire(tile, (places)[row], words)
#define BOTH_COPIES(expression)                                                                    \
    EACH_ROW {                                                                                     \
        uint64_t *out = WIRE(result), *x = WIRE(left), *y = WIRE(right);                           \
        EACH_PIECE(AT(out) = (expression))                                                         \
        x += words, y += words;                                                                    \
        EACH_PIECE(AT(out + words) = (expression))                                                 \
    }
    switch ((enum gate)it->gate) {
    case COPY:
        BOTH_COPIES(AT(x))
        break;
    case XOR:
        BOTH_COPIES(AT(x) ^ AT(y))
        break;
    case NOT:
        BOTH_COPIES(~AT(x))
        break;
    case MASK:
        BOTH_COPIES(AT(x) & AT(y))
        break;
    case CARRYLESS:
        multiply(tile, result, left, right, words);
        break;
    case LOAD:
        EACH_ROW {
            uint64_t *out = WIRE(result);
            read_row(out, PLANES + row * plane, filled, words);
            EACH_PIECE(AT(out + words) = AT(out))
        }
        break;
    case STORE:
        EACH_ROW {
            write_row(PLANES + row * plane, WIRE(left), filled, words);
        }
        break;
    case SCATTER:
        scatter(tile, it, left, TABLE, words);
        break;
    case GATHER:
        gather(tile, it, result, TABLE, words);
        break;
    case SEND_PRODUCT: {
        uint8_t *message = PART(it->first);
        EACH_ROW {
            const uint64_t *x = WIRE(left), *y = WIRE(right);
            EACH_PIECE(AT(value) = (AT(x) & (AT(y) ^ AT(y + words))) ^ (AT(x + words) & AT(y)))
            write_row(message + row * size, value, size, words);
        }
        break;
    }
    case SEND_OPENING:
        EACH_ROW {
            uint64_t *out = WIRE(result), *x = WIRE(left);
            EACH_PIECE(AT(out) = AT(x) ^ AT(x + words))
            write_row(PART(it->first) + row * size, x + words, size, words);
        }
        break;
    case RECEIVE_SHARES: {
        const uint8_t *message = PART(it->first), *reply = PART(it->second);
        EACH_ROW {
            uint64_t *out = WIRE(result);
            read_row(out, message + row * size, size, words);
            read_row(out + words, reply + row * size, size, words);
        }
        break;
    }
    case RECEIVE_OPENING:
        EACH_ROW {
            uint64_t *out = WIRE(result);
            read_row(value, PART(it->second) + row * size, size, words);
            EACH_PIECE(AT(out + words) = AT(out) ^= AT(value))
        }
        break;
    }
}

INLINE void run_segment(const struct machine *machine, const struct segment *segment,
                        size_t words) {
    struct tile tile = {.first = (uint64_t *)(machine->memory + segment->tiles),
                        .stride = 2 * words * segment->places,
                        .all_lanes = segment->lanes};
    for (; tile.first_lane < tile.all_lanes; tile.first_lane += 64 * words) {
        tile.lanes = least(64 * words, tile.all_lanes - tile.first_lane);
        for (int64_t number = segment->start; number < segment->end; number++)
            execute(machine, &tile, machine->code + number, words);
        tile.offset += tile.stride;
    }
}

EXPORTED void kernel_run(const struct machine *machine, size_t first_segment, size_t end) {
    for (size_t number = first_segment; number < end; number++) {
        const struct segment *segment = machine->segments + number;
        if (segment->lanes <= 64)
            run_segment(machine, segment, 1);
        else
            run_segment(machine, segment, TILE_WORDS);
    }
}
