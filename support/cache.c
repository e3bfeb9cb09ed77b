/* An entry is a file, named by its key in hexadecimal, that holds a checksum and
 * then the bytes.
 *
 * There are no locks. An entry is written under another name and renamed, so a
 * reader sees all of it or none, and whatever a crash leaves fails the checksum.
 *
 * Keys are spread over shards, which are subfolders with equal shares of the limits.
 * Reading an entry renews its time, and a store evicts the least recently used of its
 * own shard, so it costs little however full the cache is.
 *
 * What is loaded from here gets executed. The folder is therefore checked once
 * it is open, and reached only through that descriptor afterwards. */

#include "support/cache.h"

#include "support/arena.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    USUAL_LIMIT = 256 * 1000 * 1000,
    SHARD_ENTRY_LIMIT = 64,
    SHARD_DIGITS = 2,
    KEY_DIGITS = 32,
};

struct Cache {
    int descriptor;
    size_t shard_limit; /* in bytes */
    char folder[PATH_MAX];
};

/* A path from the cache's folder. */
typedef struct {
    char text[SHARD_DIGITS + 1 + KEY_DIGITS + 16];
} EntryName;

typedef struct {
    EntryName name;
    struct timespec used;
    size_t bytes;
} Entry;

typedef struct {
    Entry *entries;
    size_t count, capacity, bytes;
} Listing;

CacheKey cache_key(const Text *parts, size_t count)
{
    XXH128_hash_t chain[2] = {{0, 0}, {0, 0}};
    for (size_t index = 0; index < count; index++) {
        chain[1] = XXH3_128bits(parts[index].bytes, (size_t)parts[index].length);
        chain[0] = XXH3_128bits(chain, sizeof chain);
    }
    return (CacheKey){chain[0].high64, chain[0].low64};
}

/* It covers the key too, so that an entry is of no use under another's name. */
static uint64_t checksum(CacheKey key, const char *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, key.high ^ key.low);
}

static EntryName shard_name(uint64_t number)
{
    EntryName name;
    snprintf(name.text, sizeof name.text, "%02x", (unsigned)(number % CACHE_SHARDS));
    return name;
}

static EntryName entry_name(CacheKey key)
{
    EntryName name = shard_name(key.high);
    snprintf(name.text + SHARD_DIGITS, sizeof name.text - SHARD_DIGITS,
             "/%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return name;
}

/* XDG_CACHE_HOME counts only if it is absolute, by its specification. */
static bool choose_folder(char folder[PATH_MAX], Error *error)
{
    const char *base = secure_getenv("XDG_CACHE_HOME"), *rest = "tqpc";
    if (!base || base[0] != '/') {
        base = secure_getenv("HOME");
        rest = ".cache/tqpc";
    }
    if (base && base[0] == '/' && snprintf(folder, PATH_MAX, "%s/%s", base, rest) < PATH_MAX)
        return true;
    error_set(error, ERROR_FILE, NO_SPAN, "neither XDG_CACHE_HOME nor HOME names a folder");
    error_hint(error, "set XDG_CACHE_HOME to an absolute path");
    return false;
}

static int open_folder(char *folder)
{
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder, S_IRWXU);
        *slash = '/';
    }
    if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
        return -1;
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool open_private_folder(Cache *cache, Error *error)
{
    struct stat status;
    cache->descriptor = open_folder(cache->folder);
    if (cache->descriptor < 0 || fstat(cache->descriptor, &status) != 0) {
        error_set(error, ERROR_FILE, NO_SPAN, "cannot open %s: %s", cache->folder, strerror(errno));
        error_hint(error, "set XDG_CACHE_HOME to a folder that you can write");
        return false;
    }
    if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH))) {
        error_set(error, ERROR_FILE, NO_SPAN, "other users can write to %s", cache->folder);
        error_hint(error, "remove that folder, or set XDG_CACHE_HOME to one of your own");
        return false;
    }
    return true;
}

Cache *cache_open(size_t limit, Error *error)
{
    Cache *cache = malloc(sizeof *cache);
    if (!cache) {
        error_out_of_memory(error, "opening the cache");
        return NULL;
    }
    *cache = (Cache){.descriptor = -1, .shard_limit = (limit ? limit : USUAL_LIMIT) / CACHE_SHARDS};
    if (choose_folder(cache->folder, error) && open_private_folder(cache, error))
        return cache;
    cache_close(cache);
    return NULL;
}

void cache_close(Cache *cache)
{
    if (cache && cache->descriptor >= 0)
        close(cache->descriptor);
    free(cache);
}

