/* Every kind of index, in every mode, against a search of the sorted keys. */

#include "tests/unit/runtime/program_fixture.h"

typedef struct {
    const char *name;
    int64_t rows;
    int64_t (*key)(int64_t row);
    MachineType type;
    /* With two keys, the second is the low bits of the number, as an I8. */
    int key_count;
    IndexKind kind, kind_for_existence;
} Case;

static int64_t dense(int64_t row)
{
    return row - 100;
}

static int64_t highest(int64_t row)
{
    return INT64_MAX - 2999 + row;
}

static int64_t lowest_sparse(int64_t row)
{
    return INT64_MIN + 5 * row;
}

static int64_t shuffled(int64_t row)
{
    return row * 1237 % 3000 - 1500;
}

static int64_t shuffled_with_gaps(int64_t row)
{
    return shuffled(row) * 3 / 2;
}

static int64_t shuffled_sparse(int64_t row)
{
    return shuffled(row) * 77;
}

static int64_t ascending_runs(int64_t row)
{
    return row / 3;
}

static int64_t sparse_runs(int64_t row)
{
    return row < 2500 ? row / 7 * 19 : 90000;
}

static int64_t repeated(int64_t row)
{
    return row * 31 % 200 - 100;
}

static int64_t repeated_with_gaps(int64_t row)
{
    return repeated(row) * 3 / 2;
}

static int64_t repeated_sparse(int64_t row)
{
    return repeated(row) * 300;
}

static int64_t parity(int64_t row)
{
    return row % 2;
}

static int64_t scattered(int64_t row)
{
    return row < 3 ? (int64_t[]){INT64_MIN, INT64_MAX, 0}[row] : (int64_t)hash_integer(row);
}

static int64_t scattered_with_hot_key(int64_t row)
{
    return scattered(row % 2 ? 1 : row % 1000);
}

static const Case cases[] = {
    {"empty", 0, dense, MACHINE_I64, 1, INDEX_ALL, INDEX_ALL},
    {"empty text", 0, dense, MACHINE_TEXT, 2, INDEX_ALL, INDEX_ALL},
    {"no keys and no rows", 0, dense, MACHINE_I64, 0, INDEX_ALL, INDEX_ALL},
    {"no keys and one row", 1, dense, MACHINE_I64, 0, INDEX_ALL, INDEX_ALL},
    {"no keys", 37, dense, MACHINE_I64, 0, INDEX_ALL, INDEX_ALL},
    {"one row", 1, dense, MACHINE_I8, 1, INDEX_RANGE, INDEX_RANGE},
    {"dense", 3000, dense, MACHINE_I16, 1, INDEX_RANGE, INDEX_RANGE},
    {"highest", 3000, highest, MACHINE_I64, 1, INDEX_RANGE, INDEX_RANGE},
    {"shuffled", 3000, shuffled, MACHINE_I24, 1, INDEX_RANGE, INDEX_RANGE},
    {"ascending runs", 40000, ascending_runs, MACHINE_I32, 1, INDEX_RANGE, INDEX_RANGE},
    {"repeated", 3000, repeated, MACHINE_I8, 1, INDEX_RANGE, INDEX_RANGE},
    {"booleans", 50, parity, MACHINE_I1, 1, INDEX_RANGE, INDEX_RANGE},
    {"gaps", 3000, shuffled_with_gaps, MACHINE_I32, 1, INDEX_ARRAY, INDEX_BITMAP},
    {"repeated gaps", 5000, repeated_with_gaps, MACHINE_I16, 1, INDEX_ARRAY, INDEX_BITMAP},
    {"lowest", 70000, lowest_sparse, MACHINE_I64, 1, INDEX_RANKED, INDEX_BITMAP},
    {"shuffled sparse", 3000, shuffled_sparse, MACHINE_I24, 1, INDEX_RANKED, INDEX_BITMAP},
    {"many shuffled", 40000, shuffled_sparse, MACHINE_I32, 1, INDEX_RANKED, INDEX_BITMAP},
    {"sparse runs", 5000, sparse_runs, MACHINE_I32, 1, INDEX_RANKED, INDEX_BITMAP},
    {"repeated sparse", 5000, repeated_sparse, MACHINE_I64, 1, INDEX_RANKED, INDEX_BITMAP},
    {"extremes", 2, scattered, MACHINE_I64, 1, INDEX_HASHED, INDEX_HASHED},
    {"scattered", 40000, scattered, MACHINE_I64, 1, INDEX_HASHED, INDEX_HASHED},
    {"hot key", 40000, scattered_with_hot_key, MACHINE_I64, 1, INDEX_HASHED, INDEX_HASHED},
    {"two keys", 3000, shuffled, MACHINE_I32, 2, INDEX_HASHED, INDEX_HASHED},
    {"wide", 3000, repeated, MACHINE_I128, 1, INDEX_HASHED, INDEX_HASHED},
    {"text", 3000, dense, MACHINE_TEXT, 1, INDEX_HASHED, INDEX_HASHED},
    {"text and integer", 3000, repeated, MACHINE_TEXT, 2, INDEX_HASHED, INDEX_HASHED},
};

