/* Prints modules and routines, in the syntax that ir/README.md describes. */

#include "ir/text.h"

#include "ir/names.h"
#include "support/format.h"
#include "support/writer.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Writer out;
    size_t most_value_bytes;        /* that are printed of one field's constants */
    const char **state_names;       /* by id */
    LIST(const char *) field_names; /* by the field's number */
    const char **value_names;       /* by id, in the current pipeline */
    Span span;                      /* of the loop that is being printed */
} Printer;

static void name_states(Printer *printer, Module *module)
{
    NameScope states = {.arena = module->arena};
    printer->state_names = NEW_ARRAY(module->arena, const char *, (size_t)module->states_created);
    FOR_EACH (state, module->states) {
        printer->state_names[state->id] = scope_claim(&states, state->name);
        NameScope fields = {.arena = module->arena};
        FOR_EACH (field, state->fields) {
            field->number = (int)printer->field_names.count;
            PUSH(module->arena, printer->field_names, scope_claim(&fields, field->name));
        }
    }
}

static const char *field_name(const Printer *printer, const Field *field)
{
    return printer->field_names.items[field->number];
}

static void print_state_name(Printer *printer, const State *state)
{
    write_format(&printer->out, " @%s", printer->state_names[state->id]);
}

static void print_loop(Printer *printer, const State *loop)
{
    if (!loop)
        return;
    write_string(&printer->out, " in");
    print_state_name(printer, loop);
}

static void print_field_path(Printer *printer, const Field *field)
{
    print_state_name(printer, field->state);
    write_format(&printer->out, ".%s", field_name(printer, field));
}

static void print_range(Writer *out, Range range)
{
    write_string(out, " [");
    write_integer(out, range.minimum);
    write_string(out, ", ");
    write_integer(out, range.maximum);
    write_string(out, "]");
}

static void print_number(Writer *out, MachineType type, Scalar number)
{
    Text text = format_value(machine_is_float(type) ? TYPE(DOUBLE) : TYPE(HUGEINT), number,
                             arena_text_heap(out->arena));
    write_bytes(out, text.bytes, (size_t)text.length);
}

static void print_name_in_quotes(Writer *out, const char *before, const char *name)
{
    write_string(out, before);
    write_quoted(out, name, strlen(name));
}

/* With the facts that the plan's passes may have relied on. */
static void print_column(Printer *printer, const Field *field)
{
    const SourceColumn *column = &field->state->table->columns[field->column];
    write_string(&printer->out, " of");
    if (strcmp(column->name, field_name(printer, field)) != 0)
        print_name_in_quotes(&printer->out, " ", column->name);
    write_format(&printer->out, " %s%s%s", type_name(column->type).text,
                 column->facts.has_nulls ? " nullable" : "", column->facts.unique ? " unique" : "");
}

static void print_values(Printer *printer, const Field *field)
{
    Writer *out = &printer->out;
    write_string(out, " =");
    for (size_t row = 0, begin = out->length; row < (size_t)field->state->rows; row++) {
        Scalar value = machine_get(field->type, field->values, (int64_t)row);
        size_t length = field->type == MACHINE_TEXT ? (size_t)value.text.length : 0;
        write_string(out, row == 0 ? " " : ", ");
        if (out->length - begin + length > printer->most_value_bytes) {
            write_string(out, "...");
            return;
        }
        if (field->type == MACHINE_TEXT)
            write_quoted(out, value.text.bytes, length);
        else
            print_number(out, field->type, value);
    }
}

static void print_field(Printer *printer, const Field *field)
{
    Writer *out = &printer->out;
    size_t begin = out->length + 2;
    write_format(out, "  %s %s", field_name(printer, field), machine_name(field->type));
    write_origin(out, begin, field->span);
    if (field->state->kind == STATE_MAP)
        write_format(out, " %s", reduction_words[field->reduction]);
    if (machine_is_integer(field->type) &&
        !range_contains(field->facts.range, machine_range(field->type)))
        print_range(out, field->facts.range);
    write_string(out, field->facts.sorted ? " sorted" : "");
    if (field->state->kind <= STATE_DICTIONARY && field->part != PART_VALUES)
        write_format(out, " %s", column_part_words[field->part]);
    if (field->state->kind == STATE_TABLE && field->state->table)
        print_column(printer, field);
    if (field->values)
        print_values(printer, field);
    write_string(out, "\n");
}

