/* The steps of a program: sources, buffers, limits, orders, marks, text and errors. */

#include "tests/unit/runtime/program_fixture.h"

typedef struct {
    int64_t every;      /* rows that are not a multiple of this are dropped */
    int64_t fails_from; /* this row and all that follow it fail a check, unless it is 0 */
    bool endless;       /* each block is appended again and again */
} Counting;

/* Appends the number of each row, and its negation. */
static int32_t counting_kernel(KernelArguments *arguments, int64_t begin, int64_t end)
{
    const Counting *counting = arguments->bindings[0];
    for (int64_t first = begin; first < end; first += counting->endless ? 0 : BLOCK_ROWS) {
        int64_t kept[BLOCK_ROWS];
        int32_t count = 0;
        for (int64_t row = first; row < first + block_rows(first, end); row++) {
            if (counting->fails_from > 0 && row >= counting->fails_from) {
                arguments->detail = text_of(row == counting->fails_from ? "first" : "later");
                return 2;
            }
            kept[count] = row;
            count += row % counting->every == 0;
        }
        if (count == 0)
            continue;
        void *const *fields = tqp_append(arguments->bindings[1], count);
        if (!fields)
            return KERNEL_STOPPED;
        memset(fields[0], 0, (size_t)(count + BLOCK_SLACK_ROWS) * sizeof *kept);
        memset(fields[1], 0, (size_t)(count + BLOCK_SLACK_ROWS) * sizeof *kept);
        for (int32_t item = 0; item < count; item++) {
            ((int64_t *)fields[0])[item] = kept[item];
            ((int64_t *)fields[1])[item] = -kept[item];
        }
    }
    return KERNEL_DONE;
}

static ProgramKernel *add_counting(Script *script, int source, int buffer, const Counting *counting)
{
    static const ProgramCheck checks[] = {{"unused", {1, 2}}, {"cannot read \"{}\" here", {7, 9}}};
    Binding bindings[] = {settings_binding(script, counting, sizeof *counting),
                          {BINDING_APPENDER, .state = buffer}};
    ProgramKernel *kernel = add_run(script, counting_kernel, source, bindings, 2);
    kernel->checks = checks;
    kernel->check_count = COUNT_OF(checks);
    return kernel;
}

static int write_counting(Script *script, int64_t rows, int64_t limit, const Counting *counting)
{
    int buffer = add_buffer(script, MACHINE_I64, 2, limit);
    add_counting(script, add_constants(script, rows, NULL, 0), buffer, counting);
    add_step(script, STEP_SEAL, buffer);
    return buffer;
}

static void expect_multiples(const Relation *buffer, int64_t first_row, int64_t count,
                             int64_t every)
{
    for (int64_t item = 0; item < count; item++) {
        assert_int_equal(((const int64_t *)buffer->fields[0].data)[first_row + item], item * every);
        assert_int_equal(((const int64_t *)buffer->fields[1].data)[first_row + item],
                         -item * every);
    }
}

static void a_buffer_keeps_the_order_of_kernels_and_rows(void **state)
{
    static const ProgramOutput outputs[] = {{"negated", {TYPE_BIGINT, 0, 0}, 1, -1}};
    Script script = {.program = {.outputs = outputs, .output_count = 1}};
    int buffer = add_buffer(&script, MACHINE_I64, 2, -1);
    add_counting(&script, add_constants(&script, 900000, NULL, 0), buffer, &(Counting){.every = 3});
    add_counting(&script, add_constants(&script, 0, NULL, 0), buffer, &(Counting){.every = 1});
    add_counting(&script, add_constants(&script, 70, NULL, 0), buffer, &(Counting){.every = 7});
    add_step(&script, STEP_SEAL, buffer);
    Execution *execution = run_script(&script, *state);
    expect_multiples(sealed(execution, buffer), 0, 300000, 3);
    expect_multiples(sealed(execution, buffer), 300000, 10, 7);

    const Batch *result = execution_result(execution);
    assert_int_equal(result->rows, 300010);
    assert_string_equal(result->columns[0].name, "negated");
    assert_int_equal(((const int64_t *)result->columns[0].values)[5], -15);
    assert_null(result->columns[0].validity);
    assert_int_equal(script.profile[2].rows, 900000);
    assert_int_equal(script.profile[script.program.step_count - 1].rows, 300010);
    execution_destroy(execution);
}