enum { PROBE_ROWS = 4100 };

typedef struct {
    ProbeMode mode;
    size_t key_size;
} Settings;

/* Appends each result's probing row, and its value if the mode has one. */
static int32_t probe_kernel(KernelArguments *arguments, int64_t begin, int64_t end)
{
    void *const *bindings = arguments->bindings;
    const Settings *settings = bindings[0];
    int32_t selection[ROOM], matches[ROOM], given = 0;
    for (int64_t first = begin; first < end && given == 0; first += BLOCK_ROWS) {
        const void *keys[] = {(char *)bindings[1] + (size_t)first * settings->key_size,
                              (int64_t *)bindings[2] + first};
        while ((given = tqp_probe(bindings[3], keys, block_rows(first, end), selection, matches)) >
               0) {
            void *const *fields = tqp_append(bindings[4], given);
            if (!fields)
                return KERNEL_STOPPED;
            for (int32_t item = 0; item < given; item++) {
                ((int32_t *)fields[0])[item] = (int32_t)first + selection[item];
                ((int32_t *)fields[1])[item] = settings->mode <= PROBE_MARK ? matches[item] : 0;
            }
        }
    }
    return given < 0 ? KERNEL_STOPPED : KERNEL_DONE;
}

typedef struct {
    int64_t key, row;
} Pair;

typedef struct {
    const Case *description;
    int64_t probes[PROBE_ROWS];
    Pair *sorted;
    void *built[2], *sought[2];
    Settings settings;
} Join;

static int compare_pairs(const void *left_pair, const void *right_pair)
{
    const Pair *left = left_pair, *right = right_pair;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return left->row < right->row ? -1 : 1;
}

/* In turn: keys in the order of the rows, keys and their neighbours at random,
 * and numbers that differ from a key only beyond 32 bits, or are extreme. */
static int64_t probe_key(const Case *description, int64_t row, uint64_t *seed)
{
    uint64_t rows = (uint64_t)MAX(description->rows, 1), random = next_random(seed);
    if (row < 1500)
        return description->key((int64_t)((uint64_t)row % rows));
    uint64_t key = (uint64_t)description->key((int64_t)(random % rows));
    if (row < 3500)
        return (int64_t)(key + (random >> 40) % 3 - 1);
    return (int64_t[]){(int64_t)(key + (UINT64_C(1) << 32)), INT64_MIN, INT64_MAX, 0}[row % 4];
}

static void *low_bits(MachineType type, const int64_t *numbers, int64_t count)
{
    void *array = array_for(type, numbers, count);
    for (int64_t row = 0; row < count; row++)
        machine_set(type, array, row, (Scalar){.integer = numbers[row] & 7});
    return array;
}

