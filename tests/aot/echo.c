/* Sends a value of each type, and then NULLs, through a query that returns its
 * parameters. It is compiled as C and as C++, with the header of test_header.py. */

#include "queries.h"

#include <assert.h>
#include <string.h>

/* clang-format off */
#define EACH_FIELD(X) \
    X(flag) X(tiny) X(small) X(whole) X(big) X(huge) X(money) X(wide) X(single) X(real) X(date) \
    X(moment) X(span) X(words)
/* clang-format on */
#define SET_NULL(field) in.field##_is_null = true;
#define EXPECT_NULL(field) assert(out.field##_is_null);
#define EXPECT_VALUE(field) assert(!out.field##_is_null);

static tqp_result *echo(tqp_connection *connection, const queries_echo_parameters *in)
{
    tqp_result *result;
    tqp_status status = queries_echo(connection, in, &result, NULL);
    assert(status == TQP_OK && tqp_result_row_count(result) == 1);
    return result;
}

static void values_come_back(tqp_connection *connection)
{
    queries_echo_parameters in;
    memset(&in, 0, sizeof in);
    in.flag = true;
    in.tiny = INT8_MIN;
    in.small = INT16_MAX;
    in.whole = -7;
    in.big = INT64_MAX;
    in.huge = "-18446744073709551616";
    in.money = "12.5";
    in.wide = "10000000000.0000000001";
    in.single = 0.25F;
    in.real = 1e300;
    in.date = -1;
    in.moment = 86400000001;
    in.span.months = 14;
    in.span.days = -3;
    in.span.microseconds = 5;
    in.words.bytes = "a text that goes on past its length";
    in.words.length = 19;

    tqp_result *result = echo(connection, &in);
    queries_echo_row out = queries_echo_get(result, 0);
    EACH_FIELD(EXPECT_VALUE)
    assert(out.flag && out.tiny == INT8_MIN && out.small == INT16_MAX);
    assert(out.whole == -7 && out.big == INT64_MAX && out.huge == -((tqp_int128)1 << 64));
    assert(out.money == 1250 && out.wide == (tqp_int128)10000000000 * 10000000000 + 1);
    assert(out.single == 0.25F && out.real == 1e300);
    assert(out.date == -1 && out.moment == 86400000001);
    assert(out.span.months == 14 && out.span.days == -3 && out.span.microseconds == 5);
    assert(out.words.length == 19 && memcmp(out.words.bytes, in.words.bytes, 19) == 0);
    tqp_result_release(result);
}

static void nulls_come_back(tqp_connection *connection)
{
    queries_echo_parameters in;
    memset(&in, 0, sizeof in);
    EACH_FIELD(SET_NULL)

    tqp_result *result = echo(connection, &in);
    queries_echo_row out = queries_echo_get(result, 0);
    EACH_FIELD(EXPECT_NULL)
    tqp_result_release(result);
}

int main(void)
{
    tqp_connection *connection;
    if (tqp_connect(NULL, &connection, NULL) != TQP_OK)
        return 1;
    values_come_back(connection);
    nulls_come_back(connection);
    tqp_close(connection);
    return 0;
}
