/* Each line of /proc/self/cgroup names a hierarchy's controllers and the process's group in it:
 *
 *     4:memory:/docker/1f3a       version 1
 *     0::/system.slice/a.service  version 2
 *
 * A limit on any group above that one applies too. A container may see only its own part of the
 * hierarchy, mounted where the whole would be: going up the path finds that last. */

#include "runtime/memory_allowed.h"

#include "support/arena.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *marker; /* what precedes the group in its line */
    const char *mount, *file;
} Hierarchy;

static const Hierarchy hierarchies[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
    {"0::", "/sys/fs/cgroup", "memory.max"},
};

/* A file that is absent, or says "max", sets no limit. */
static size_t read_limit(const char *path)
{
    char line[32] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    size_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return limit > 0 ? limit : SIZE_MAX;
}

static size_t lowest_limit(const char *root, const Hierarchy *hierarchy, const char *group)
{
    size_t lowest = SIZE_MAX;
    for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
        char path[PATH_MAX];
        if (strchr("/\n", group[length]) &&
            snprintf(path, sizeof path, "%s%s%.*s/%s", root, hierarchy->mount, length, group,
                     hierarchy->file) < (int)sizeof path) {
            size_t limit = read_limit(path);
            lowest = MIN(lowest, limit);
        }
    }
    return lowest;
}

size_t memory_allowed(const char *root)
{
    size_t allowed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return allowed;
    while (fgets(line, sizeof line, groups)) {
        for (size_t index = 0; index < COUNT_OF(hierarchies); index++) {
            const Hierarchy *hierarchy = &hierarchies[index];
            const char *marker = strstr(line, hierarchy->marker);
            size_t limit = marker
                               ? lowest_limit(root, hierarchy, marker + strlen(hierarchy->marker))
                               : SIZE_MAX;
            allowed = MIN(allowed, limit);
        }
    }
    fclose(groups);
    return allowed;
}
