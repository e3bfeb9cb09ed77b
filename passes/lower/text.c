/* The functions of text that are more than one template. */

#include "passes/lower/scalar.h"

#include "templates/limits.h"

#include <string.h>

static Value *piece_of(Builder *builder, const char *start, const char *end)
{
    return emit_constant(builder, MACHINE_TEXT, (Scalar){.text = {start, end - start}});
}

/* A pattern whose only wildcard is % is a prefix, pieces to find in turn, and a suffix. */
static Value *match_pieces(Builder *builder, Value *text, Text pattern)
{
    const char *start = pattern.bytes, *end = start + pattern.length;
    const char *wildcard = memchr(start, '%', (size_t)(end - start));
    if (!wildcard)
        return emit_call(builder, CALL_text_equal, VALUES(text, piece_of(builder, start, end)));

    Value *matches = emit_true(builder);
    if (wildcard > start)
        matches = emit_call(builder, CALL_text_starts_with,
                            VALUES(text, piece_of(builder, start, wildcard)));
    Value *offset = emit_number(builder, MACHINE_I64, wildcard - start);
    for (start = wildcard + 1; (wildcard = memchr(start, '%', (size_t)(end - start)));
         start = wildcard + 1)
        if (wildcard > start)
            offset = emit_call(builder, CALL_text_skip_past,
                               VALUES(text, piece_of(builder, start, wildcard), offset));
    matches = emit_and(builder, matches,
                       emit_not(builder, emit_with_number(builder, OPCODE_LESS, offset, 0)));
    if (start == end)
        return matches;

    Value *overlaps =
        emit_binary(builder, OPCODE_LESS, emit_call(builder, CALL_text_byte_length, VALUES(text)),
                    emit_with_number(builder, OPCODE_ADD, offset, end - start));
    Value *ends =
        emit_call(builder, CALL_text_ends_with, VALUES(text, piece_of(builder, start, end)));
    return emit_and(builder, matches, emit_and(builder, ends, emit_not(builder, overlaps)));
}

Value *lower_like(StrictCall *call)
{
    enum { LONGEST_SPECIALISED_PATTERN = 256 };
    Builder *builder = call->builder;
    Value *text = call->arguments[0], *pattern = call->arguments[1], *escape = call->arguments[2];
    bool escapes = !is_constant(escape) || escape->constant.text.length > 0;
    Text constant = pattern->constant.text;
    if (!escapes && is_constant(pattern) && constant.length <= LONGEST_SPECIALISED_PATTERN &&
        !memchr(constant.bytes, '_', (size_t)constant.length))
        return match_pieces(builder, text, constant);

    Value *verdict = emit_call(builder, CALL_text_like, VALUES(text, pattern, escape));
    if (escapes)
        fail_if(call->row, call->call, emit_with_number(builder, OPCODE_LESS, verdict, 0),
                "invalid escape in the LIKE pattern '{}': ESCAPE takes one character, which "
                "cannot end the pattern",
                pattern);
    return emit_with_number(builder, OPCODE_EQUAL, verdict, 1);
}

Value *lower_like_in_any_case(StrictCall *call)
{
    for (int index = 0; index < 2; index++)
        call->arguments[index] =
            emit_call(call->builder, CALL_text_lower, VALUES(call->arguments[index]));
    return lower_like(call);
}

/* Valid if any of the texts is. The tree is balanced, so that no text is copied often. */
static Operand join_texts(Row *row, Value *separator, Expression *const *texts, size_t count)
{
    Builder *builder = &row->builder;
    if (count == 1) {
        Operand text = lower_value(row, texts[0]);
        return (Operand){value_or_zero(builder, text), text.valid, NULL};
    }
    Operand left = join_texts(row, separator, texts, count / 2);
    Operand right = join_texts(row, separator, texts + count / 2, count - count / 2);
    Value *between = value_or_zero(
        builder, (Operand){separator, emit_and(builder, left.valid, right.valid), NULL});
    Value *joined = emit_call(builder, CALL_text_join, VALUES(left.value, between, right.value));
    return (Operand){joined, emit_or(builder, left.valid, right.valid), NULL};
}

