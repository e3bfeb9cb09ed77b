/* Constant data for an object file: C structures that point to each other, and to code.
 *
 * Blocks start zeroed and are filled member by member, so that no padding or host
 * address reaches the file. Every target lays structures out as the host does. */
#pragma once

#include "support/arena.h"

typedef struct {
    size_t offset;      /* of the pointer, in its block */
    const char *symbol; /* what it points to; if that is null, a block */
    size_t block;
} Relocation;

typedef struct {
    char *bytes;
    size_t size;
    const char *symbol;           /* under which it is exported, or null */
    LIST(Relocation) relocations; /* in order */
} Block;

/* A zeroed image with an arena is empty. */
typedef struct {
    Arena *arena;
    LIST(Block) blocks;
} DataImage;

/* Returns null for no bytes. */
void *image_add(DataImage *image, size_t count, size_t size);
#define IMAGE_ADD(image, type, count) ((type *)image_add(image, (size_t)(count), sizeof(type)))
/* A block with these bytes, and then `zeros` more. */
void *image_copy(DataImage *image, const void *bytes, size_t size, size_t zeros);
void *image_string(DataImage *image, const char *string);

/* Makes a pointer that lies in a block point to the start of another, or leaves it null. */
void image_point(DataImage *image, const void *pointer, const void *block);
void image_refer(DataImage *image, const void *pointer, const char *symbol);
void image_export(DataImage *image, const void *block, const char *symbol);
