#include "support/file_format.h"

#include "support/arena.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *extension;
    FileFormat format;
} formats[] = {
    {".parquet", FILE_PARQUET}, {".pq", FILE_PARQUET},    {".csv", FILE_CSV},
    {".tsv", FILE_TSV},         {".json", FILE_JSON},     {".jsonl", FILE_JSON},
    {".ndjson", FILE_JSON},     {".arrow", FILE_ARROW},   {".arrows", FILE_ARROW},
    {".ipc", FILE_ARROW},       {".feather", FILE_ARROW},
};

static const struct {
    const char *extension, *codec;
} codecs[] = {{".gz", "gzip"}, {".zst", "zstd"}, {".bz2", "bz2"}, {".lz4", "lz4"}};

/* Shortens the first `length` bytes of a path by an extension, if they end in it. */
static bool drop_extension(const char *path, size_t *length, const char *extension)
{
    size_t size = strlen(extension);
    bool found = size <= *length && strncasecmp(path + *length - size, extension, size) == 0;
    *length -= found ? size : 0;
    return found;
}

FileName file_name_parse(const char *path)
{
    FileName name = {.stem_length = strlen(path)};
    for (size_t index = 0; !name.codec && index < COUNT_OF(codecs); index++)
        if (drop_extension(path, &name.stem_length, codecs[index].extension))
            name.codec = codecs[index].codec;
    for (size_t index = 0; !name.extension && index < COUNT_OF(formats); index++) {
        if (drop_extension(path, &name.stem_length, formats[index].extension)) {
            name.format = formats[index].format;
            name.extension = formats[index].extension + 1;
        }
    }
    return name;
}

const char *codec_extension(const char *codec)
{
    for (size_t index = 0; index < COUNT_OF(codecs); index++)
        if (strcmp(codec, codecs[index].codec) == 0)
            return codecs[index].extension;
    return NULL;
}
