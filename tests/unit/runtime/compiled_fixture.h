/* A compiled program, written by hand. It reads table t, whose declaration is
 *
 *     id INTEGER NOT NULL CHECK (id BETWEEN 1 AND 1000000), tag VARCHAR, UNIQUE (id, tag)
 *
 * and its result is the table itself, so that a test sees the arrays as kernels would. */
#pragma once

#include "runtime/api/run.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SPECIALISED_VARIANT, GENERAL_VARIANT, VARIANT_COUNT };

/* It points into itself, so that a test may change any part. */
typedef struct {
    tqp_connection *connection;
    tqp_program program;
    CompiledColumn columns[2];
    CompiledKey key;
    CompiledTable table;
    CompiledVariant variants[VARIANT_COUNT];
    TableAssumptions assumptions[VARIANT_COUNT];
    ColumnFacts facts[VARIANT_COUNT][2];
    KernelFunction kernel;
} Fixture;

static inline int32_t idle_kernel(KernelArguments *arguments, int64_t begin, int64_t end)
{
    (void)arguments, (void)begin, (void)end;
    return KERNEL_DONE;
}

#define ID_RANGE {1, 1000000}

static const ProgramKernel scan = {.name = "scan"};
static const Step scan_steps[] = {{STEP_SEAL, 0}, {STEP_RUN, 0}};

/* The specialised variant gives the codes of the tags. */
static const ProgramField narrow_fields[] = {{MACHINE_I16, 0, .range = {1, 1000}, .unique = true},
                                             {MACHINE_I8, 1, .range = {0, 3}, .no_nulls = true}};
static const ProgramState narrow_state = {STATE_TABLE, "t", narrow_fields, 2, .rows = 100};
static const ProgramOutput narrow_outputs[] = {{"id", {.kind = TYPE_SMALLINT}, 0, -1},
                                               {"tag", {.kind = TYPE_TINYINT}, 1, -1}};
static const Program narrow = {&narrow_state, 1, &scan, 1, scan_steps, 2, 0, narrow_outputs, 2};

static const ProgramField wide_fields[] = {{MACHINE_I32, 0, .range = ID_RANGE},
                                           {MACHINE_TEXT, .column = 1},
                                           {MACHINE_I1, 1, .part = PART_VALIDITY},
                                           {MACHINE_I64, 1, .part = PART_TEXT_STARTS}};
static const ProgramState wide_state = {STATE_TABLE, "t", wide_fields, 4, .rows = INT32_MAX};
static const ProgramOutput wide_outputs[] = {{"id", {.kind = TYPE_INTEGER}, 0, -1},
                                             {"tag", {.kind = TYPE_TEXT}, 1, 2}};
static const Program wide = {&wide_state, 1, &scan, 1, scan_steps, 2, 0, wide_outputs, 2};

static inline int open_fixture(void **state)
{
    static const int key_columns[] = {0, 1};
    Fixture *fixture = *state = malloc(sizeof *fixture);
    if (!fixture)
        return -1;
    *fixture =
        (Fixture){.program = {TQP_PROGRAM_VERSION, "listing", &tqp_cpu_runner, &fixture->table, 1,
                              .variants = fixture->variants, .variant_count = VARIANT_COUNT},
                  .columns = {{"id", TYPE(INTEGER), true, ID_RANGE}, {"tag", .type = TYPE(TEXT)}},
                  .key = {key_columns, 2},
                  .table = {"t", fixture->columns, 2, &fixture->key, 1},
                  .variants = {{&narrow, &fixture->assumptions[0], .kernels = {&fixture->kernel}},
                               {&wide, &fixture->assumptions[1], .kernels = {&fixture->kernel}}},
                  .assumptions = {{100, fixture->facts[0]}, {INT32_MAX, fixture->facts[1]}},
                  .facts = {{{MACHINE_I16, .range = {1, 1000}, .unique = true},
                             {MACHINE_I8, MACHINE_I16, .range = {0, 3}, .dictionary = true}},
                            {{MACHINE_I32, .range = ID_RANGE},
                             {MACHINE_TEXT, MACHINE_I64, .has_nulls = true}}},
                  .kernel = idle_kernel};
    return tqp_connect(&(tqp_options){.threads = 3}, &fixture->connection, NULL) != TQP_OK;
}

static inline int close_fixture(void **state)
{
    tqp_close(((Fixture *)*state)->connection);
    free(*state);
    return 0;
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, open_fixture, close_fixture)

/* A null tag is NULL. The names differ in case and order from the declaration's. */
static inline tqp_status register_rows(tqp_connection *connection, const int64_t *ids,
                                       const char *const *tags, size_t rows)
{
    int64_t *offsets = calloc(rows + 1, sizeof *offsets);
    uint8_t *validity = malloc(rows + 1);
    char *bytes = NULL;
    size_t length;
    FILE *texts = open_memstream(&bytes, &length);
    for (size_t row = 0; row < rows; row++) {
        validity[row] = tags[row] != NULL;
        offsets[row + 1] = offsets[row] + fprintf(texts, "%s", tags[row] ? tags[row] : "");
    }
    fclose(texts);
    tqp_column columns[] = {
        {"Tag", .type = TQP_TYPE_TEXT, .values = bytes, .offsets = offsets, .validity = validity},
        {"ID", .type = TQP_TYPE_BIGINT, .values = ids}};
    tqp_status status = tqp_register_columns(connection, "T", columns, 2, (int64_t)rows, NULL);
    free(offsets);
    free(validity);
    free(bytes);
    return status;
}

#define IDS(...) ((const int64_t[]){__VA_ARGS__})
#define TAGS(...) ((const char *const[]){__VA_ARGS__})
#define REGISTER(fixture, ids, tags) \
    assert_int_equal(register_rows((fixture)->connection, ids, tags, COUNT_OF(ids)), TQP_OK)

static inline tqp_result *run_with(const Fixture *fixture, Parameters parameters)
{
    tqp_result *result;
    tqp_error error;
    if (tqp_run(fixture->connection, &fixture->program, parameters.items, parameters.count, &result,
                &error) != TQP_OK)
        fail_msg("%s", error.text);
    return result;
}

/* `rows` has each value followed by a space. Releases the result. */
static inline void assert_rows(tqp_result *result, const char *code, const char *rows)
{
    char listed[256] = "", *next = listed;
    for (int64_t row = 0; row < tqp_result_row_count(result); row++)
        for (int32_t column = 0; column < tqp_result_column_count(result); column++) {
            const char *text = tqp_result_text(result, row, column, NULL);
            next = stpcpy(stpcpy(next, text ? text : "NULL"), " ");
        }
    assert_string_equal(listed, rows);
    assert_memory_equal(tqp_result_timing(result)->code, code, strlen(code));
    tqp_result_release(result);
}

static inline void assert_listing(const Fixture *fixture, const char *code, const char *rows)
{
    assert_rows(run_with(fixture, (Parameters){0}), code, rows);
}

static inline void assert_refused_with(const Fixture *fixture, Parameters parameters,
                                       tqp_status status, const char *message)
{
    tqp_result *result;
    tqp_error error;
    assert_int_equal(tqp_run(fixture->connection, &fixture->program, parameters.items,
                             parameters.count, &result, &error),
                     status);
    assert_null(result);
    if (!strstr(error.text, message))
        fail_msg("expected \"%s\" in %s", message, error.text);
}

static inline void assert_refused(const Fixture *fixture, tqp_status status, const char *message)
{
    assert_refused_with(fixture, (Parameters){0}, status, message);
}
