/* tqp: compiles SQL to machine code and runs it.
 *
 *     tqp_connection *connection;
 *     tqp_result *result;
 *     tqp_error error;
 *     if (tqp_connect(NULL, &connection, &error) != TQP_OK ||
 *         tqp_query(connection, "SELECT 6 * 7", &result, &error) != TQP_OK)
 *         fputs(error.text, stderr);
 *
 * A function that can fail returns a tqp_status and, on failure, fills the
 * caller's tqp_error, which may be null. The library never prints, exits or
 * aborts on bad input. Text is UTF-8. Arguments are borrowed for the call
 * unless a comment says otherwise.
 *
 * A connection or a result is used by one thread at a time, except for
 * tqp_cancel. Different connections share nothing. */
#pragma once

#include "tqp_arrow.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TQP_API __attribute__((visibility("default")))

/* Such as "0.1.0". */
TQP_API const char *tqp_version(void);

/* Errors */

typedef enum {
    TQP_OK,
    TQP_ERROR_SYNTAX,
    TQP_ERROR_QUERY,       /* an unknown name, a type mismatch */
    TQP_ERROR_UNSUPPORTED, /* valid SQL that is refused by name, or past a stated limit */
    TQP_ERROR_DATA,        /* an overflow, a failed cast, a broken constraint */
    TQP_ERROR_FILE,
    TQP_ERROR_MEMORY,
    TQP_ERROR_CANCELLED,
    TQP_ERROR_USAGE, /* a bad argument, such as an unknown setting */
    TQP_ERROR_INTERNAL,
} tqp_status;

/* Holds no memory of its own, so there is nothing to release. */
typedef struct {
    tqp_status kind;
    int32_t line, column; /* from 1, in characters; 0 if the error has no position */
    char message[768];    /* the fact alone */
    char hint[256];       /* may be empty */
    /* For people: name:line:column, the message, the source line with a caret,
     * and the hint. Every line ends with a line break. */
    char text[3072];
} tqp_error;

/* Connections */

typedef struct tqp_connection tqp_connection;

/* Zero is the default for every field. */
typedef struct {
    int32_t threads;       /* default: one per processor */
    uint64_t memory_limit; /* in bytes; default: 80% of what the machine allows */
} tqp_options;

/* Opens an empty database in memory. `options` may be null. The caller
 * releases the connection with tqp_close. */
TQP_API tqp_status tqp_connect(const tqp_options *options, tqp_connection **connection,
                               tqp_error *error);
/* Accepts null. Results stay valid. */
TQP_API void tqp_close(tqp_connection *connection);

/* Makes the call in progress, if there is one, end soon with
 * TQP_ERROR_CANCELLED. Safe from any thread, and from a signal handler. */
TQP_API void tqp_cancel(tqp_connection *connection);

/* Bytes of the connection's memory pool, now and at most so far. */
TQP_API uint64_t tqp_memory_in_use(const tqp_connection *connection);
TQP_API uint64_t tqp_memory_peak(const tqp_connection *connection);
/* Reads a size such as "2GB", "1.5 GiB" or "4096". */
TQP_API tqp_status tqp_parse_size(const char *text, uint64_t *bytes, tqp_error *error);

/* Does what SET name = 'value' does.
 *
 *   integer_division     true or false: whether / on integers truncates
 *   default_null_order   nulls_last, nulls_first, nulls_first_on_asc_last_on_desc
 *                        or nulls_last_on_asc_first_on_desc
 *   device               cpu, cuda, cuda:N, cuda:N,M... or cuda:all
 *   device_memory_limit  a size, for each GPU; 0 is nearly all that is free
 *   zero_copy            true or false: whether GPUs read the columns that do not
 *                        fit on them in place, rather than through copies
 *   cache                true or false: whether GPU code is kept on disk
 *   threads              a count; 0 is one per processor
 *   disabled_passes      names from tqp_optimisation_name, separated by commas
 *   tier                 auto, cheap or optimised: how hard to work on the code
 *   target               native, x86-64, x86-64-v3, x86-64-v4 or aarch64
 *   smallest_capacities  true or false: for tests, makes every buffer tiny */
