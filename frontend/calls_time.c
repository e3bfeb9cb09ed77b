/* The calls on dates, times and intervals that are more than a row of ir/functions/time.def. */

#include "frontend/vocabulary.h"
#include "templates/interval.h"

#include <string.h>

/* clang-format off */
/* The function behind each part of EXTRACT. A part may end in an extra "s". */
static const Synonym date_parts[] = {
    {"year", "year"},       {"y", "year"},        {"yr", "year"},         {"isoyear", "isoyear"},
    {"quarter", "quarter"}, {"month", "month"},   {"mon", "month"},       {"week", "week"},
    {"w", "week"},          {"weekofyear", "week"}, {"day", "day"},       {"d", "day"},
    {"dayofmonth", "day"},  {"dayofweek", "dayofweek"}, {"dow", "dayofweek"},
    {"weekday", "dayofweek"}, {"isodow", "isodow"}, {"dayofyear", "dayofyear"},
    {"doy", "dayofyear"},   {"hour", "hour"},     {"h", "hour"},          {"hr", "hour"},
    {"minute", "minute"},   {"min", "minute"},    {"second", "second"},   {"sec", "second"},
    {"s", "second"},
};

static const char *const unsupported_date_parts[] = {
    "century", "decade", "epoch", "era", "julian", "microsecond", "microseconds", "millennium",
    "millisecond", "milliseconds", "timezone", "yearweek",
};

/* Each is the shortest start that all spellings of the unit share. */
static const struct {
    const char *start;
    int32_t months, days;
    int64_t microseconds;
} interval_units[] = {
    {"millenni", 12000, 0, 0}, {"centur", 1200, 0, 0}, {"decade", 120, 0, 0}, {"year", 12, 0, 0},
    {"quarter", 3, 0, 0},      {"month", 1, 0, 0},     {"week", 0, 7, 0},     {"day", 0, 1, 0},
    {"hour", 0, 0, 3600000000}, {"minute", 0, 0, 60000000}, {"second", 0, 0, 1000000},
    {"millisecond", 0, 0, 1000}, {"microsecond", 0, 0, 1},
};
/* clang-format on */

static bool spells_integer(const Expression *expression)
{
    if (!is_text_literal(expression) || expression->is_parameter || expression->is_null)
        return false;
    const char *text = expression->value.text.bytes;
    return text[strspn(text, "+-0123456789")] == '\0';
}

/* A fraction of a second counts, and a fraction of any longer unit does not. */
Expression *make_interval(Arena *arena, Expression *count, const char *unit, Span span)
{
    const char *name = name_in_lower_case(arena, unit);
    size_t row = 0;
    while (strncmp(name, interval_units[row].start, strlen(interval_units[row].start)) != 0)
        row++;
    int64_t microseconds = interval_units[row].microseconds;

    if (!type_is_integer(count->type) && !spells_integer(count)) {
        count = convert(arena, count, TYPE(DOUBLE));
        if (microseconds > 1 && microseconds <= 1000000) {
            count = operate(arena, "*", count, bigint_constant(arena, microseconds), span);
            microseconds = 1;
        } else {
            Expression *fraction = operate(arena, "%", count, bigint_constant(arena, 1), span);
            count = operate(arena, "-", count, fraction, span);
        }
    }
    Int128 one = interval_pack(interval_units[row].months, interval_units[row].days, microseconds);
    return operate(arena, "*", expression_integer(arena, TYPE(INTERVAL), one),
                   convert(arena, count, TYPE(BIGINT)), span);
}

static Expression *date_part(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    if (arguments.count != 2)
        return NULL;
    const Expression *first = arguments.items[0];
    if (!is_text_literal(first) || first->is_null)
        fail(arena, ERROR_UNSUPPORTED, first->span,
             "%s with a part that is not a string constant is not supported", name);

    const char *part = name_in_lower_case(arena, first->value.text.bytes);
    NameList known = {0};
    for (size_t index = 0; index < COUNT_OF(date_parts); index++) {
        size_t length = strlen(date_parts[index].name);
        if (strncmp(part, date_parts[index].name, length) == 0 &&
            (!part[length] || strcmp(part + length, "s") == 0))
            return call_by_name(arena, date_parts[index].meaning, ARGUMENTS(arena, LAST(arguments)),
                                span);
        PUSH(arena, known, date_parts[index].name);
    }
    if (is_listed(part, unsupported_date_parts, COUNT_OF(unsupported_date_parts)))
        fail(arena, ERROR_UNSUPPORTED, first->span, "the date part \"%s\" is not supported", part);
    fail_for_name(arena, first->span, part, known, "there is no date part \"%s\"", part);
}

static const NamedRule rules[] = {
    {"date_part", date_part, "TEXT, T -> BIGINT",
     "date_part('part', x): The function of that name. Also `EXTRACT(part FROM x)`"},
    {0},
};

static const Synonym synonyms[] = {
    {"datepart", "date_part"}, {"datetrunc", "date_trunc"}, {"dayofmonth", "day"},
    {"weekday", "dayofweek"},  {"weekofyear", "week"},      {0},
};

static const char *const unsupported[] = {
    "age",      "date_add", "date_diff",    "date_sub",       "datediff",  "dayname",
    "epoch",    "epoch_ms", "last_day",     "make_timestamp", "monthname", "now",
    "strftime", "strptime", "to_timestamp", "today",          NULL};

const Vocabulary time_vocabulary = {rules, synonyms, unsupported};