Operand lower_join_texts(Row *row, const Expression *call)
{
    Operand separator = lower_value(row, call->arguments.items[0]);
    Operand joined =
        join_texts(row, separator.value, call->arguments.items + 1, call->arguments.count - 1);
    return (Operand){joined.value, separator.valid, NULL};
}

/* Checks that so many copies of `unit` fit a text. A template runs on every row, so those that
 * fail or are not reached get the count 0, and ask for no memory. */
static void guard_copies(StrictCall *call, Value *unit, Value *copies)
{
    Builder *builder = call->builder;
    Value **count = &call->arguments[1];
    if (is_constant(*count) && (*count)->constant.integer <= HARMLESS_COUNT)
        return;
    Value *unit_bytes = emit_call(builder, CALL_text_byte_length, VALUES(unit));
    Value *most = emit_binary(builder, OPCODE_DIVIDE,
                              emit_number(builder, MACHINE_I64, TEXT_LENGTH_LIMIT), unit_bytes);
    Value *too_long =
        emit_and(builder, emit_binary(builder, OPCODE_LESS, most, copies),
                 emit_not(builder, emit_with_number(builder, OPCODE_EQUAL, unit_bytes, 0)));
    fail_if(call->row, call->call, too_long, "the text would be longer than the limit of 2 GB",
            NULL);
    Value *wanted = emit_and(builder, call->row->reached, emit_not(builder, too_long));
    *count = value_or_zero(builder, (Operand){*count, wanted, NULL});
}

void guard_repetition(StrictCall *call)
{
    guard_copies(call, call->arguments[0], call->arguments[1]);
}

void guard_padding(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *filling = call->arguments[2];
    Value *length = emit_call(builder, CALL_text_length, VALUES(call->arguments[0]));
    Value *period = emit_call(builder, CALL_text_length, VALUES(filling));
    Value *missing = emit_binary(builder, OPCODE_SUBTRACT,
                                 emit_convert(builder, MACHINE_I64, call->arguments[1]), length);
    Value *is_short = emit_not(builder, emit_with_number(builder, OPCODE_LESS, missing, 1));
    fail_if(call->row, call->call,
            emit_and(builder, emit_with_number(builder, OPCODE_EQUAL, period, 0), is_short),
            "the padding cannot be made of the empty text", NULL);
    guard_copies(call, filling, emit_binary(builder, OPCODE_DIVIDE, missing, period));
}

void guard_code_point(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *number = call->arguments[0];
    Value *is_surrogate =
        emit_not(builder, is_outside(builder, number, (Range){FIRST_SURROGATE, LAST_SURROGATE}));
    fail_if(
        call->row, call->call,
        emit_or(builder, is_surrogate, is_outside(builder, number, (Range){0, LAST_CODE_POINT})),
        "\"chr\" was given a number that is the code point of no character", NULL);
}

static Value *digits_of(Builder *builder, Value *value, int digit_bits)
{
    Value *bits = emit_number(builder, MACHINE_I32, digit_bits);
    if (value->type == MACHINE_TEXT)
        return emit_call(builder, CALL_text_digits, VALUES(value, bits));
    if (value->type == MACHINE_I64)
        value = emit_with_number(builder, OPCODE_AND, emit_convert(builder, MACHINE_I128, value),
                                 UINT64_MAX);
    return emit_call(builder, CALL_integer_digits, VALUES(value, bits));
}

Value *lower_hexadecimal(StrictCall *call)
{
    return digits_of(call->builder, call->arguments[0], 4);
}

Value *lower_binary(StrictCall *call)
{
    return digits_of(call->builder, call->arguments[0], 1);
}