TQP_API tqp_status tqp_set(tqp_connection *connection, const char *name, const char *value,
                           tqp_error *error);
/* The name of optimisation `index`, counting from 0, or null past the last. */
TQP_API const char *tqp_optimisation_name(int32_t index);

/* Tables */

/* Makes tables of Parquet, CSV or TSV files, whose columns are loaded when
 * queries first read them, and again after the files change.
 *
 * With a `name`, the file, folder or glob at `path` is that one table. With a
 * null name, a file is a table named after it, and a folder gives a table for
 * each file and subfolder in it. If an empty table of that name has been
 * declared, the rows are loaded into it at once, matching columns by name. */
TQP_API tqp_status tqp_attach(tqp_connection *connection, const char *name, const char *path,
                              tqp_error *error);

/* Copies a stream into a table, replacing any table of that name. Releases
 * the stream, on failure too. */
TQP_API tqp_status tqp_register(tqp_connection *connection, const char *name,
                                struct ArrowArrayStream *stream, tqp_error *error);

/* Types, with the C type of each in tqp_column. */
typedef enum {
    TQP_TYPE_NULL,      /* only for parameters */
    TQP_TYPE_BOOLEAN,   /* uint8_t */
    TQP_TYPE_TINYINT,   /* int8_t */
    TQP_TYPE_SMALLINT,  /* int16_t */
    TQP_TYPE_INTEGER,   /* int32_t */
    TQP_TYPE_BIGINT,    /* int64_t */
    TQP_TYPE_HUGEINT,   /* __int128 */
    TQP_TYPE_DECIMAL,   /* unscaled: int64_t up to 18 digits, __int128 beyond */
    TQP_TYPE_FLOAT,     /* float */
    TQP_TYPE_DOUBLE,    /* double */
    TQP_TYPE_DATE,      /* int32_t days since 1970-01-01 */
    TQP_TYPE_TIMESTAMP, /* int64_t microseconds since then */
    TQP_TYPE_INTERVAL,  /* int32_t months, int32_t days, int64_t microseconds */
    TQP_TYPE_TEXT,      /* bytes, cut by `offsets` */
} tqp_type;

/* Running SQL */

typedef struct tqp_result tqp_result;

typedef struct {
    /* Without the $. If null, this is ? or $n number n, its position from 1. */
    const char *name;
    tqp_type type;
    /* BOOLEAN, TINYINT to BIGINT, DATE, TIMESTAMP, and the microseconds of an INTERVAL. */
    int64_t integer;
    int32_t months, days; /* the rest of an INTERVAL */
    double real;          /* FLOAT and DOUBLE */
    /* TEXT; also HUGEINT and DECIMAL, in digits such as "-12.50", which give a
     * DECIMAL its precision and scale. */
    const char *text;
    size_t length;
} tqp_parameter;

/* Any number of statements. Only `text` is required. */
typedef struct {
    const char *text;
    size_t length;    /* 0 if the text ends with a NUL */
    const char *name; /* for error messages, such as the file's path */
    const tqp_parameter *parameters;
    size_t parameter_count;
    bool time_steps; /* fills tqp_timing.steps */
    /* Sees each statement's result, which is borrowed for the call. Returning
     * false ends the script with TQP_ERROR_CANCELLED. It must not use the connection. */
    bool (*on_result)(void *context, tqp_result *result);
    void *context;
} tqp_script;

/* Runs the statements in order, up to the first that fails, which changes
 * nothing. A syntax error anywhere runs none. Unless `result` is null, it
 * receives the last statement's result, which the caller releases, or null on failure. */
TQP_API tqp_status tqp_execute(tqp_connection *connection, const tqp_script *script,
                               tqp_result **result, tqp_error *error);
