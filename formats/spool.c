#include "formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 16, POLL_MILLISECONDS = 20 };

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

bool needs_spool(const char *path)
{
    struct stat status;
    return is_standard_input(path) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

static bool system_error(const char *path, const char *step, Error *error)
{
    return error_set(error, ERROR_FILE, NO_SPAN, "cannot read \"%s\": %s%s", path, step,
                     strerror(errno));
}

static bool create_copy(Spool *spool)
{
    const char *folder = getenv("TMPDIR");
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/tqpc-XXXXXX", folder && *folder ? folder : P_tmpdir);
    spool->descriptor = mkostemp(name, O_CLOEXEC);
    if (spool->descriptor < 0)
        return false;
    unlink(name);
    snprintf(spool->path, sizeof spool->path, "/proc/self/fd/%d", spool->descriptor);
    return true;
}

static bool write_all(int descriptor, const char *bytes, ssize_t count)
{
    while (count > 0) {
        ssize_t written = write(descriptor, bytes, (size_t)count);
        if (written < 0)
            return false;
        bytes += written;
        count -= written;
    }
    return true;
}

/* It waits in short spells, so that a writer who is silent cannot hold up a cancellation. */
static bool copy(int input, int output, const char *path, const ReadContext *context, Error *error)
{
    char buffer[COPY_BYTES];
    while (!context->is_cancelled(context->context)) {
        if (poll(&(struct pollfd){input, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        ssize_t count = read(input, buffer, sizeof buffer);
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return system_error(path, "", error);
        if (!write_all(output, buffer, count))
            return system_error(path, "cannot fill a temporary file: ", error);
    }
    return error_set(error, ERROR_CANCELLED, NO_SPAN, "the query was cancelled");
}

bool spool_fill(Spool *spool, const char *path, const ReadContext *context, Error *error)
{
    int input = is_standard_input(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (input < 0)
        return system_error(path, "", error);
    bool filled = create_copy(spool) ? copy(input, spool->descriptor, path, context, error)
                                     : system_error(path, "cannot make a temporary file: ", error);
    close(input);
    return filled;
}

void spool_release(Spool *spool)
{
    if (spool->path[0])
        close(spool->descriptor);
    *spool = (Spool){0};
}

void spool_rename_in(const Spool *spool, const char *path, Error *error)
{
    Error old = *error;
    const char *found = spool->path[0] ? strstr(old.message, spool->path) : NULL;
    if (!found)
        return;
    error_set(error, old.kind, old.span, "%.*s%s%s", (int)(found - old.message), old.message, path,
              found + strlen(spool->path));
    error_hint(error, "%s", old.hint);
}
