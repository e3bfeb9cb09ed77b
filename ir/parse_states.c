/* The declarations of states. A table is only named and described here: whoever runs the module
 * finds the real one, and compares the two. */

#include "ir/parser.h"

#include <string.h>

State *parse_state_name(Parser *parser)
{
    expect_mark(parser, '@');
    FOR_EACH (state, parser->module->states)
        if (accept_word(parser, state->name))
            return state;
    fail_expecting(parser, "a declared state");
}

Field *parse_field_name(Parser *parser, const State *state)
{
    FOR_EACH (field, state->fields)
        if (accept_word(parser, field->name))
            return field;
    fail_expecting(parser, arena_format(parser->arena, "a field of @%s", state->name));
}

Field *parse_field_path(Parser *parser)
{
    State *state = parse_state_name(parser);
    expect_mark(parser, '.');
    return parse_field_name(parser, state);
}

/* A table that the text names, with a column for each that it describes. */
static int add_column(Parser *parser, State *state, SourceColumn column)
{
    if (!state->table) {
        state->table = NEW(parser->arena, TableSource);
        state->table->name = state->name;
    }
    PUSH(parser->arena, parser->columns, column);
    state->table->columns = parser->columns.items;
    return state->table->column_count++;
}

static void parse_column(Parser *parser, Field *field)
{
    SourceColumn column = {.name =
                               peek_mark(parser) == '"' ? parse_quoted(parser).bytes : field->name};
    column.type = parse_sql_type(parser);
    column.facts.has_nulls = accept_word(parser, "nullable");
    column.facts.unique = accept_word(parser, "unique");
    field->column = add_column(parser, field->state, column);
}

static void parse_values(Parser *parser, Field *field)
{
    Writer values = {.arena = parser->arena};
    for (int64_t row = 0; row < field->state->rows; row++) {
        if (row > 0 && !accept_mark(parser, ','))
            fail_expecting(parser, "a value for each row");
        Scalar stored;
        machine_set(field->type, &stored, 0,
                    field->type == MACHINE_TEXT ? (Scalar){.text = parse_quoted(parser)}
                                                : parse_number(parser, field->type));
        write_bytes(&values, (const char *)&stored, machine_size(field->type));
    }
    field->values = (void *)arena_copy_text(parser->arena, values.bytes, values.length).bytes;
}

static void parse_field(Parser *parser, State *state)
{
    Span span = span_of_line(parser);
    const char *name = parse_name(parser);
    FOR_EACH (other, state->fields)
        if (strcmp(other->name, name) == 0)
            fail_for_repeat(parser, name);
    Field *field = state_add_field(parser->module, state, name, parse_machine_type(parser));
    field->span = span;
    field->column = state->kind == STATE_DICTIONARY ? 0 : (int)state->fields.count - 1;
    if (state->kind == STATE_MAP)
        field->reduction = (Reduction)parse_choice(parser, reduction_words, "a reduction");
    if (peek_mark(parser) == '[')
        field->facts.range = parse_range(parser, field->type);
    field->facts.sorted = accept_word(parser, "sorted");
    for (ColumnPart part = PART_VALIDITY;
         state->kind <= STATE_DICTIONARY && column_part_words[part]; part++)
        if (accept_word(parser, column_part_words[part]))
            field->part = part;
    if (state->kind == STATE_TABLE && accept_word(parser, "of"))
        parse_column(parser, field);
    else if (state->kind == STATE_CONSTANTS && accept_mark(parser, '='))
        parse_values(parser, field);
}

static void parse_origin(Parser *parser, State *state)
{
    state->table = NEW(parser->arena, TableSource);
    state->table->is_index = accept_word(parser, "index");
    state->table->name = parse_quoted(parser).bytes;
    if (state->kind == STATE_TABLE)
        return;
    expect_mark(parser, '.');
    add_column(parser, state, (SourceColumn){.name = parse_quoted(parser).bytes});
}

/* Either none of a table's fields says which column it is, or all do. */
static void parse_fields(Parser *parser, State *state)
{
    for (end_line(parser); !accept_mark(parser, '}'); end_line(parser)) {
        parse_field(parser, state);
        if (state->kind == STATE_TABLE && state->table &&
            parser->columns.count != state->fields.count)
            fail_expecting(parser, "\"of\" and a column's type after each field of this table");
    }
}

static Focus parse_focus(Parser *parser)
{
    Range percentiles = parse_range(parser, MACHINE_I8);
    if (!range_contains((Range){0, 100}, percentiles))
        fail_expecting(parser, "percentiles from 0 to 100");
    return (Focus){(uint8_t)percentiles.minimum, (uint8_t)(100 - percentiles.maximum)};
}

static State *parse_derived(Parser *parser, StateKind kind, const char *name)
{
    if (!accept_word(parser, "over"))
        fail_expecting(parser, "\"over\"");
    State *state = module_add_derived(parser->module, kind, name, parse_state_name(parser));
    for (bool more = accept_word(parser, "by"); more; more = accept_mark(parser, ',')) {
        Field *field = parse_field_name(parser, state->source);
        state_add_key(parser->module, state, field, accept_word(parser, "descending"));
    }
    if (kind == STATE_ORDER && accept_word(parser, "percentiles"))
        state->focus = parse_focus(parser);
    for (MachineType type = MACHINE_I64; kind == STATE_TOTALS && type <= MACHINE_I128; type++)
        if (state->keys.count > 0 && accept_word(parser, machine_name(type)))
            state->fields.items[0]->type = type;
    state->unique = accept_word(parser, "unique");
    state->cumulative = accept_word(parser, "cumulative");
    state->transposes = accept_word(parser, "transposes");
    if (kind == STATE_TREE)
        state->tree = (TreeKind)parse_choice(parser, tree_kind_words, "a kind of tree");
    return state;
}

State *parse_loop(Parser *parser)
{
    return accept_word(parser, "in") ? parse_state_name(parser) : NULL;
}

void parse_state(Parser *parser)
{
    Span span = span_of_line(parser);
    StateKind kind = (StateKind)parse_choice(parser, state_kind_words, "a declaration");
    expect_mark(parser, '@');
    const char *name = parse_name(parser);
    FOR_EACH (other, parser->module->states)
        if (strcmp(other->name, name) == 0)
            fail_for_repeat(parser, name);
    bool derived = kind >= STATE_INDEX && kind <= STATE_CUTOFF;
    State *state =
        derived ? parse_derived(parser, kind, name) : module_add_state(parser->module, kind, name);
    state->span = span;
    if (kind == STATE_MAP)
        state->strategy = (MapStrategy)parse_choice(parser, map_strategy_words, "a strategy");
    if (kind == STATE_MAP && accept_word(parser, "over")) {
        state->source = parse_state_name(parser);
        state->descent =
            (DescentMode)(DESCENT_SYNCHRONOUS +
                          parse_choice(parser, descent_mode_words, "a mode of descent"));
    }
    state->loop = parse_loop(parser);
    if (accept_word(parser, "rows"))
        state->rows = parse_count(parser);
    if (accept_word(parser, "estimate"))
        state->estimate = (double)parse_count(parser);
    if (kind == STATE_MAP && accept_word(parser, "groups"))
        state->groups = (double)parse_count(parser);
    parser->columns.count = parser->columns.capacity = 0;
    if (kind <= STATE_DICTIONARY && accept_word(parser, "from"))
        parse_origin(parser, state);
    if (!derived && accept_mark(parser, '{'))
        parse_fields(parser, state);
}
