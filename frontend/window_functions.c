/* The functions that exist only in a window. */

#include "frontend/group_calls.h"

static Expression *ranking(const GroupCall *call, WindowFunction function)
{
    return window_part(call, function, TYPE(BIGINT), (ExpressionList){0});
}

static Expression *row_number(GroupCall call)
{
    return ranking(&call, WINDOW_ROW_NUMBER);
}

static Expression *rank(GroupCall call)
{
    return ranking(&call, WINDOW_RANK);
}

static Expression *dense_rank(GroupCall call)
{
    return ranking(&call, WINDOW_DENSE_RANK);
}

static Expression *rows_in_frame(GroupCall call, Frame shape)
{
    call.frame = (BoundFrame){.shape = shape};
    return count_part(&call, NULL);
}

static Expression *partition_size(const GroupCall *call)
{
    return rows_in_frame(*call, (Frame){FRAME_ROWS, EDGE_UNBOUNDED, EDGE_UNBOUNDED});
}

static Expression *add(const GroupCall *call, Expression *value, int64_t amount)
{
    return combine(call, "+", value, bigint_constant(call->arena, amount));
}

static Expression *percent_rank(GroupCall call)
{
    Expression *others = add(&call, partition_size(&call), -1);
    return combine(&call, "/", add(&call, rank(call), -1),
                   combine(&call, "greatest", others, bigint_constant(call.arena, 1)));
}

static Expression *cumulative_share(GroupCall call)
{
    Expression *so_far = rows_in_frame(call, (Frame){FRAME_RANGE, EDGE_UNBOUNDED, EDGE_CURRENT});
    return combine(&call, "/", so_far, partition_size(&call));
}

/* The rows that do not divide evenly make the first buckets larger, by one each. */
static Expression *ntile(GroupCall call)
{
    Arena *arena = call.arena;
    Expression *buckets = as_bigint(arena, call.arguments.items[0]);
    buckets = require(arena, buckets, combine(&call, ">", buckets, bigint_constant(arena, 0)),
                      "the argument of ntile must be greater than zero", call.span);
    Expression *rows = partition_size(&call), *position = add(&call, row_number(call), -1);
    Expression *small = combine(&call, "//", rows, buckets), *large = add(&call, small, 1);
    Expression *extra = combine(&call, "%", rows, buckets);

    Expression *is_in_large = combine(&call, "<", position, combine(&call, "*", extra, large));
    Expression *bucket = when(&call, is_in_large, combine(&call, "//", position, large),
                              combine(&call, "//", combine(&call, "-", position, extra), small));
    return add(&call, bucket, 1);
}

static Expression *shift(const GroupCall *call, bool goes_back)
{
    Arena *arena = call->arena;
    ExpressionList given = call->arguments;
    Expression *value = settle_null(arena, given.items[0]);
    Expression *distance =
        given.count > 1 ? as_bigint(arena, given.items[1]) : bigint_constant(arena, 1);
    Expression *fallback = given.count > 2 ? convert(arena, given.items[2], value->type)
                                           : expression_null(arena, value->type);
    return window_part(
        call, WINDOW_SHIFT, value->type,
        ARGUMENTS(arena, value, goes_back ? negated(arena, distance) : distance, fallback));
}

static Expression *lag(GroupCall call)
{
    return shift(&call, true);
}

static Expression *lead(GroupCall call)
{
    return shift(&call, false);
}

/* The plan would count a negative position from the frame's end, and has no row 0. */
static Expression *nth_value(GroupCall call)
{
    Arena *arena = call.arena;
    Expression *value = settle_null(arena, call.arguments.items[0]);
    Expression *position = combine(&call, "greatest", as_bigint(arena, LAST(call.arguments)),
                                   bigint_constant(arena, 0));
    return window_part(&call, WINDOW_NTH, value->type, ARGUMENTS(arena, value, position));
}

const GroupFunction window_functions[] = {
    {"row_number", row_number, 0, 0, 0, "-> BIGINT",
     "row_number(): The row's position in its partition, from 1"},
    {"rank", rank, 0, 0, 0, "-> BIGINT", "rank(): The position of the first row that ties with it"},
    {"dense_rank", dense_rank, 0, 0, 0, "-> BIGINT", "dense_rank(): The rank, without gaps"},
    {"percent_rank", percent_rank, 0, 0, 0, "-> DOUBLE",
     "percent_rank(): `(rank - 1) / (rows - 1)`, or 0 for a single row"},
    {"cume_dist", cumulative_share, 0, 0, 0, "-> DOUBLE",
     "cume_dist(): The share of the rows that come before it or tie with it"},
    {"ntile", ntile, 1, 1, 0, "BIGINT -> BIGINT",
     "ntile(n): Which of `n` buckets of nearly equal size it falls in, from 1"},
    {"lag", lag, 1, 3, TAKES_IGNORE_NULLS, "T, BIGINT = 1, T = NULL -> T",
     "lag(x, n, default): `x` in the row `n` before, or `default` if the partition has none"},
    {"lead", lead, 1, 3, TAKES_IGNORE_NULLS, "T, BIGINT = 1, T = NULL -> T",
     "lead(x, n, default): The same for the row `n` after"},
    {"first_value", first_value, 1, 1, TAKES_ORDER | TAKES_IGNORE_NULLS, "T -> T",
     "first_value(x): `x` in the first row of the frame"},
    {"last_value", last_value, 1, 1, TAKES_ORDER | TAKES_IGNORE_NULLS, "T -> T",
     "last_value(x): `x` in the last row of the frame"},
    {"nth_value", nth_value, 2, 2, TAKES_IGNORE_NULLS, "T, BIGINT -> T",
     "nth_value(x, n): `x` in row `n` of the frame, from 1, or NULL if there is none"},
    {0},
};
