/* Statements hold people's data, so the file is used only if it is the user's own, and nobody else
 * may read it. Each entry is added at once, under a lock, to what the file then holds: shells that
 * run side by side lose nothing of each other's, and one that is killed nothing of its own. */

#include "cli/shell/history.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ENTRY_LIMIT = 1000, SAVED_ENTRY_BYTES = 16 * 1024, PRIVATE_MODE = S_IRUSR | S_IWUSR };

static History *create_entries(void)
{
    HistEvent event;
    History *entries = history_init();
    if (entries) {
        history(entries, &event, H_SETSIZE, ENTRY_LIMIT);
        history(entries, &event, H_SETUNIQUE, 1);
    }
    return entries;
}

static bool find_path(char path[PATH_MAX])
{
    const char *named = getenv("TQPC_HISTORY"), *home = getenv("HOME");
    return (named || home) && snprintf(path, PATH_MAX, named ? "%s" : "%s/.tqpc_history",
                                       named ? named : home) < PATH_MAX;
}

/* Adds what the file holds to `entries`. Returns the file, locked until it is closed, or null. */
static FILE *load(History *entries)
{
    char path[PATH_MAX];
    int descriptor =
        find_path(path) ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, PRIVATE_MODE) : -1;
    if (descriptor < 0)
        return NULL;
    struct stat status;
    HistEvent event;
    /* A file that libedit cannot load is not a history, and must not be overwritten. */
    bool is_usable = flock(descriptor, LOCK_EX) == 0 && fstat(descriptor, &status) == 0 &&
                     S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                     (status.st_size == 0 || history(entries, &event, H_LOAD, path) >= 0) &&
                     fchmod(descriptor, PRIVATE_MODE) == 0;
    FILE *file = is_usable ? fdopen(descriptor, "w") : NULL;
    if (!file)
        close(descriptor);
    return file;
}

History *history_open(void)
{
    History *entries = create_entries();
    FILE *file = entries ? load(entries) : NULL;
    if (file)
        fclose(file);
    return entries;
}

void history_add(History *entries, const char *entry)
{
    HistEvent event;
    history(entries, &event, H_ENTER, entry);
    History *saved = strlen(entry) <= SAVED_ENTRY_BYTES ? create_entries() : NULL;
    if (!saved)
        return;
    FILE *file = load(saved);
    if (file) {
        history(saved, &event, H_ENTER, entry);
        if (ftruncate(fileno(file), 0) == 0)
            history(saved, &event, H_SAVE_FP, file);
        fclose(file);
    }
    history_end(saved);
}
