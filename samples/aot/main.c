/* Revenue by city, from plain C arrays. The build compiles queries.sql, so this
 * program holds machine code for the query, and no compiler. */

#include "queries.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(tqp_status status, const tqp_error *error)
{
    if (status != TQP_OK) {
        fputs(error->text, stderr);
        exit(EXIT_FAILURE);
    }
}

/* A table is an array for each column. Registering copies them. */
static void register_tables(tqp_connection *connection)
{
    const int32_t ids[] = {1, 2, 3, 4};
    const char cities[] = "OsloLisbonQuitoLisbon";
    const int64_t city_offsets[] = {0, 4, 10, 15, 21};
    const tqp_column customers[] = {
        {.name = "id", .type = TQP_TYPE_INTEGER, .values = ids},
        {.name = "city", .type = TQP_TYPE_TEXT, .values = cities, .offsets = city_offsets},
    };

    const int32_t buyers[] = {2, 1, 4, 3, 1, 2};
    const int64_t cents[] = {12000, 8000, 4550, 1999, 2525, 5000};
    const tqp_column orders[] = {
        {.name = "customer", .type = TQP_TYPE_INTEGER, .values = buyers},
        {.name = "amount", .type = TQP_TYPE_DECIMAL, .precision = 9, .scale = 2, .values = cents},
    };

    tqp_error error;
    check(tqp_register_columns(connection, "customers", customers, 2, 4, &error), &error);
    check(tqp_register_columns(connection, "orders", orders, 2, 6, &error), &error);
}

static tqp_result *revenue_by_city(tqp_connection *connection, int32_t least_orders)
{
    const queries_by_city_parameters parameters = {.least_orders = least_orders};
    tqp_result *result;
    tqp_error error;
    check(queries_by_city(connection, &parameters, &result, &error), &error);
    return result;
}

static void print_row(tqp_result *result, int64_t index)
{
    queries_by_city_row row = queries_by_city_get(result, index);
    printf("%-8.*s %" PRId64 " orders %8.2f\n", (int)row.city.length, row.city.bytes, row.orders,
           row.revenue);
}

/* A result is also an Arrow stream, which any Arrow library can take. So can tqp_register. */
static void print_arrow_shape(const tqp_result *result)
{
    struct ArrowArrayStream stream;
    tqp_error error;
    check(tqp_result_arrow(result, &stream, &error), &error);

    struct ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        printf("Arrow: %" PRId64 " columns, %" PRId64 " rows\n", batch.n_children, batch.length);
        batch.release(&batch);
    }
    stream.release(&stream);
}

int main(void)
{
    tqp_connection *connection;
    tqp_error error;
    check(tqp_connect(NULL, &connection, &error), &error);
    register_tables(connection);

    tqp_result *result = revenue_by_city(connection, 2);
    for (int64_t index = 0; index < tqp_result_row_count(result); index++)
        print_row(result, index);
    print_arrow_shape(result);

    tqp_result_release(result);
    tqp_close(connection);
    return EXIT_SUCCESS;
}
