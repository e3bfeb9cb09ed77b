/* Pipelines: the SSA form of a query.
 *
 * A module is a list of pipelines that run one after another and communicate
 * through states. A pipeline scans one state, and its straight-line body says
 * what happens to one row. All the writers of a state come before its readers.
 * A pipeline appends to at most one buffer, as the last thing that it does.
 *
 * The exception is a round, a buffer that stands for a loop. The pipelines of the
 * loop are adjacent. They read what was appended to the round before it, then what
 * they appended themselves, and so on until that is nothing, or until a buffer
 * outside the loop that they append to has all the rows that it keeps.
 *
 * Nothing of SQL is left here. A nullable value is two values, a decimal is an
 * integer, and an overflow check is a comparison and a `fail_if`.
 *
 * A pipeline whose body has been cut into stages is a kernel. */
#pragma once

#include "ir/source.h"
#include "support/arena.h"
#include "support/calls.h"
#include "support/descent.h"
#include "support/focus.h"
#include "support/writer.h"

enum { LOOKUP_ROW_LIMIT = 32, PARTIAL_SUM_ROWS = 128 };

typedef enum {
#define OPCODE(name, ...) OPCODE_##name,
#include "ir/opcodes.def"
#undef OPCODE
    OPCODE_COUNT
} Opcode;

typedef enum {
    RULE_ANY,
    RULE_ELEMENT,
    RULE_SLICE,
    RULE_PICK,
    RULE_ARITHMETIC,
    RULE_SHIFT,
    RULE_BITWISE,
    RULE_FLOAT,
    RULE_COMPARISON,
    RULE_CONDITION,
    RULE_SELECT,
    RULE_CONVERT,
    RULE_REINTERPRET,
    RULE_CALL,
    RULE_SEARCH,
    RULE_LOOP,
    RULE_KEYS,
    RULE_FAILURE,
    RULE_REDUCTION,
    RULE_FIELDS,
    RULE_POSITION,
} TypeRule;

typedef enum { EFFECT_NONE, EFFECT_ROUTES, EFFECT_FAILS, EFFECT_WRITES } Effect;

enum { VARIABLE = -1 };

/* The operands of a `reduce`. */
enum { OPERAND_ENTRY, OPERAND_VALUE, OPERAND_CONDITION, OPERAND_FACTOR };

