/* Parses a script, binds it over the small catalog of the unit tests, and prints its trees. */

#include "tests/fuzz/target.h"
#include "tests/unit/frontend/fixture.h"

typedef struct {
    const char *text;
    size_t length;
} Input;

/* Works on libFuzzer's own copy, which may hold NULs and is followed by none. */
static void parse_and_print(Arena *arena, void *context)
{
    const Input *input = context;
    Script script = parse_script(arena, input->text, input->length);
    FOR_EACH (statement, script) {
        ast_print(arena, statement);
        ast_parameters(arena, statement);
    }
}

static bool try_input(Fixture *fixture, Input input, const char *terminated)
{
    Arena *arena = &fixture->arena;
    fixture->statement = NULL;
    if (!arena_try(arena, &fixture->error, parse_and_print, &input) ||
        !try_sql(fixture, terminated))
        return false;
    bool has_query = fixture->statement && fixture->statement->query;
    return !has_query || arena_try(arena, &fixture->error, print_plan, fixture);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Input input = {(const char *)bytes, length};
    char *terminated = strndup(input.text, length);
    void *state;
    set_up(&state);
    Fixture *fixture = state;
    if (terminated && !try_input(fixture, input, terminated))
        require_clear_error(&fixture->error, length);
    tear_down(&state);
    free(terminated);
    return 0;
}