static void prepare_join(Join *join, const Case *description)
{
    int64_t rows = description->rows, *keys = calloc((size_t)rows + 1, sizeof *keys);
    uint64_t seed = 1;
    *join = (Join){description, .sorted = calloc((size_t)rows + 1, sizeof(Pair))};
    for (int64_t row = 0; row < rows; row++) {
        keys[row] = description->key(row);
        join->sorted[row] = (Pair){description->key_count > 0 ? keys[row] : 0, row};
    }
    qsort(join->sorted, (size_t)rows, sizeof(Pair), compare_pairs);
    /* A hot key is sought only now and then, to keep the results few. */
    for (int64_t row = 0; row < PROBE_ROWS; row++) {
        int64_t key = probe_key(description, row, &seed);
        bool hot = key == description->key(rows - 1) && rows > 1000 && row % 512 != 1;
        join->probes[row] = description->key_count == 0 ? 0 : hot ? key ^ 2 : key;
    }
    join->built[0] = array_for(description->type, keys, rows);
    join->built[1] = low_bits(MACHINE_I8, keys, rows);
    join->sought[0] = array_for(MAX(description->type, MACHINE_I64), join->probes, PROBE_ROWS);
    join->sought[1] = low_bits(MACHINE_I64, join->probes, PROBE_ROWS);
    free(keys);
}

static void release_join(Join *join)
{
    for (int key = 0; key < 2; key++) {
        free(join->built[key]);
        free(join->sought[key]);
    }
    free(join->sorted);
}

/* Returns the index. Its source is released before it is probed. */
static int write_join(Script *script, Join *join, ProbeMode mode, bool existence_only)
{
    static const ProgramKey keys[] = {{.field = 0}, {.field = 1}};
    const Case *description = join->description;
    MachineType sought_type = MAX(description->type, MACHINE_I64);
    ProgramField built[] = {{description->type, .values = join->built[0]},
                            {MACHINE_I8, .values = join->built[1]}};
    ProgramField sought[] = {{sought_type, .values = join->sought[0]},
                             {MACHINE_I64, .values = join->sought[1]}};
    int source = add_constants(script, description->rows, built, 2);
    int index = add_sealed(script, (ProgramState){STATE_INDEX, .source = source, .keys = keys,
                                                  .key_count = description->key_count,
                                                  .existence_only = existence_only});
    add_step(script, STEP_RELEASE, source);
    int probes = add_constants(script, PROBE_ROWS, sought, 2);
    int buffer = add_buffer(script, MACHINE_I32, 2, -1);
    join->settings = (Settings){mode, machine_size(sought_type)};
    Binding bindings[] = {settings_binding(script, &join->settings, sizeof join->settings),
                          {.state = probes, .field = 0},
                          {.state = probes, .field = 1},
                          {BINDING_PROBER, index, .mode = mode},
                          {BINDING_APPENDER, .state = buffer}};
    add_run(script, probe_kernel, probes, bindings, COUNT_OF(bindings));
    add_step(script, STEP_SEAL, buffer);
    return index;
}

static const Pair *first_not_below(const Join *join, int64_t key)
{
    const Pair *first = join->sorted;
    for (int64_t count = join->description->rows; count > 0;) {
        bool below = first[count / 2].key < key;
        first += below ? count / 2 + 1 : 0;
        count = below ? count - count / 2 - 1 : count / 2;
    }
    return first;
}

typedef struct {
    const Relation *results;
    int64_t next;
} Reader;

static bool next_is_for(const Reader *reader, int64_t row)
{
    return reader->next < reader->results->rows &&
           ((const int32_t *)reader->results->fields[0].data)[reader->next] == row;
}

static int32_t take_value(Reader *reader, int64_t row)
{
    assert_true(next_is_for(reader, row));
    return ((const int32_t *)reader->results->fields[1].data)[reader->next++];
}

static void expect_results_of_row(const Join *join, ProbeMode mode, Reader *reader, int64_t row)
{
    const Pair *match = first_not_below(join, join->probes[row]);
    const Pair *end = join->sorted + join->description->rows;
    bool matched = match < end && match->key == join->probes[row];
    if (mode == PROBE_MARK) {
        assert_int_equal(take_value(reader, row) >= 0, matched);
    } else if (mode == PROBE_OUTER && !matched) {
        assert_int_equal(take_value(reader, row), -1);
    } else if (mode == PROBE_INNER || mode == PROBE_OUTER) {
        for (; match < end && match->key == join->probes[row]; match++)
            assert_int_equal(take_value(reader, row), match->row);
    } else if (matched == (mode != PROBE_ANTI) ||
               (mode == PROBE_SIEVE && next_is_for(reader, row))) {
        take_value(reader, row);
    }
}