static void check_limit(const Resources *resources, int64_t rows, int64_t limit, Counting counting)
{
    Script script = {0};
    int buffer = write_counting(&script, rows, limit, &counting);
    Execution *execution = run_script(&script, resources);
    int64_t kept = MIN(limit, (rows - 1) / counting.every + 1);
    assert_int_equal(execution_result(execution)->rows, kept);
    expect_multiples(sealed(execution, buffer), 0, kept, counting.every);
    execution_destroy(execution);
}

static void a_limit_ends_the_scan(void **state)
{
    check_limit(*state, INT64_MAX, 0, (Counting){.every = 1});
    check_limit(*state, INT64_MAX, 5, (Counting){.every = 1});
    check_limit(*state, INT64_MAX, 200000, (Counting){.every = 1});
    check_limit(*state, INT64_MAX, 20, (Counting){.every = 50001});
    check_limit(*state, 100, 200, (Counting){.every = 1});
    check_limit(*state, INT64_MAX, 1000, (Counting){.every = 1, .endless = true});
    check_limit(*state, INT64_MAX, 3, (Counting){.every = 32000, .fails_from = CHUNK_ROWS});
}

static void the_earliest_failure_is_reported(void **state)
{
    Script script = {0};
    write_counting(&script, INT64_MAX, -1,
                   &(Counting){.every = 9, .fails_from = 3 * CHUNK_ROWS - 1});
    expect_failure(&script, *state, ERROR_DATA, "cannot read \"first\" here");
    assert_int_equal(script.error.span.begin, 7);
    script.functions[0] = NULL;
    expect_failure(&script, *state, ERROR_INTERNAL, "there is no code");
}

static void a_long_detail_is_cut_between_characters(void **state)
{
    (void)state;
    char detail[1000] = "x";
    for (size_t offset = 1; offset + 2 < sizeof detail; offset += 2)
        memcpy(detail + offset, "é", sizeof "é");
    Error error;
    check_error(&(ProgramCheck){"<{}> is 100% wrong", {0, 0}}, text_of(detail), &error);
    expect_error(&error, ERROR_DATA, "é...> is 100% wrong");
}

/* Cancels the query, and then joins its rows with a great many. */
static int32_t cancelling_kernel(KernelArguments *arguments, int64_t begin, int64_t end)
{
    int32_t selection[ROOM], matches[ROOM];
    Prober *prober = arguments->bindings[1];
    tqp_probe(prober, NULL, block_rows(begin, end), selection, matches);
    **(atomic_uint **)arguments->bindings[0] = 1;
    return tqp_probe(prober, NULL, block_rows(begin, end), selection, matches) < 0 ? KERNEL_STOPPED
                                                                                   : 1;
}

static void cancelling_stops_a_probe_that_multiplies(void **state)
{
    atomic_uint cancelled = 0, *address = &cancelled;
    Resources resources = *(Resources *)*state;
    resources.cancellation.requests = &cancelled;
    Script script = {0};
    int rows = add_constants(&script, INT32_MAX, NULL, 0);
    int index = add_sealed(&script, (ProgramState){STATE_INDEX, .source = rows});
    Binding bindings[] = {settings_binding(&script, &address, sizeof address),
                          {BINDING_PROBER, index, .mode = PROBE_INNER}};
    add_run(&script, cancelling_kernel, rows, bindings, 2);
    expect_failure(&script, &resources, ERROR_CANCELLED, "cancelled");
    expect_failure(&script, &resources, ERROR_CANCELLED, "cancelled");
}

static void too_many_rows_are_refused(void **state)
{
    Script script = {0};
    int rows = add_constants(&script, INT64_C(1) << 31, NULL, 0);
    int refused = add_sealed(&script, (ProgramState){STATE_INDEX, .source = rows});
    expect_failure(&script, *state, ERROR_UNSUPPORTED, "joining more than 2147483647 rows");
    script.states[refused].kind = STATE_ORDER;
    expect_failure(&script, *state, ERROR_UNSUPPORTED, "sorting more than 2147483647 rows");
}

/* Appends a text of the given length for each row, made of one letter. */
static int32_t text_kernel(KernelArguments *arguments, int64_t begin, int64_t end)
{
    int64_t length = *(const int64_t *)arguments->bindings[0];
    TextHeap *heap = arguments->heap;
    for (int64_t row = begin; row < end; row++) {
        void *const *fields = tqp_append(arguments->bindings[1], 1);
        if (!fields)
            return KERNEL_STOPPED;
        if (heap->end - heap->next < length && !heap->grow(heap, length))
            return KERNEL_DONE;
        *(Text *)fields[0] =
            (Text){memset(heap->next, (int)('a' + row % 26), (size_t)length), length};
        heap->next += length;
    }
    return KERNEL_DONE;
}