/* tqp_execute for plain text. */
TQP_API tqp_status tqp_query(tqp_connection *connection, const char *sql, tqp_result **result,
                             tqp_error *error);

/* Describes each query of the script at a stage: "ast", "plan", "pipelines",
 * "kernels", "llvm", "asm" or "cuda". Past "ast", the other statements are run, so
 * that the queries can name what they create. The caller releases `*text`,
 * which is null on failure, with tqp_text_release. */
TQP_API tqp_status tqp_explain(tqp_connection *connection, const tqp_script *script,
                               const char *stage, char **text, tqp_error *error);
/* Compiles the queries of the scripts together for a `target` such as "sm_90",
 * in the `form` "cuda", "ptx" or "cubin". It needs no GPU, and for "cuda" no NVRTC.
 * The other statements are run. An empty table stands for any rows that its schema
 * allows. The caller releases `*code`, which is null on failure, with tqp_text_release. */
TQP_API tqp_status tqp_compile(tqp_connection *connection, const tqp_script *scripts,
                               size_t script_count, const char *target, const char *form,
                               char **code, size_t *size, tqp_error *error);
/* Describes what this machine has: CPU, LLVM, NVRTC, driver, GPUs and cache.
 * The caller releases the text. Returns null when out of memory. */
TQP_API char *tqp_describe_machine(void);
TQP_API void tqp_text_release(char *text);

/* Results own their memory. Pointers into one last until it is released,
 * unless a comment says otherwise. */

typedef struct {
    const char *name;
    const char *type_name; /* as SQL writes it, such as "DECIMAL(15,2)" */
    tqp_type type;
    int32_t precision, scale; /* of a DECIMAL */
    const void *values;       /* see tqp_type; zero or empty under a NULL */
    const int64_t *offsets;   /* TEXT: row r is bytes offsets[r] to offsets[r + 1] of `values` */
    const uint8_t *validity;  /* 0 for each NULL and 1 otherwise; null if there is no NULL */
} tqp_column;

typedef struct {
    double load_seconds; /* reading files, and storing rows */
    double plan_seconds; /* parsing, binding and optimising */
    double compile_seconds;
    double transfer_seconds; /* between the host and GPUs */
    double run_seconds;
    int32_t kernels_compiled, kernels_cached;
    const char *steps; /* a line per step, with its rows and time; empty unless asked for */
} tqp_timing;

/* Accepts null. */
TQP_API void tqp_result_release(tqp_result *result);

/* A statement that is not a query has no columns. Its row count is the number
 * of rows that it stored. */
TQP_API int32_t tqp_result_column_count(const tqp_result *result);
TQP_API int64_t tqp_result_row_count(const tqp_result *result);
/* Columns count from 0 and lie side by side. Returns null if there is no such column. */
TQP_API const tqp_column *tqp_result_column(const tqp_result *result, int32_t column);
TQP_API const tqp_timing *tqp_result_timing(const tqp_result *result);

/* One value. A place outside the result reads as NULL. */
TQP_API bool tqp_result_is_null(const tqp_result *result, int64_t row, int32_t column);
/* A number, rounded toward zero and clamped; a boolean as 0 or 1; a date in
 * days; a timestamp in microseconds. Anything else, and NULL, gives 0. */
TQP_API int64_t tqp_result_int64(const tqp_result *result, int64_t row, int32_t column);
/* The same, as a double. */
TQP_API double tqp_result_double(const tqp_result *result, int64_t row, int32_t column);
/* The value as CAST(value AS VARCHAR) gives it, ended with a NUL, or null for
 * NULL. It lasts until the next call of this function on the result. `length`
 * may be null. */
TQP_API const char *tqp_result_text(tqp_result *result, int64_t row, int32_t column,
                                    size_t *length);

/* Copies the result into a stream, which the caller releases and which may outlive it. */
TQP_API tqp_status tqp_result_arrow(const tqp_result *result, struct ArrowArrayStream *stream,
                                    tqp_error *error);

#ifdef __cplusplus
}
#endif