static void check_join(const Resources *resources, Join *join, ProbeMode mode, bool existence_only)
{
    Script script = {0};
    int index = write_join(&script, join, mode, existence_only);
    Execution *execution = run_script(&script, resources);
    const Case *description = join->description;
    IndexKind kind = execution->states[index].index->kind;
    if (kind != (existence_only ? description->kind_for_existence : description->kind))
        fail_msg("\"%s\" got an index of kind %d", description->name, kind);
    Reader reader = {sealed(execution, script.program.result), 0};
    for (int64_t row = 0; row < PROBE_ROWS; row++)
        expect_results_of_row(join, mode, &reader, row);
    assert_int_equal(reader.next, reader.results->rows);
    execution_destroy(execution);
}

static void every_kind_answers_every_mode(void **state)
{
    for (size_t number = 0; number < COUNT_OF(cases); number++) {
        Join join;
        prepare_join(&join, &cases[number]);
        for (ProbeMode mode = PROBE_INNER; mode <= PROBE_SIEVE; mode++) {
            check_join(*state, &join, mode, false);
            if (mode >= PROBE_MARK)
                check_join(*state, &join, mode, true);
        }
        release_join(&join);
    }
}

static void joins_fail_cleanly_without_memory(void **state)
{
    for (size_t number = 0; number < COUNT_OF(cases); number++) {
        if (cases[number].rows != 3000 && cases[number].rows != 5000)
            continue;
        Join join;
        prepare_join(&join, &cases[number]);
        Script script = {0};
        write_join(&script, &join, PROBE_SEMI, false);
        expect_clean_failures(&script, *state, "joining");
        release_join(&join);
    }
}

/* Sieves the numbers of the rows, the first half of them as 0. */
static int32_t sieve_kernel(KernelArguments *arguments, int64_t begin, int64_t end)
{
    int64_t half = *(const int64_t *)arguments->bindings[0], keys[ROOM] = {0};
    int32_t selection[ROOM], given;
    for (int64_t first = begin; first < end; first += BLOCK_ROWS) {
        for (int32_t row = 0; row < BLOCK_ROWS; row++)
            keys[row] = first < half ? 0 : first + row;
        while ((given = tqp_probe(arguments->bindings[1], (const void *[]){keys}, BLOCK_ROWS,
                                  selection, NULL)) > 0)
            if (!tqp_append(arguments->bindings[2], given))
                return KERNEL_STOPPED;
    }
    return KERNEL_DONE;
}

static void a_useless_sieve_rests_and_then_returns(void **state)
{
    int64_t half = 1 << 19, keys[] = {0, INT64_MAX};
    Script script = {0};
    int source = add_constants(&script, 2, &(ProgramField){MACHINE_I64, .values = keys}, 1);
    int index = add_sealed(&script, (ProgramState){STATE_INDEX, .source = source,
                                                   .keys = &(ProgramKey){0}, .key_count = 1});
    int rows = add_constants(&script, 2 * half, NULL, 0);
    int buffer = add_buffer(&script, MACHINE_VOID, 0, -1);
    Binding bindings[] = {settings_binding(&script, &half, sizeof half),
                          {BINDING_PROBER, index, .mode = PROBE_SIEVE},
                          {BINDING_APPENDER, .state = buffer}};
    add_run(&script, sieve_kernel, rows, bindings, COUNT_OF(bindings));
    add_step(&script, STEP_SEAL, buffer);
    Execution *execution = run_script(&script, *state);
    assert_in_range(execution_result(execution)->rows, half + BLOCK_ROWS, half + half / 2);
    execution_destroy(execution);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EACH_SETTING(every_kind_answers_every_mode),
        IN_EACH_SETTING(joins_fail_cleanly_without_memory),
        cmocka_unit_test_setup_teardown(a_useless_sieve_rests_and_then_returns, start_usual,
                                        finish_resources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