static void computed_text_outlives_its_step(void **state)
{
    int64_t length = 30;
    Script script = {0};
    int buffer = add_buffer(&script, MACHINE_TEXT, 1, -1);
    Binding bindings[] = {settings_binding(&script, &length, sizeof length),
                          {BINDING_APPENDER, .state = buffer}};
    add_run(&script, text_kernel, add_constants(&script, 10000, NULL, 0), bindings, 2);
    add_step(&script, STEP_SEAL, buffer);
    Execution *execution = run_script(&script, *state);
    const Text *texts = sealed(execution, buffer)->fields[0].data;
    for (int64_t row = 0; row < 10000; row++)
        assert_int_equal(texts[row].bytes[29], 'a' + row % 26);
    execution_destroy(execution);

    expect_clean_failures(&script, *state, "computing text");
    length = INT64_C(1) << 31;
    expect_failure(&script, *state, ERROR_UNSUPPORTED, "longer than the limit");
}

static void check_order_and_marks(const Resources *resources, int64_t rows, int64_t limit)
{
    Script script = {0};
    int buffer = write_counting(&script, rows, -1, &(Counting){.every = 1});
    int order = add_sealed(&script, (ProgramState){STATE_ORDER, .source = buffer, .rows = limit,
                                                   .fields = &(ProgramField){.type = MACHINE_I32},
                                                   .field_count = 1, .keys = &(ProgramKey){0, true},
                                                   .key_count = 1});
    int marks = add_sealed(&script, (ProgramState){STATE_MARKS, .source = buffer, .field_count = 1,
                                                   .fields = &(ProgramField){.type = MACHINE_I1}});
    Execution *execution = run_script(&script, resources);
    int64_t kept = limit < 0 ? rows : MIN(rows, limit);
    assert_int_equal(sealed(execution, order)->rows, kept);
    assert_int_equal(sealed(execution, marks)->rows, rows);
    const int32_t *numbers = sealed(execution, order)->fields[0].data;
    for (int64_t row = 0; row < MAX(kept, 1); row++)
        assert_int_equal(numbers[row], kept > 0 ? rows - 1 - row : 0);
    for (int64_t row = 0; row < MAX(rows, 1); row++)
        assert_false(((const bool *)sealed(execution, marks)->fields[0].data)[row]);
    execution_destroy(execution);
    if (kept > 1000)
        expect_clean_failures(&script, resources, "collecting rows");
}

static void orders_and_marks_follow_their_source(void **state)
{
    check_order_and_marks(*state, 0, -1);
    check_order_and_marks(*state, 5000, -1);
    check_order_and_marks(*state, 5000, 10);
    check_order_and_marks(*state, 5, 10);
}

static void append_column(Table *table, const Resources *resources, MachineType type,
                          const int64_t *numbers, int64_t count, const uint8_t *validity)
{
    void *values = array_for(type, numbers, count);
    BatchColumn column = {"c", table_column(table, 0)->type, values, .validity = validity};
    Error error;
    assert_true(table_append(table, &(Batch){&column, 1, count, NULL}, resources, &error));
    free(values);
}

/* Row n holds a value that stands for n / `repeats`. */
static Table *counting_table(const Resources *resources, Type type, int64_t rows, int64_t repeats)
{
    Table *table = one_column_table(resources, type);
    int64_t *numbers = calloc((size_t)rows, sizeof *numbers);
    for (int64_t row = 0; row < rows; row++)
        numbers[row] = row / repeats;
    append_column(table, resources, type_machine(type), numbers, rows, NULL);
    free(numbers);
    return table;
}

static int add_table(Script *script, const Table *table)
{
    ColumnFacts facts = table_facts(table, 0);
    ProgramField field = {facts.stored, .range = facts.range, .no_nulls = true,
                          .unique = facts.unique, .sorted = facts.sorted};
    script->table = table;
    return add_sealed(script, (ProgramState){STATE_TABLE, .fields = &field, .field_count = 1,
                                             .rows = table_rows(table)});
}