/* A table is the one of its own name, unless this says otherwise. */
static void print_origin(Printer *printer, const State *state)
{
    const TableSource *table = state->table;
    if (state->kind == STATE_DICTIONARY || table->is_index ||
        strcmp(table->name, printer->state_names[state->id]) != 0)
        print_name_in_quotes(&printer->out, table->is_index ? " from index " : " from ",
                             table->name);
    if (state->kind == STATE_DICTIONARY)
        print_name_in_quotes(&printer->out, ".", table->columns[state->column].name);
}

static void print_estimate(Writer *out, const char *word, double estimate)
{
    if (estimate > 0)
        write_format(out, " %s %.0f", word, MIN(MAX(estimate, 1), 1e18));
}

static void print_state(Printer *printer, const State *state)
{
    Writer *out = &printer->out;
    size_t begin = out->length;
    write_string(out, state_kind_words[state->kind]);
    print_state_name(printer, state);
    write_origin(out, begin, state->span);
    if (state->kind == STATE_MAP)
        write_format(out, " %s", map_strategy_words[state->strategy]);
    if (state->source) {
        write_string(out, " over");
        print_state_name(printer, state->source);
    }
    FOR_EACH (key, state->keys)
        write_format(out, "%s%s%s", key_index == 0 ? " by " : ", ", field_name(printer, key.field),
                     key.descending ? " descending" : "");
    if (state->focus.low_percent + state->focus.high_percent > 0)
        write_format(out, " percentiles [%d, %d]", state->focus.low_percent,
                     100 - state->focus.high_percent);
    if (state->kind == STATE_TOTALS &&
        state->fields.items[0]->type != total_type(state->keys.items[0].field))
        write_format(out, " %s", machine_name(state->fields.items[0]->type));
    if (state->descent)
        write_format(out, " %s", descent_mode_words[state->descent - DESCENT_SYNCHRONOUS]);
    if (state->unique)
        write_string(out, " unique");
    if (state->cumulative)
        write_string(out, " cumulative");
    if (state->transposes)
        write_string(out, " transposes");
    if (state->kind == STATE_TREE)
        write_format(out, " %s", tree_kind_words[state->tree]);
    print_loop(printer, state->loop);
    if (state->rows >= 0)
        write_format(out, " rows %" PRId64, state->rows);
    print_estimate(out, "estimate", state->source ? 0 : state->estimate);
    print_estimate(out, "groups", state->strategy == MAP_DIRECT ? 0 : state->groups);
    if (state->table)
        print_origin(printer, state);

    if (state->fields.count > 0 && (!state->source || state->descent)) {
        write_string(out, " {\n");
        FOR_EACH (field, state->fields)
            print_field(printer, field);
        write_string(out, "}");
    }
    write_string(out, "\n");
}

static void print_operand(Printer *printer, const Value *value)
{
    Writer *out = &printer->out;
    if (!is_constant(value)) {
        write_format(out, "%%%s", is_leaf(value) ? "row" : printer->value_names[value->id]);
    } else if (value->type == MACHINE_TEXT) {
        write_quoted(out, value->constant.text.bytes, (size_t)value->constant.text.length);
    } else if (value->type == MACHINE_I1) {
        write_string(out, value->constant.integer ? "true" : "false");
    } else {
        write_format(out, "%s ", machine_name(value->type));
        print_number(out, value->type, value->constant);
    }
}

static void print_nested(Printer *printer, const Pipeline *pipeline, int indent);

static void print_elements(Printer *printer, const Value *pick)
{
    for (int64_t position = 0; position < pick_count(pick); position++) {
        write_string(&printer->out, position == 0 ? "[" : ", ");
        print_number(&printer->out, pick->type, pick_element(pick, position));
    }
    write_string(&printer->out, "]");
}

static void print_instruction(Printer *printer, const Value *value, int indent)
{
    Writer *out = &printer->out;
    write_format(out, "%*s", indent, "");
    size_t begin = out->length;
    if (value->type != MACHINE_VOID)
        write_format(out, "%%%s = ", printer->value_names[value->id]);
    write_string(out, opcode_info[value->opcode].text);
    if (value->type != MACHINE_VOID)
        write_format(out, " %s", machine_name(value->type));

    if (value->opcode == OPCODE_CALL)
        write_format(out, " %s", call_info[value->call].name);
    if (value->opcode == OPCODE_PROBE)
        write_format(out, " %s", probe_mode_words[value->mode]);
    if (value->opcode == OPCODE_FAIL_IF) {
        write_string(out, " ");
        write_quoted(out, value->message, strlen(value->message));
    }
    if (value->field)
        print_field_path(printer, value->field);
    if (value->state)
        print_state_name(printer, value->state);

    FOR_EACH (operand, value->operands) {
        write_string(out, operand_index == 0 ? " " : ", ");
        if (value->opcode == OPCODE_PICK && operand_index == 0)
            print_elements(printer, value);
        else
            print_operand(printer, operand);
    }
    Span outer = printer->span;
    printer->span = outer.end > 0 ? outer : value->span;
    write_origin(out, begin, printer->span);
    if (value->turn)
        print_nested(printer, value->turn, indent);
    printer->span = outer;
    write_string(out, "\n");
}

