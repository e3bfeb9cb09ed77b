#include "formats/files.h"

#include "support/writer.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *extension;
    FileFormat format;
} extensions[] = {
    {".parquet", FILE_PARQUET}, {".pq", FILE_PARQUET}, {".csv", FILE_CSV},     {".tsv", FILE_TSV},
    {".json", FILE_JSON},       {".jsonl", FILE_JSON}, {".ndjson", FILE_JSON},
};

FileFormat file_format_of(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t index = 0; extension && index < COUNT_OF(extensions); index++)
        if (strcasecmp(extension, extensions[index].extension) == 0)
            return extensions[index].format;
    return FILE_UNKNOWN;
}

const char *file_stem(Arena *arena, const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    char *stem = basename(arena_copy_string(arena, path, length));
    if (file_format_of(stem) != FILE_UNKNOWN)
        *strrchr(stem, '.') = '\0';
    return stem;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

_Noreturn static void fail_to_read(Arena *arena, const char *path, const char *reason)
{
    fail(arena, ERROR_FILE, NO_SPAN, "cannot read \"%s\": %s", path, reason);
}

typedef struct {
    glob_t matches;
    PathList paths;
} Expansion;

static void copy_matches(Arena *arena, void *context)
{
    Expansion *expansion = context;
    for (size_t index = 0; index < expansion->matches.gl_pathc; index++)
        PUSH(arena, expansion->paths,
             arena_format(arena, "%s", expansion->matches.gl_pathv[index]));
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorted by bytes, so that the order of rows does not depend on the locale. */
static PathList expand(Arena *arena, const char *pattern)
{
    Expansion expansion = {0};
    bool exhausted = glob(pattern, GLOB_NOSORT, NULL, &expansion.matches) == GLOB_NOSPACE;
    bool copied = arena_try(arena, arena->error, copy_matches, &expansion);
    globfree(&expansion.matches);
    if (exhausted || !copied)
        fail_out_of_memory(arena, arena_format(arena, "listing \"%s\"", pattern));
    if (expansion.paths.count > 0)
        qsort((void *)expansion.paths.items, expansion.paths.count, sizeof(char *), compare_paths);
    return expansion.paths;
}

static PathList folder_entries(Arena *arena, const char *folder)
{
    if (access(folder, R_OK | X_OK) != 0)
        fail_to_read(arena, folder, strerror(errno));
    Writer pattern = {.arena = arena};
    for (const char *at = folder; *at; at++)
        write_format(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    write_string(&pattern, folder[strlen(folder) - 1] == '/' ? "*" : "/*");
    return expand(arena, writer_string(&pattern));
}

/* Spark and Hive keep markers and unfinished work under names that start with _. */
static void add_data_files(Arena *arena, const char *folder, PathList *files)
{
    PathList entries = folder_entries(arena, folder);
    FOR_EACH (entry, entries) {
        if (basename(entry)[0] == '_')
            continue;
        if (file_is_folder(entry))
            add_data_files(arena, entry, files);
        else if (file_format_of(entry) != FILE_UNKNOWN)
            PUSH(arena, *files, entry);
    }
}

PathList folder_tables(Arena *arena, const char *folder)
{
    PathList entries = folder_entries(arena, folder), tables = {0};
    FOR_EACH (entry, entries) {
        PathList files = {0};
        if (file_is_folder(entry))
            add_data_files(arena, entry, &files);
        if (file_is_folder(entry) ? files.count > 0 : file_format_of(entry) != FILE_UNKNOWN)
            PUSH(arena, tables, entry);
    }
    if (tables.count == 0)
        fail_to_read(arena, folder, "the folder holds no Parquet, CSV or TSV file");
    return tables;
}

static PathList find_files(Arena *arena, const char *path)
{
    PathList matches = {0}, files = {0};
    if (access(path, F_OK) == 0)
        PUSH(arena, matches, path);
    else if (!strpbrk(path, "*?["))
        fail_to_read(arena, path, strerror(errno));
    else
        matches = expand(arena, path);

    FOR_EACH (match, matches) {
        if (file_is_folder(match))
            add_data_files(arena, match, &files);
        else
            PUSH(arena, files, match);
    }
    if (files.count == 0)
        fail_to_read(arena, path,
                     matches.count > 0 ? "the folder holds no Parquet, CSV or TSV file"
                                       : "no file matches");
    return files;
}

static FileFormat common_format(Arena *arena, PathList files)
{
    FileFormat format = file_format_of(files.items[0]);
    FOR_EACH (file, files) {
        if (file_format_of(file) == FILE_UNKNOWN)
            fail_to_read(arena, file, "its name does not end in .parquet, .csv or .tsv");
        if (file_format_of(file) != format)
            fail_to_read(arena, file,
                         arena_format(arena, "its format is not that of \"%s\"", files.items[0]));
    }
    return format;
}

FileSet file_set_find(Arena *arena, const char *path, FileFormat format)
{
    PathList files = find_files(arena, path);
    if (format == FILE_UNKNOWN)
        format = common_format(arena, files);
    else if (format == FILE_CSV && file_format_of(files.items[0]) == FILE_TSV)
        format = FILE_TSV;
    return (FileSet){.paths = files.items, .path_count = files.count, .format = format};
}

const char *file_set_stamp(Arena *arena, const FileSet *files)
{
    Writer stamp = {.arena = arena};
    for (size_t index = 0; index < files->path_count; index++) {
        const char *path = files->paths[index];
        struct stat status;
        if (stat(path, &status) != 0)
            fail_to_read(arena, path, strerror(errno));
        if (!S_ISREG(status.st_mode))
            fail_to_read(arena, path, "it is not a regular file");
        if (status.st_size == 0)
            fail_to_read(arena, path, "the file is empty");
        /* The change time also shows a write after which the modification time was put back. */
        write_format(&stamp, "%s %ju %jd %jd.%ld %jd.%ld\n", path, (uintmax_t)status.st_ino,
                     (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, (intmax_t)status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
    }
    return writer_string(&stamp);
}
