/* Checks the options of a reader against support/file_options.def, so that a
 * mistake is reported where it was written, before any file is opened. */

#include "frontend/file_options.h"

#include "frontend/time_pattern.h"
#include "frontend/types.h"

#include <string.h>

typedef enum {
    KIND_FLAG,      /* true or false */
    KIND_COUNT,     /* a whole number from 0 */
    KIND_TEXT,      /* a string */
    KIND_TEXTS,     /* a string, or a list of them */
    KIND_CHARACTER, /* one ASCII character, or the empty string for none */
    KIND_SEPARATOR, /* a string within one line, in which \t is a tab */
    KIND_PATTERN,   /* for strptime */
    KIND_PRINTING,  /* a pattern for strftime */
    KIND_COLUMNS,   /* {'name': 'TYPE'} */
    KIND_TYPES,     /* the same, or a list of types */
    KIND_IGNORED,   /* anything */
    KIND_FALSE,     /* a flag of which only this value is supported */
    KIND_TRUE,
} OptionKind;

static const struct {
    const char *spellings;
    OptionKind kind;
    unsigned readers;
} known_options[OPTION_COUNT] = {
#define OPTION(name, spellings, kind, readers) {spellings, KIND_##kind, readers},
#include "support/file_options.def"
#undef OPTION
};

/* DuckDB's, which are refused by name and not as misspellings. */
static const char *const unsupported_options[] = {
    "auto_type_candidates",
    "binary_as_string",
    "file_row_number",
    "files_to_sniff",
    "hive_types",
    "maximum_depth",
    "records",
    "rejects_limit",
    "rejects_scan",
    "rejects_table",
    "field_ids",
    "file_extension",
    "file_size_bytes",
    "filename_pattern",
    "kv_metadata",
    "overwrite",
    "parquet_version",
    "per_thread_output",
    "prefix",
    "return_files",
    "return_stats",
    "row_group_size_bytes",
    "row_groups_per_file",
    "suffix",
};

/* An option as it was written. */
typedef struct {
    const Scope *scope;
    const char *name;
    Span span; /* of the name */
    const Ast *value;
} Argument;

_Noreturn static void fail_for_value(Argument argument, const Ast *value, const char *wanted)
{
    fail(argument.scope->arena, ERROR_QUERY, value->span, "the option %s must be %s", argument.name,
         wanted);
}

static const Expression *constant_of(Argument argument, const Ast *value, const char *wanted)
{
    if (value->kind == AST_ARRAY || value->kind == AST_STRUCT)
        fail_for_value(argument, value, wanted);
    const Expression *constant = bind_constant(argument.scope, value, "an option");
    if (constant->kind != EXPRESSION_CONSTANT || constant->is_null)
        fail_for_value(argument, value, wanted);
    return constant;
}

/* A bare word stands for itself. */
static const char *text_of(Argument argument, const Ast *value)
{
    if (value->kind == AST_COLUMN && !value->qualifier)
        return value->text;
    const Expression *constant = constant_of(argument, value, "a string");
    if (constant->type.kind != TYPE_TEXT)
        fail_for_value(argument, value, "a string");
    Text text = constant->value.text;
    return arena_copy_string(argument.scope->arena, text.bytes, (size_t)text.length);
}

static bool flag_of(Argument argument)
{
    const char *wanted = "true or false";
    const Expression *constant = constant_of(argument, argument.value, wanted);
    if (constant->type.kind == TYPE_BOOLEAN || type_is_integer(constant->type))
        return constant->value.integer != 0;
    const char *word = constant->type.kind == TYPE_TEXT ? text_of(argument, argument.value) : "";
    if (!names_equal(word, "true") && !names_equal(word, "false"))
        fail_for_value(argument, argument.value, wanted);
    return names_equal(word, "true");
}

static int64_t count_of(Argument argument)
{
    const char *wanted = "a whole number that is not negative";
    const Expression *constant = constant_of(argument, argument.value, wanted);
    if (!type_is_integer(constant->type) || constant->value.integer < 0)
        fail_for_value(argument, argument.value, wanted);
    return (int64_t)MIN(constant->value.integer, INT64_MAX);
}

static const char *character_of(Argument argument)
{
    const char *text = text_of(argument, argument.value);
    if (strlen(text) > 1 || strpbrk(text, "\r\n"))
        fail_for_value(argument, argument.value, "one ASCII character, and no line break");
    return text;
}

static const char *separator_of(Argument argument)
{
    const char *text = text_of(argument, argument.value);
    if (!*text || strpbrk(text, "\r\n"))
        fail_for_value(argument, argument.value, "some characters, and no line break");
    return strcmp(text, "\\t") == 0 ? "\t" : text;
}

typedef struct {
    const char *text;
    Type type;
} WrittenType;

static void parse_type(Arena *arena, void *context)
{
    WrittenType *written = context;
    const char *sql = arena_format(arena, "SELECT CAST(NULL AS %s)", written->text);
    Script script = parse_script(arena, sql, strlen(sql));
    const Ast *select = script.items[0]->root;
    AstList items = select->kind == AST_SELECT ? select->select.items->items : (AstList){0};
    if (script.count != 1 || items.count != 1 || items.items[0]->kind != AST_CAST)
        fail(arena, ERROR_SYNTAX, NO_SPAN, "not a type");
    written->type = bind_type(arena, items.items[0]->cast.type);
}

