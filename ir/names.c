#include "ir/names.h"

#include <string.h>

enum { NAME_LENGTH_LIMIT = 64 };

struct NameUse {
    const char *name;
    int next_suffix;
    NameUse *next;
};

static bool is_letter(char character)
{
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

/* Keeps the runs of letters and digits from the first letter on, joined by single underscores. */
static const char *sanitise(Arena *arena, const char *name)
{
    char *clean = NEW_ARRAY(arena, char, NAME_LENGTH_LIMIT + 2);
    size_t length = 0;
    bool gap = false;
    for (; *name && length < NAME_LENGTH_LIMIT; name++) {
        bool kept = is_letter(*name) || (length > 0 && *name >= '0' && *name <= '9');
        if (kept && gap && length > 0)
            clean[length++] = '_';
        if (kept)
            clean[length++] = *name;
        gap = !kept;
    }
    return length > 0 ? clean : "value";
}

/* Returns the earlier use of the name or, having recorded this one, null. */
static NameUse *find_or_add(NameScope *scope, const char *name)
{
    size_t hash = 0;
    for (const char *character = name; *character; character++)
        hash = hash * 31 + (size_t)*character;
    NameUse **bucket = &scope->buckets[hash % COUNT_OF(scope->buckets)];
    for (NameUse *use = *bucket; use; use = use->next)
        if (strcmp(use->name, name) == 0)
            return use;

    NameUse *use = NEW(scope->arena, NameUse);
    *use = (NameUse){name, 2, *bucket};
    *bucket = use;
    return NULL;
}

const char *scope_claim(NameScope *scope, const char *name)
{
    const char *stem = sanitise(scope->arena, name);
    NameUse *earlier = find_or_add(scope, stem);
    if (!earlier)
        return stem;
    for (;;) {
        const char *numbered = arena_format(scope->arena, "%s_%d", stem, earlier->next_suffix++);
        if (!find_or_add(scope, numbered))
            return numbered;
    }
}