typedef struct {
    const char *text;
    int operand_count; /* or VARIABLE */
    TypeRule rule;
    Effect effect;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

/* What is proved about a value or a field. The range holds on every row, NULL
 * or not, and whatever filters come before: a value may be computed anywhere. */
typedef struct {
    Range range; /* of an integer */
    bool sorted; /* it never falls, from one row to the next */
} Facts;

typedef struct State State;

typedef struct {
    State *state;
    const char *name;
    MachineType type;
    /* Given for tables, dictionaries and constants, and derived for the rest.
     * A MIN or MAX that has seen no value lies outside its range: readers
     * select around it. */
    Facts facts;

    int column; /* of a table or dictionary */
    ColumnPart part;
    void *values;  /* of constants */
    int parameter; /* of constants: 1 plus the number of the parameter that fills it instead */
    Reduction reduction; /* of a map; its keys come first, and have none */

    Span span; /* of the SQL, or the text, that names it */

    int writers; /* how many instructions write it; kept with the facts */
    int number;  /* scratch, for whoever walks the module */
} Field;

typedef LIST(Field *) FieldList;

typedef struct {
    Field *field;
    bool descending;
} Key;

struct State {
    StateKind kind;
    const char *name;
    Span span; /* of the SQL, or the text, that it is for */
    int id;    /* unique in the module, and less than its `states_created` */
    FieldList fields;

    /* Constants, direct map: the number of rows. Table, dictionary: at most
     * this many. Buffer, order: keeps only this many, unless it is negative.
     * Cutoff: how many rows of its source are wanted. */
    int64_t rows;
    int64_t row_bound; /* proved; kept with the facts */
    double estimate;   /* of the rows that it has or, for a map, that reach it */
    double groups;     /* of a map: an estimate of its keys */

    TableSource *table; /* of a table or dictionary */
    int column;         /* of a dictionary */
    State *source;      /* that it is built over, or null */
    LIST(Key) keys;     /* the fields of the source that it is built from */
    bool unique;        /* of an index: no probe has two matches */
    bool cumulative;    /* of an index over a round: it has the rows of every round so far */
    bool transposes;    /* of products: the right factor is transposed, and the left a vector */
    Focus focus;        /* of an order */
    MapStrategy strategy;
    DescentMode descent; /* of a map: its source is what it descends from */
    TreeKind tree;
    State *loop; /* the round for each of which it is made anew, or null */
};

typedef struct Pipeline Pipeline;
typedef struct Value Value;
typedef LIST(Value *) ValueList;

/* An instruction, and the value that it gives. */
struct Value {
    Opcode opcode;
    MachineType type; /* MACHINE_VOID if it gives none */
    ValueList operands;
    int id; /* its position in the body; -1 for a leaf */

    Field *field;         /* load, lookup, slice, reduce */
    State *state;         /* probe, upsert, append, mark */
    Call call;            /* call */
    ProbeMode mode;       /* probe */
    const Pipeline *turn; /* loop: its body, which has no source and never changes */
    Scalar constant;
    const char *message; /* fail_if; "{}" stands for its text */
    Span span;           /* of the SQL that it comes from */

    const char *name; /* for readers only; may be null */
    Facts facts;
    bool repeats; /* it lies in an inner loop; kept with the facts */
};

/* A loop over the live rows of a block. Filters in it only clear a row's bit,
 * and the survivors are compacted when it ends. A probe or an upsert ends its
 * stage. Neither they nor an append share a stage with a filter. */
typedef struct {
    size_t first, end; /* its part of the body */
    bool vector;       /* every instruction has a SIMD form */
} Stage;

/* Rows whose value in a field of the scanned table is outside `range` have no effect. */
typedef struct {
    Field *field;
    Range range;
    State *index; /* if not null, the value must also lie within the span of its keys */
} Bound;

struct Pipeline {
    State *source;
    Value *row;
    ValueList body;
    LIST(Bound) bounds;
    LIST(Stage) stages;
    State *loop; /* the round of the innermost loop that it is in, or null */
    Span span;   /* of its first line, if it was parsed */
};

typedef struct {
    const char *name;
    Type type;
    Field *value;
    Field *validity; /* null if there are no NULLs */
} Output;

typedef LIST(State *) StateList;
typedef LIST(Pipeline *) PipelineList;

typedef struct {
    Arena *arena;
    StateList states; /* each after its source */
    int states_created;
    PipelineList pipelines;
    State *result; /* a buffer */
    LIST(Output) outputs;
    RemarkList *remarks; /* null unless the passes are traced */
} Module;

Module *module_create(Arena *arena);
State *module_add_state(Module *module, StateKind kind, const char *name);
/* A state over `source`, with the fields that its kind always has. */
State *module_add_derived(Module *module, StateKind kind, const char *name, State *source);
/* That of the totals of a key, until they are narrowed. */
MachineType total_type(const Field *key);
/* Totals get their fields with their key. */
void state_add_key(Module *module, State *state, Field *field, bool descending);
Field *state_add_field(Module *module, State *state, const char *name, MachineType type);
/* Forgets the states that no pipeline uses. */
void module_remove_unused_states(Module *module);
/* The number of leading fields of a map that are keys. */
size_t map_key_count(const State *map);
size_t field_position(const Field *field);

/* Whether it is products, or outer sums. */
bool state_multiplies(const State *state);
/* The state that must be complete before this one can be read, or null. */
State *sealed_source(const State *state);

/* Whether `inner` is the loop `outer` or lies in it. Null is the whole module. */
bool loop_is_within(const State *inner, const State *outer);

/* The type of a value loaded from an array of `stored`. */
MachineType loaded_type(MachineType stored);
/* The type in which a kernel hands over a key of a field of this type. */
MachineType key_type(MachineType stored);

/* Whether a probe's value is a row of the indexed state. */
bool probe_finds_rows(ProbeMode mode);
/* Whether a probe by keys drops a row that has no match, or may. */
bool needs_match(ProbeMode mode);
bool has_effect(const Value *value);
/* Whether an instruction can send one row on more than once, or not at all. */
bool may_multiply_rows(const Value *value);
bool may_drop_rows(const Value *value);
/* Whether a CPU kernel leaves it to a routine, which takes a block of rows. It ends its stage. */
bool is_blockwise(const Value *value);
/* Whether it is the match of a probe that can only find row 0. */
bool is_only_match(const Value *value);
bool is_call_of(const Value *value, Call call);
bool is_leaf(const Value *value);
bool is_constant(const Value *value);
bool is_integer_constant(const Value *value, Int128 integer);
/* Whether it is an integer constant that is one. */
bool is_power_of_two(const Value *value);
/* The position of an integer operand that is one, or -1. */
int positive_constant_among(const Value *value);
bool is_real_constant(const Value *value, double real);
/* The state that an instruction reads or writes, or null. */
State *value_state(const Value *value);
/* The number of elements that a `pick` chooses among, and one of them. */
int64_t pick_count(const Value *pick);
Scalar pick_element(const Value *pick, Int128 position);
/* The number of its instructions, with those in its loops. */
size_t pipeline_size(const Pipeline *pipeline);
/* The map that the pipeline is the descent of, or null. */
State *pipeline_model(const Pipeline *pipeline);
/* Whether the pipeline scans, loads from or probes `state`, or something built over it. */
bool pipeline_reads(const Pipeline *pipeline, const State *state);
/* "scan orders -> filter -> probe customer -> group", with names as they are. */
const char *pipeline_summary(Arena *arena, const Pipeline *pipeline);
