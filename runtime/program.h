/* A compiled query, as data: states, kernels, and the steps that run them.
 *
 * A state is written by kernels, sealed, and then read. Once sealed, any state
 * but an index is a number of rows and one array per field. */
#pragma once

#include "support/descent.h"
#include "support/error.h"
#include "support/focus.h"
#include "support/formula.h"
#include "support/type.h"

typedef struct {
    MachineType type;

    /* Of a table or dictionary: the array that it stands for. */
    int column;
    ColumnPart part;
    /* The facts that the code assumes of PART_VALUES. The runtime checks them,
     * and the type, and that a column whose PART_VALIDITY is unused has no NULLs
     * if `no_nulls` is set. */
    Range range;
    bool no_nulls, unique, sorted;

    /* Of constants. In an object file, a field that holds a parameter has no values:
     * `parameter` is 1 plus its number, and `part` says whether it is the validity. It may also be
     * PARAMETER_ENTROPY. */
    const void *values;
    int parameter;

    /* Of a map: how it combines, or REDUCE_NONE for a key, and where it lies in an entry. */
    Reduction reduction;
    int32_t offset;
} ProgramField;

/* A field of the state that an index or an order is built over. */
typedef struct {
    int field;
    bool descending;
} ProgramKey;

typedef struct {
    StateKind kind;
    const char *name;
    /* An order has one I32 field, marks have one I1 field, a tree has one text, and an
     * index has none. Totals have an I64 or I128 field. Those of a text count its
     * bytes, and have a second field with them, which lasts as long as the result. */
    const ProgramField *fields;
    int field_count;

    /* Table, dictionary: which of the tables given to the executor. */
    int table;
    /* Dictionary: the column that it belongs to. */
    int column;
    /* Constants and direct maps: the number of rows.
     * Table: the most rows that the code allows for.
     * Buffer and order: only this many first rows are kept, or all if it is
     * negative. A kernel that fills such a buffer may be stopped early.
     * Cutoff: how many rows of its source are wanted. */
    int64_t rows;
    /* Buffer, map: no more than `row_bound` rows or keys can come, and about
     * `estimate` are expected, which may be far off. */
    int64_t row_bound;
    double estimate;
    /* Buffer: someone can tell the order of its rows. If not, any order will do. */
    bool ordered;
    Focus focus; /* of an order; a GPU sorts all of it anyway */

    /* Index, order, marks, totals, tree, products, outer sums: the sealed state that it is built
     * over. Cutoff: the buffer, whose one key is the F64 field that has its rows' grades. */
    int source;
    /* Index, order: the keys, which are integers or text. An index may have
     * none, and then every row matches. An order is stable.
     * Totals, tree, products, outer sums: the fields that it is made from. */
    const ProgramKey *keys;
    int key_count;
    /* Index: no probe needs to know which rows match. */
    bool existence_only;
    /* Index: every kernel probes it with keys that ascend. */
    bool probed_in_order;
    /* Index: each time that it is sealed, it gains the rows that its source then has. */
    bool cumulative;
    /* Products: the right factor is transposed. */
    bool transposes;
    TreeKind tree;

    /* Map: the first `key_count` fields are its keys, which are I64, I128 or
     * text. A direct map is sealed with all of its entries, used or not. */
    MapStrategy strategy;
    int32_t entry_bytes;
    DescentMode descent; /* from its `source` */
} ProgramState;

typedef enum {
    BINDING_ARRAY,    /* the array of a field of a sealed state */
    BINDING_APPENDER, /* the worker's Appender for a buffer */
    BINDING_UPSERTER, /* the worker's Upserter for a hashed map or a map of runs */
    BINDING_ENTRIES,  /* the worker's own entries of a direct map */
    BINDING_PROBER,   /* a Prober of the worker's own, with `mode`, for an index */
} BindingKind;

/* One pointer of a kernel's argument block. */
typedef struct {
    BindingKind kind;
    int state;
    int field;
    ProbeMode mode;
    /* An array of the kernel's source that is only ever read at the scanned row. */
    bool sequential;
    /* A prober whose match a row needs before it has any effect. */
    bool guards_writes;
} Binding;

/* Rows of the scanned table outside `range`, or NULL, in this column have no effect. */
typedef struct {
    int column;
    int index; /* 0, or 1 plus the number of an index: the range is then that of its keys */
    Range range;
} ScanBound;

/* An error that a kernel can raise. A "{}" in the message stands for the text that it names. */
typedef struct {
    const char *message;
    Span span;
} ProgramCheck;

typedef struct {
    const char *name;
    int source; /* the state that it scans */
    const Binding *bindings;
    int binding_count;
    const ScanBound *bounds;
    int bound_count;
    const ProgramCheck *checks;
    int check_count;
    bool drops_rows;      /* a source row may reach none of the kernel's writes */
    bool multiplies_rows; /* or reach one of them more than once */
    bool has_loops;       /* which may never end */
    bool makes_text;      /* it needs a text heap */
    bool makes_arrays;    /* so each row may take much time and memory */
    bool drops_text;      /* none of the text that it makes reaches a write */
    /* 0, or 1 plus the number of a cutoff, over the buffer that it fills. It may then scan its
     * source in any order, and skip the rows that `formula` puts beyond the cutoff. */
    int cutoff;
    Formula formula;
    int model;          /* 0, or 1 plus the number of the map that it is the descent of */
    size_t frame_bytes; /* of scratch memory for each CPU worker */
} ProgramKernel;

typedef enum {
    STEP_RUN,     /* runs a kernel over its source */
    STEP_SEAL,    /* binds, merges, builds or sorts a state, so that it can be read */
    STEP_RELEASE, /* frees a state; text that it pointed to lives on */
    /* Seals a round in place of its last, and takes the steps up to its STEP_REPEAT. It
     * does so once in any case, and again while the round has rows. */
    STEP_LOOP,
    STEP_LEAVE, /* ends the innermost loop, if a buffer has all the rows that it keeps */
    STEP_REPEAT,
} StepKind;

typedef struct {
    StepKind kind;
    int subject; /* the kernel or state */
} Step;

typedef struct {
    const char *name;
    Type type;
    int field;    /* of type_machine(type) */
    int validity; /* an I1 field, or -1 if there are no NULLs */
} ProgramOutput;

typedef struct {
    const ProgramState *states;
    int state_count;
    const ProgramKernel *kernels;
    int kernel_count;
    const Step *steps;
    int step_count;

    int result; /* a buffer, which the steps seal and do not release */
    const ProgramOutput *outputs;
    int output_count;
} Program;
