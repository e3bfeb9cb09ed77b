#include "formats/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool write_error(const char *path, Error *error)
{
    return error_set(error, errno == ENOMEM ? ERROR_MEMORY : ERROR_FILE, NO_SPAN,
                     "cannot write \"%s\": %s", path, strerror(errno));
}

/* With its last slash. */
static int folder_length(const char *path)
{
    return (int)(basename(path) - path);
}

static char *hidden_name(const char *final)
{
    uint64_t number = 0;
    char *name = NULL;
    bool made = getrandom(&number, sizeof number, 0) == sizeof number &&
                asprintf(&name, "%.*s.tqpc-%016" PRIx64, folder_length(final), final, number) >= 0;
    return made ? name : NULL;
}

/* Keeps the name only if `result`, of the call that was to make that file, is not a failure. */
static int adopt_name(Replacement *file, char *name, int result)
{
    if (result < 0)
        free(name);
    else
        file->hidden = name;
    return result;
}

static int create_beside(Replacement *file)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(file->final), file->final);
    int descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, DEFFILEMODE);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    char *name = hidden_name(file->final);
    return adopt_name(file, name,
                      name ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE) : -1);
}

/* Returns -1, with errno set, on failure. */
static int open_descriptor(Replacement *file)
{
    if (strcmp(file->path, "-") == 0 || strcmp(file->path, "/dev/stdout") == 0)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat existing;
    file->replaces = stat(file->path, &existing) == 0;
    if (file->replaces && !S_ISREG(existing.st_mode))
        return open(file->path, O_WRONLY | O_CLOEXEC);
    if (file->replaces && access(file->path, W_OK) != 0)
        return -1;
    file->final = file->replaces ? realpath(file->path, NULL) : strdup(file->path);
    int descriptor = file->final ? create_beside(file) : -1;
    if (descriptor >= 0 && file->replaces)
        fchmod(descriptor, existing.st_mode & ACCESSPERMS);
    return descriptor;
}

bool replacement_open(Replacement *file, const char *path, Error *error)
{
    *file = (Replacement){.path = path};
    file->descriptor = open_descriptor(file);
    return file->descriptor >= 0 || write_error(path, error);
}

static bool give_name(Replacement *file)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    char *name = hidden_name(file->final);
    return adopt_name(file, name,
                      name ? linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) : -1) == 0;
}

/* Where there is an old file to lose, the new one must be on the disk before it goes. */
bool replacement_close(Replacement *file, Error *error)
{
    if (file->final && ((file->replaces && fdatasync(file->descriptor) != 0) ||
                        (!file->hidden && !give_name(file))))
        return write_error(file->path, error);
    int closed = close(file->descriptor);
    file->descriptor = -1;
    return closed == 0 || write_error(file->path, error);
}

bool replacement_commit(Replacement *file, Error *error)
{
    if (file->hidden && rename(file->hidden, file->final) != 0)
        return write_error(file->path, error);
    free(file->hidden);
    file->hidden = NULL;
    return true;
}

void replacement_release(Replacement *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->hidden)
        unlink(file->hidden);
    free(file->hidden);
    free(file->final);
    *file = (Replacement){.descriptor = -1};
}
