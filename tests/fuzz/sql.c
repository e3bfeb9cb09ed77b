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

/* Does with each bound statement what the engine goes on to do within the front end. */
static void use_statements(Arena *arena, void *context)
{
    Fixture *fixture = context;
    FOR_EACH (statement, fixture->bound) {
        if (statement->query)
            plan_print(statement->query, false);
        TableSource table = {.name = statement->name,
                             .columns = statement->columns.items,
                             .column_count = (int)statement->columns.count};
        if (statement->has_checks)
            derive_ranges(arena, &fixture->environment, statement->definition, &table);
    }
}

static bool try_input(Fixture *fixture, Input input, const char *terminated)
{
    return arena_try(&fixture->arena, &fixture->error, parse_and_print, &input) &&
           try_sql(fixture, terminated) &&
           arena_try(&fixture->arena, &fixture->error, use_statements, fixture);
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
