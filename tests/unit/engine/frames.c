/* The promises of tqp_frame to an owner written in C. tests/python covers the data itself. */

#include "include/tqp.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { ROWS = 3 };

/* Two columns, `a` and `b`, of the same integers. */
typedef struct {
    tqp_connection *connection;
    int32_t values[ROWS];
    const void *buffers[2];
    struct ArrowSchema fields[2], *children[2], schema, given;
    struct ArrowArray array;
    const struct ArrowArray *arrays[1];
    bool refuses;
    int described, reads[2], finished, released;
} Owner;

static bool describe(void *context, const struct ArrowSchema **schema, int64_t *rows)
{
    Owner *owner = context;
    assert_int_equal(owner->described++, owner->finished);
    *schema = &owner->schema;
    *rows = ROWS;
    return true;
}

static bool read_column(void *context, int32_t index, void *stream, tqp_frame_column *column)
{
    Owner *owner = context;
    assert_null(stream);
    owner->reads[index]++;
    *column = (tqp_frame_column){&owner->given, owner->arrays, .array_count = 1};
    return !owner->refuses;
}

static void finish(void *owner)
{
    ((Owner *)owner)->finished++;
}

static void release(void *context)
{
    Owner *owner = context;
    assert_int_equal(owner->described, owner->finished);
    owner->released++;
}

static tqp_frame frame_of(Owner *owner)
{
    return (tqp_frame){describe, read_column, finish, release, owner};
}

static void open_owner(Owner *owner)
{
    *owner = (Owner){.values = {1, 2, 3},
                     .buffers = {NULL, owner->values},
                     .fields = {{.format = "i", .name = "a"}, {.format = "i", .name = "b"}},
                     .children = {&owner->fields[0], &owner->fields[1]},
                     .schema = {.format = "+s", .n_children = 2, .children = owner->children},
                     .given = {.format = "i"},
                     .array = {.length = ROWS, .n_buffers = 2, .buffers = owner->buffers},
                     .arrays = {&owner->array}};
    assert_int_equal(tqp_connect(NULL, &owner->connection, NULL), TQP_OK);
    tqp_frame frame = frame_of(owner);
    assert_int_equal(tqp_register_frame(owner->connection, "t", &frame, NULL), TQP_OK);
}

static int64_t answer(const Owner *owner, const char *sql)
{
    tqp_result *result;
    assert_int_equal(tqp_query(owner->connection, sql, &result, NULL), TQP_OK);
    int64_t value = tqp_result_int64(result, 0, 0);
    tqp_result_release(result);
    return value;
}

static void each_statement_reads_what_it_uses_once(void **state)
{
    (void)state;
    Owner owner;
    open_owner(&owner);
    const char *sql = "SELECT sum(x.b * y.b) FROM t x, t y";
    assert_int_equal(answer(&owner, sql), 36);
    owner.values[0] = 5;
    assert_int_equal(answer(&owner, sql), 100);
    assert_int_equal(answer(&owner, "SELECT count(*) FROM t"), ROWS);
    assert_int_equal(owner.reads[0], 0);
    assert_int_equal(owner.reads[1], 2);
    assert_int_equal(owner.released, 0);
    tqp_close(owner.connection);
    assert_int_equal(owner.released, 1);
}

static void expect_failure(const Owner *owner, const char *message)
{
    tqp_error error;
    assert_int_equal(tqp_query(owner->connection, "SELECT a FROM t", NULL, &error), TQP_ERROR_DATA);
    assert_non_null(strstr(error.message, message));
    assert_int_equal(owner->described, owner->finished);
}

static void a_column_that_breaks_its_description_is_refused(void **state)
{
    (void)state;
    Owner owner;
    open_owner(&owner);
    owner.array.length = ROWS - 1;
    expect_failure(&owner, "has 2 rows");
    owner.buffers[1] = NULL;
    expect_failure(&owner, "malformed");
    owner.given.format = "l";
    expect_failure(&owner, "not all of type INTEGER");
    owner.refuses = true;
    expect_failure(&owner, "cannot be read");
    tqp_close(owner.connection);
}

static void a_frame_is_released_when_it_is_copied_or_refused(void **state)
{
    (void)state;
    Owner owner;
    open_owner(&owner);
    tqp_frame frame = frame_of(&owner);
    assert_int_equal(tqp_copy_frame(owner.connection, "copied", &frame, NULL), TQP_OK);
    assert_int_equal(tqp_register_frame(owner.connection, NULL, &frame, NULL), TQP_ERROR_USAGE);
    assert_int_equal(owner.released, 2);
    owner.values[0] = 5;
    assert_int_equal(answer(&owner, "SELECT sum(a + b) FROM copied"), 12);
    tqp_close(owner.connection);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_statement_reads_what_it_uses_once),
        cmocka_unit_test(a_column_that_breaks_its_description_is_refused),
        cmocka_unit_test(a_frame_is_released_when_it_is_copied_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