static char *read_entry(const Cache *cache, int file, CacheKey key, size_t *size)
{
    uint64_t sum;
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size < sizeof sum ||
        (size_t)status.st_size > cache->shard_limit)
        return NULL;
    *size = (size_t)status.st_size - sizeof sum;
    char *bytes = calloc(*size + 1, 1);
    const struct iovec parts[] = {{&sum, sizeof sum}, {bytes, *size}};
    if (bytes && readv(file, parts, COUNT_OF(parts)) == status.st_size &&
        sum == checksum(key, bytes, *size))
        return bytes;
    free(bytes);
    return NULL;
}

char *cache_load(const Cache *cache, CacheKey key, size_t *size)
{
    EntryName name = entry_name(key);
    int file = cache ? openat(cache->descriptor, name.text, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    char *bytes = read_entry(cache, file, key, size);
    if (bytes)
        futimens(file, NULL);
    else
        unlinkat(cache->descriptor, name.text, 0);
    close(file);
    return bytes;
}

static void add_to_listing(Listing *listing, Entry entry)
{
    if (listing->count == listing->capacity) {
        size_t capacity = 2 * listing->capacity + 64;
        Entry *grown = reallocarray(listing->entries, capacity, sizeof entry);
        if (!grown)
            return;
        listing->entries = grown;
        listing->capacity = capacity;
    }
    listing->entries[listing->count++] = entry;
    listing->bytes += entry.bytes;
}

/* Drafts are listed too, so that one whose writer died is evicted in its turn. */
static Listing list_entries(const Cache *cache, EntryName shard)
{
    Listing listing = {0};
    struct dirent **found = NULL;
    int count = scandirat(cache->descriptor, shard.text, &found, NULL, NULL);
    for (int index = 0; index < count; index++) {
        const char *name = found[index]->d_name;
        EntryName path = shard;
        int room = sizeof path.text - SHARD_DIGITS;
        struct stat status;
        if (strspn(name, "0123456789abcdef") == KEY_DIGITS &&
            snprintf(path.text + SHARD_DIGITS, (size_t)room, "/%s", name) < room &&
            fstatat(cache->descriptor, path.text, &status, AT_SYMLINK_NOFOLLOW) == 0)
            add_to_listing(&listing, (Entry){path, status.st_mtim, (size_t)status.st_size});
        free(found[index]);
    }
    free((void *)found);
    return listing;
}

static int compare_newest_first(const void *left, const void *right)
{
    struct timespec first = ((const Entry *)left)->used, second = ((const Entry *)right)->used;
    if (first.tv_sec != second.tv_sec)
        return first.tv_sec < second.tv_sec ? 1 : -1;
    return (int)(second.tv_nsec - first.tv_nsec);
}

static void make_room(const Cache *cache, EntryName shard, size_t bytes)
{
    if (mkdirat(cache->descriptor, shard.text, S_IRWXU) == 0)
        return;
    Listing listing = list_entries(cache, shard);
    if (listing.count > 0)
        qsort(listing.entries, listing.count, sizeof(Entry), compare_newest_first);
    while (listing.count >= SHARD_ENTRY_LIMIT ||
           (listing.count > 0 && listing.bytes + bytes > cache->shard_limit)) {
        const Entry *oldest = &listing.entries[--listing.count];
        unlinkat(cache->descriptor, oldest->name.text, 0);
        listing.bytes -= oldest->bytes;
    }
    free(listing.entries);
}

void cache_store(const Cache *cache, CacheKey key, const char *bytes, size_t size)
{
    uint64_t sum = checksum(key, bytes, size);
    size_t total = sizeof sum + size;
    if (!cache || total > cache->shard_limit)
        return;
    make_room(cache, shard_name(key.high), total);

    EntryName name = entry_name(key), draft = name;
    size_t length = strlen(name.text);
    snprintf(draft.text + length, sizeof draft.text - length, ".%d", gettid());
    int file = openat(cache->descriptor, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    const struct iovec parts[] = {{&sum, sizeof sum}, {(void *)bytes, size}};
    bool written = file >= 0 && writev(file, parts, COUNT_OF(parts)) == (ssize_t)total;
    if (file < 0 || close(file) != 0 || !written ||
        renameat(cache->descriptor, draft.text, cache->descriptor, name.text) != 0)
        unlinkat(cache->descriptor, draft.text, 0);
}

CacheUsage cache_usage(const Cache *cache)
{
    CacheUsage usage = {cache->folder, .limit = cache->shard_limit * CACHE_SHARDS};
    for (uint64_t shard = 0; shard < CACHE_SHARDS; shard++) {
        Listing listing = list_entries(cache, shard_name(shard));
        usage.entries += listing.count;
        usage.bytes += listing.bytes;
        free(listing.entries);
    }
    return usage;
}
