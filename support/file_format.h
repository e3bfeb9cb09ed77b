/* The formats of files, and the names that tell them. The module that reads files includes this. */
#pragma once

#include <stddef.h>

typedef enum { FILE_UNKNOWN, FILE_PARQUET, FILE_CSV, FILE_TSV, FILE_JSON, FILE_ARROW } FileFormat;

/* What the extensions of a path say, in any case. */
typedef struct {
    FileFormat format;
    const char *extension; /* that gave the format, without its dot; or null */
    const char *codec;     /* of a compressed file, or null */
    size_t stem_length;    /* of the path without them */
} FileName;

FileName file_name_parse(const char *path);
/* The extension, with its dot, of files that a codec has compressed. Null if there is none. */
const char *codec_extension(const char *codec);