static void a_scan_skips_chunks(void **state)
{
    Table *table = counting_table(*state, TYPE(BIGINT), 3 * CHUNK_ROWS + 10, 1);
    Script script = {0};
    int source = add_table(&script, table), buffer = add_buffer(&script, MACHINE_I64, 2, -1);
    int index = add_sealed(&script, (ProgramState){STATE_INDEX, .source = source,
                                                   .keys = &(ProgramKey){0}, .key_count = 1});
    ScanBound bound = {.range = {3 * CHUNK_ROWS - 1, INT64_MAX}};
    ProgramKernel *kernel = add_counting(&script, source, buffer, &(Counting){.every = 1});
    kernel->bounds = &bound;
    kernel->bound_count = 1;
    add_step(&script, STEP_SEAL, buffer);
    Execution *execution = run_script(&script, *state);
    assert_int_equal(execution_result(execution)->rows, CHUNK_ROWS + 10);
    assert_int_equal(*(const int64_t *)sealed(execution, buffer)->fields[0].data, 2 * CHUNK_ROWS);
    assert_int_equal(sealed_index(execution, index)->kind, INDEX_RANGE);
    assert_int_equal(sealed_index(execution, index)->span, table_rows(table));
    execution_destroy(execution);

    bound.range = (Range){-5, -1};
    script.functions[0] = NULL;
    execution = run_script(&script, *state);
    assert_int_equal(execution_result(execution)->rows, 0);
    execution_destroy(execution);
    table_destroy(table);
}

static void assumed_facts_are_checked(void **state)
{
    Table *table = counting_table(*state, TYPE(BIGINT), 100, 1);
    Script script = {0};
    ProgramField *field = script.fields[add_table(&script, table)];
    append_column(table, *state, MACHINE_I64, &(int64_t){-1}, 1, NULL);
    expect_failure(&script, *state, ERROR_INTERNAL, "more rows");
    script.states[0].rows = 1000;
    expect_failure(&script, *state, ERROR_INTERNAL, "the range of column \"c\" in table \"t\"");
    field->range.minimum = -1;
    field->unique = false;
    expect_failure(&script, *state, ERROR_INTERNAL, "the order of");
    field->unique = true;
    append_column(table, *state, MACHINE_I64, &(int64_t){-1}, 1, NULL);
    expect_failure(&script, *state, ERROR_INTERNAL, "the uniqueness of");
    append_column(table, *state, MACHINE_I64, &(int64_t){1000}, 1, NULL);
    expect_failure(&script, *state, ERROR_INTERNAL, "the type of");
    append_column(table, *state, MACHINE_I64, &(int64_t){0}, 1, &(uint8_t){0});
    expect_failure(&script, *state, ERROR_INTERNAL, "the NULLs of");
    *field = (ProgramField){MACHINE_I8, .part = PART_TEXT_BYTES};
    expect_failure(&script, *state, ERROR_INTERNAL, "the encoding of");
    table_destroy(table);
}

static void check_stored_text(const Resources *resources, int64_t rows, int64_t repeats,
                              StateKind kind)
{
    Table *table = counting_table(resources, TYPE(TEXT), rows, repeats);
    Script script = {.table = table};
    ProgramField fields[] = {{.type = MACHINE_TEXT}, {MACHINE_I8, .part = PART_TEXT_BYTES}};
    add_sealed(&script, (ProgramState){kind, .fields = fields, .field_count = 2, .rows = rows});
    Execution *execution = run_script(&script, resources);
    const Relation *texts = sealed(execution, 0);
    assert_int_equal(texts->rows, rows / repeats);
    assert_ptr_equal(texts->fields[1].data, table_part(table, 0, PART_TEXT_BYTES).data);
    for (int64_t row = 0; row < texts->rows; row++)
        expect_text(table, 0, row * repeats, ((const Text *)texts->fields[0].data)[row]);
    execution_destroy(execution);
    table_destroy(table);
}

static void stored_text_is_bound(void **state)
{
    check_stored_text(*state, 100000, 1, STATE_TABLE);
    check_stored_text(*state, 10000, 100, STATE_DICTIONARY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EACH_SETTING(a_buffer_keeps_the_order_of_kernels_and_rows),
        IN_EACH_SETTING(a_limit_ends_the_scan),
        IN_EACH_SETTING(the_earliest_failure_is_reported),
        cmocka_unit_test(a_long_detail_is_cut_between_characters),
        IN_EACH_SETTING(cancelling_stops_a_probe_that_multiplies),
        IN_EACH_SETTING(too_many_rows_are_refused),
        IN_EACH_SETTING(computed_text_outlives_its_step),
        IN_EACH_SETTING(orders_and_marks_follow_their_source),
        IN_EACH_SETTING(a_scan_skips_chunks),
        IN_EACH_SETTING(assumed_facts_are_checked),
        IN_EACH_SETTING(stored_text_is_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
