/* Reads chosen elements of an Arrow array as the values that a column takes. */
#pragma once

#include "runtime/arrow_format.h"
#include "runtime/column.h"

/* Up to PIECE_ROWS elements: consecutive ones, or those that a dictionary's indices name. */
typedef struct {
    const struct ArrowArray *array;
    int count;
    int64_t positions[PIECE_ROWS];
    uint8_t validity[PIECE_ROWS];
} Selection;

/* Whether the array has the buffers that its format calls for. */
bool arrow_has_buffers(const struct ArrowArray *array, ArrowFormat format);

/* Clears the validity of the elements that are null, and decodes the others.
 * Returns their type. A number that does not fit becomes one outside the range
 * of every SQL type, and a text that lies outside its buffer gets a negative length. */
MachineType arrow_decode(ArrowFormat format, Selection *selection, PieceValues *values);