static Type type_of(Argument argument, const Ast *value)
{
    Arena *arena = argument.scope->arena;
    WrittenType written = {.text = text_of(argument, value)};
    if (arena_try(arena, arena->error, parse_type, &written))
        return written.type;
    if (arena->error->kind == ERROR_SYNTAX)
        fail(arena, ERROR_QUERY, value->span, "there is no type \"%s\"", written.text);
    arena->error->span = value->span;
    fail_with_error(arena);
}

static void check_supported(Argument argument, bool supported)
{
    Arena *arena = argument.scope->arena;
    if (flag_of(argument) == supported)
        return;
    error_set(arena->error, ERROR_UNSUPPORTED, argument.span, "%s = %s is not supported",
              argument.name, supported ? "false" : "true");
    error_hint(arena->error, "a bad row is never dropped or cut short: correct the line that "
                             "the error names");
    fail_with_error(arena);
}

static OptionValue bind_value(Argument argument, OptionKind kind, const Ast *value)
{
    switch (kind) {
    case KIND_FLAG: return (OptionValue){.number = flag_of(argument)};
    case KIND_COUNT: return (OptionValue){.number = count_of(argument)};
    case KIND_TEXT:
    case KIND_TEXTS: return (OptionValue){.text = text_of(argument, value)};
    case KIND_CHARACTER: return (OptionValue){.text = character_of(argument)};
    case KIND_SEPARATOR: return (OptionValue){.text = separator_of(argument)};
    case KIND_PATTERN:
    case KIND_PRINTING: {
        TimePattern pattern = bind_time_pattern(argument.scope->arena, text_of(argument, value),
                                                kind == KIND_PATTERN, value->span);
        return (OptionValue){.text = pattern.text, .number = pattern.has_offset};
    }
    case KIND_COLUMNS:
    case KIND_TYPES:
        if (value->kind == AST_NAMED_ARGUMENT)
            return (OptionValue){.text = value->text, .type = type_of(argument, value->operand)};
        return (OptionValue){.type = type_of(argument, value)};
    case KIND_IGNORED: break;
    case KIND_FALSE:
    case KIND_TRUE: check_supported(argument, kind == KIND_TRUE); break;
    }
    return (OptionValue){0};
}

static FileOption bind_option(Argument argument, OptionKind kind)
{
    const Ast *value = argument.value;
    bool takes_struct = kind == KIND_COLUMNS || kind == KIND_TYPES;
    bool takes_list = kind == KIND_TEXTS || kind == KIND_TYPES;
    bool several =
        (takes_struct && value->kind == AST_STRUCT) || (takes_list && value->kind == AST_ARRAY);
    if (takes_struct && !several)
        fail_for_value(argument, value, "of the form {'name': 'TYPE'}");

    size_t count = several ? value->items.count : 1;
    OptionValue *values = NEW_ARRAY(argument.scope->arena, OptionValue, count);
    for (size_t index = 0; index < count; index++)
        values[index] = bind_value(argument, kind, several ? value->items.items[index] : value);
    return (FileOption){values, count};
}

static Argument read_argument(const Scope *scope, const Ast *node)
{
    if (node->kind == AST_NAMED_ARGUMENT)
        return (Argument){scope, node->text, node->span, node->operand};
    const Ast *name = node->kind == AST_COMPARISON ? node->items.items[0] : NULL;
    if (!name || node->function != FUNCTION_EQUAL || name->kind != AST_COLUMN || name->qualifier)
        fail(scope->arena, ERROR_QUERY, node->span, "an option is written as name = value");
    return (Argument){scope, name->text, name->span, node->items.items[1]};
}

static OptionName find_option(Argument argument, FileReader reader, const char *owner)
{
    Arena *arena = argument.scope->arena;
    NameList known = {0};
    for (OptionName name = 0; name < OPTION_COUNT; name++) {
        const char *rest =
            known_options[name].readers & reader ? known_options[name].spellings : "";
        for (; *rest; rest += strspn(rest, " ")) {
            PUSH(arena, known, arena_copy_string(arena, rest, strcspn(rest, " ")));
            if (names_equal(LAST(known), argument.name))
                return name;
            rest += strlen(LAST(known));
        }
    }
    if (is_listed(argument.name, unsupported_options, COUNT_OF(unsupported_options)))
        fail(arena, ERROR_UNSUPPORTED, argument.span, "the option %s of %s is not supported",
             argument.name, owner);
    fail_for_name(arena, argument.span, argument.name, known, "%s has no option \"%s\"", owner,
                  argument.name);
}

const FileOptions *bind_file_options(const Scope *scope, AstList arguments, FileReader reader,
                                     const char *owner)
{
    FileOptions *options = NEW(scope->arena, FileOptions);
    options->zone = scope->binder->environment->session.zone;
    FOR_EACH (node, arguments) {
        Argument argument = read_argument(scope, node);
        OptionName name = find_option(argument, reader, owner);
        if (options->given[name].values)
            fail(scope->arena, ERROR_QUERY, argument.span, "the option %s is given twice",
                 argument.name);
        options->given[name] = bind_option(argument, known_options[name].kind);
    }
    return options;
}