static void name_values(Printer *printer, const Pipeline *pipeline)
{
    Arena *arena = printer->out.arena;
    NameScope scope = {.arena = arena};
    scope_claim(&scope, "row");
    printer->value_names = NEW_ARRAY(arena, const char *, pipeline->body.count);
    int unnamed = 0;
    FOR_EACH (value, pipeline->body)
        if (value->type != MACHINE_VOID)
            printer->value_names[value->id] = value->name ? scope_claim(&scope, value->name)
                                                          : arena_format(arena, "%d", ++unnamed);
}

/* A body without a source has names of its own. */
static void print_nested(Printer *printer, const Pipeline *pipeline, int indent)
{
    const char **outer_names = printer->value_names;
    name_values(printer, pipeline);
    write_string(&printer->out, " {\n");
    FOR_EACH (value, pipeline->body)
        print_instruction(printer, value, indent + 2);
    write_format(&printer->out, "%*s}", indent, "");
    printer->value_names = outer_names;
}

static void print_pipeline(Printer *printer, const Pipeline *pipeline)
{
    Writer *out = &printer->out;
    name_values(printer, pipeline);
    write_string(out, pipeline->stages.count > 0 ? "\nkernel scan" : "\npipeline scan");
    size_t begin = out->length + 1;
    print_state_name(printer, pipeline->source);
    write_origin(out, begin, pipeline->source->span);
    print_loop(printer, pipeline->loop);
    write_string(out, " {\n");
    FOR_EACH (bound, pipeline->bounds) {
        write_string(out, "  bound");
        begin = out->length + 1;
        print_field_path(printer, bound.field);
        write_origin(out, begin, bound.field->span);
        if (bound.index)
            print_state_name(printer, bound.index);
        else
            print_range(out, bound.range);
        write_string(out, "\n");
    }
    FOR_EACH (stage, pipeline->stages) {
        write_string(out, stage.vector ? "  vector:\n" : "  scalar:\n");
        for (size_t index = stage.first; index < stage.end; index++)
            print_instruction(printer, pipeline->body.items[index], 4);
    }
    if (pipeline->stages.count == 0)
        FOR_EACH (value, pipeline->body)
            print_instruction(printer, value, 2);
    write_string(out, "}\n");
}

static void print_result(Printer *printer, const Module *module)
{
    Writer *out = &printer->out;
    write_string(out, "\nresult");
    print_state_name(printer, module->result);
    write_string(out, " {\n");
    FOR_EACH (output, module->outputs) {
        write_string(out, "  ");
        write_quoted(out, output.name, strlen(output.name));
        write_format(out, " %s %s", type_name(output.type).text, field_name(printer, output.value));
        if (output.validity)
            write_format(out, " if %s", field_name(printer, output.validity));
        write_string(out, "\n");
    }
    write_string(out, "}\n");
}

static Printout print_module(Module *module, size_t most_value_bytes)
{
    Printer printer = {{.arena = module->arena}, .most_value_bytes = most_value_bytes};
    name_states(&printer, module);
    FOR_EACH (state, module->states)
        print_state(&printer, state);
    FOR_EACH (pipeline, module->pipelines)
        print_pipeline(&printer, pipeline);
    print_result(&printer, module);
    return writer_printout(&printer.out);
}

Printout module_print(Module *module)
{
    return print_module(module, SIZE_MAX);
}

Printout module_print_briefly(Module *module)
{
    enum { BRIEF_VALUE_BYTES = 120 };
    return print_module(module, BRIEF_VALUE_BYTES);
}

const char *routine_print(Arena *arena, const Routine *routine)
{
    Printer printer = {.out = {.arena = arena}};
    write_format(&printer.out, "routine @%s",
                 scope_claim(&(NameScope){.arena = arena}, routine->name));
    print_nested(&printer, routine->body, 0);
    write_string(&printer.out, "\n");
    return writer_string(&printer.out);
}
