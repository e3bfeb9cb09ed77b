/* Variance, covariance and regression, each from counts, means and comoments.
 * What they give for too few rows, or for values that never vary, is DuckDB's. */

#include "frontend/group_calls.h"

#include <float.h>
#include <math.h>

/* The DOUBLEs of a call, NULL together. With one argument, they are the same. */
typedef struct {
    GroupCall call;
    Expression *y, *x;
    Expression *count;
} Sample;

static Sample take_sample(GroupCall call)
{
    Arena *arena = call.arena;
    FOR_EACH (argument, call.arguments)
        if (!may_be_number(argument))
            fail_for_arguments(arena, call.name, call.arguments, call.span);
    Expression *y = convert(arena, call.arguments.items[0], TYPE(DOUBLE));
    Expression *x = convert(arena, LAST(call.arguments), TYPE(DOUBLE));
    Sample sample = {.call = call, .y = y, .x = x};
    if (call.arguments.count == 2) {
        sample.y = when(&call, is_not_null(arena, x, call.span), y, NULL);
        sample.x = when(&call, is_not_null(arena, y, call.span), x, NULL);
        /* DISTINCT covers the sort keys too, and so a part on one value sees distinct pairs. */
        if (call.distinct)
            sample.call.order = (Ordering){ARGUMENTS(arena, sample.y, sample.x),
                                           {NEW_ARRAY(arena, Direction, 2), 2, 2}};
    }
    sample.count = count_part(&sample.call, sample.x);
    return sample;
}

static Expression *number(const Sample *sample, double value)
{
    return expression_constant(sample->call.arena, TYPE(DOUBLE), (Scalar){.real = value});
}

static Expression *times(const Sample *sample, Expression *left, Expression *right)
{
    return combine(&sample->call, "*", left, right);
}

static Expression *over(const Sample *sample, Expression *left, Expression *right)
{
    return combine(&sample->call, "/", left, right);
}

static Expression *if_zero(const Sample *sample, Expression *test, Expression *chosen,
                           Expression *otherwise)
{
    const GroupCall *call = &sample->call;
    return when(call, combine(call, "=", test, number(sample, 0)),
                chosen ? chosen : expression_null(call->arena, TYPE(NULL)), otherwise);
}

static Expression *has_more_than(const Sample *sample, int count)
{
    return combine(&sample->call, ">", sample->count, bigint_constant(sample->call.arena, count));
}

static Expression *mean(const Sample *sample, Expression *value)
{
    return aggregate_part(&sample->call, AGGREGATE_AVERAGE, TYPE(DOUBLE),
                          ARGUMENTS(sample->call.arena, value));
}

static Expression *comoment(const Sample *sample, Expression *left, Expression *right)
{
    return aggregate_part(&sample->call, AGGREGATE_COMOMENT, TYPE(DOUBLE),
                          ARGUMENTS(sample->call.arena, left, right));
}

static Expression *checked_squares(const Sample *sample, Expression *value)
{
    const GroupCall *call = &sample->call;
    Expression *squares = comoment(sample, value, value);
    return require(call->arena, squares, combine(call, "<=", squares, number(sample, DBL_MAX)),
                   arena_format(call->arena, "the result of %s is out of range", call->name),
                   call->span);
}

/* One value has no spread, even if it is infinite. */
static Expression *variance(const Sample *sample, Expression *value)
{
    const GroupCall *call = &sample->call;
    return when(call, has_more_than(sample, 1),
                over(sample, checked_squares(sample, value), sample->count),
                when(call, has_more_than(sample, 0), number(sample, 0), NULL));
}

static Expression *covariance(const Sample *sample)
{
    return over(sample, comoment(sample, sample->y, sample->x), sample->count);
}

/* What a sum over the sample says of a population that it was drawn from. */
static Expression *estimate(const Sample *sample, Expression *total)
{
    const GroupCall *call = &sample->call;
    Expression *freedom = combine(call, "-", sample->count, bigint_constant(call->arena, 1));
    return when(call, has_more_than(sample, 1), over(sample, total, freedom), NULL);
}

static Expression *correlation(const Sample *sample)
{
    Expression *spread = times(sample, apply_to(&sample->call, "sqrt", variance(sample, sample->x)),
                               apply_to(&sample->call, "sqrt", variance(sample, sample->y)));
    return if_zero(sample, spread, number(sample, NAN), over(sample, covariance(sample), spread));
}

static Expression *var_pop(GroupCall call)
{
    Sample sample = take_sample(call);
    return variance(&sample, sample.x);
}

static Expression *var_samp(GroupCall call)
{
    Sample sample = take_sample(call);
    return estimate(&sample, checked_squares(&sample, sample.x));
}

static Expression *stddev_pop(GroupCall call)
{
    return apply_to(&call, "sqrt", var_pop(call));
}

static Expression *stddev_samp(GroupCall call)
{
    return apply_to(&call, "sqrt", var_samp(call));
}

static Expression *standard_error(GroupCall call)
{
    Sample sample = take_sample(call);
    return over(&sample, stddev_pop(call), apply_to(&call, "sqrt", sample.count));
}

static Expression *covar_pop(GroupCall call)
{
    Sample sample = take_sample(call);
    return covariance(&sample);
}

static Expression *covar_samp(GroupCall call)
{
    Sample sample = take_sample(call);
    return estimate(&sample, comoment(&sample, sample.y, sample.x));
}

static Expression *corr(GroupCall call)
{
    Sample sample = take_sample(call);
    return correlation(&sample);
}

static Expression *regr_count(GroupCall call)
{
    return convert(call.arena, take_sample(call).count, TYPE(UINTEGER));
}

static Expression *regr_avgx(GroupCall call)
{
    Sample sample = take_sample(call);
    return mean(&sample, sample.x);
}

static Expression *regr_avgy(GroupCall call)
{
    Sample sample = take_sample(call);
    return mean(&sample, sample.y);
}

static Expression *regr_sxx(GroupCall call)
{
    Sample sample = take_sample(call);
    return times(&sample, sample.count, variance(&sample, sample.x));
}

static Expression *regr_syy(GroupCall call)
{
    Sample sample = take_sample(call);
    return times(&sample, sample.count, variance(&sample, sample.y));
}

static Expression *regr_sxy(GroupCall call)
{
    Sample sample = take_sample(call);
    return comoment(&sample, sample.y, sample.x);
}

static Expression *regr_slope(GroupCall call)
{
    Sample sample = take_sample(call);
    Expression *spread = variance(&sample, sample.x);
    return if_zero(&sample, spread, number(&sample, NAN),
                   over(&sample, covariance(&sample), spread));
}

static Expression *regr_intercept(GroupCall call)
{
    Sample sample = take_sample(call);
    Expression *spread = variance(&sample, sample.x);
    Expression *rise =
        times(&sample, over(&sample, covariance(&sample), spread), mean(&sample, sample.x));
    return if_zero(&sample, spread, NULL, combine(&call, "-", mean(&sample, sample.y), rise));
}

static Expression *regr_r2(GroupCall call)
{
    Sample sample = take_sample(call);
    Expression *fit = correlation(&sample);
    Expression *explained =
        if_zero(&sample, variance(&sample, sample.y), number(&sample, 1), times(&sample, fit, fit));
    return if_zero(&sample, variance(&sample, sample.x), NULL, explained);
}

#define OF_ONE 1, 1, 0, "DOUBLE -> DOUBLE"
#define OF_TWO 2, 2, 0, "DOUBLE, DOUBLE -> DOUBLE"

const GroupFunction statistical_aggregates[] = {
    {"var_pop", var_pop, OF_ONE, "var_pop(x): The variance of a population"},
    {"var_samp", var_samp, OF_ONE, "var_samp(x): The variance of a sample. NULL for one value"},
    {"stddev_pop", stddev_pop, OF_ONE, "stddev_pop(x): The square root of `var_pop`"},
    {"stddev_samp", stddev_samp, OF_ONE, "stddev_samp(x): The square root of `var_samp`"},
    {"sem", standard_error, OF_ONE, "sem(x): `stddev_pop` over the square root of the count"},
    {"covar_pop", covar_pop, OF_TWO,
     "covar_pop(y, x): The covariance of a population. Like the rest, it skips pairs with a NULL"},
    {"covar_samp", covar_samp, OF_TWO,
     "covar_samp(y, x): The covariance of a sample. NULL for one pair"},
    {"corr", corr, OF_TWO, "corr(y, x): Pearson's correlation. NaN if either never varies"},
    {"regr_count", regr_count, 2, 2, 0, "DOUBLE, DOUBLE -> UINTEGER",
     "regr_count(y, x): The number of pairs"},
    {"regr_avgx", regr_avgx, OF_TWO, "regr_avgx(y, x): The mean of `x`"},
    {"regr_avgy", regr_avgy, OF_TWO, "regr_avgy(y, x): The mean of `y`"},
    {"regr_sxx", regr_sxx, OF_TWO, "regr_sxx(y, x): The sum of the squared deviations of `x`"},
    {"regr_syy", regr_syy, OF_TWO, "regr_syy(y, x): The sum of the squared deviations of `y`"},
    {"regr_sxy", regr_sxy, OF_TWO, "regr_sxy(y, x): The sum of the products of their deviations"},
    {"regr_slope", regr_slope, OF_TWO,
     "regr_slope(y, x): The slope of the least-squares line. NaN if `x` never varies"},
    {"regr_intercept", regr_intercept, OF_TWO,
     "regr_intercept(y, x): Where that line meets `x = 0`. NULL if `x` never varies"},
    {"regr_r2", regr_r2, OF_TWO,
     "regr_r2(y, x): The share of the variance of `y` that the line explains"},
    {0},
};
