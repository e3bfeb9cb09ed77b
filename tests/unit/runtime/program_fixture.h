/* Programs put together by hand, whose kernels are C functions. */
#pragma once

#include "runtime/cpu/execution.h"
#include "tests/unit/runtime/storage_fixture.h"

enum { MOST = 16, ROOM = BLOCK_ROWS + BLOCK_SLACK_ROWS };

/* A zeroed script is empty. It must stay where it is. */
typedef struct {
    KernelProvider provider;
    Program program;
    ProgramState states[MOST];
    ProgramField fields[MOST][MOST];
    ProgramKernel kernels[MOST];
    Binding bindings[MOST][MOST];
    KernelFunction functions[MOST];
    Step steps[3 * MOST];
    StepProfile profile[3 * MOST];
    const Table *table;
    Error error;
} Script;

static inline int add_state(Script *script, ProgramState state)
{
    int number = script->program.state_count++;
    for (int field = 0; field < state.field_count; field++)
        script->fields[number][field] = state.fields[field];
    state.fields = script->fields[number];
    script->states[number] = state;
    return number;
}

static inline void add_step(Script *script, StepKind kind, int subject)
{
    script->steps[script->program.step_count++] = (Step){kind, subject};
}

static inline int add_sealed(Script *script, ProgramState state)
{
    int number = add_state(script, state);
    add_step(script, STEP_SEAL, number);
    return number;
}

static inline int add_constants(Script *script, int64_t rows, const ProgramField *fields, int count)
{
    return add_sealed(
        script, (ProgramState){
                    .kind = STATE_CONSTANTS, .rows = rows, .fields = fields, .field_count = count});
}

/* Hands a kernel its settings, as the bytes of an array. */
static inline Binding settings_binding(Script *script, const void *settings, size_t bytes)
{
    ProgramField field = {.type = MACHINE_I8, .values = settings};
    return (Binding){.state = add_constants(script, (int64_t)bytes, &field, 1)};
}

/* The buffer is the result, until another is added. */
static inline int add_buffer(Script *script, MachineType type, int field_count, int64_t limit)
{
    ProgramField fields[MOST];
    for (int field = 0; field < field_count; field++)
        fields[field] = (ProgramField){.type = type};
    ProgramState state = {
        .kind = STATE_BUFFER, .rows = limit, .fields = fields, .field_count = field_count};
    return script->program.result = add_state(script, state);
}

static inline ProgramKernel *add_run(Script *script, KernelFunction function, int source,
                                     const Binding *bindings, int binding_count)
{
    int number = script->program.kernel_count++;
    memcpy(script->bindings[number], bindings, (size_t)binding_count * sizeof *bindings);
    script->functions[number] = function;
    script->kernels[number] = (ProgramKernel){
        .source = source, .bindings = script->bindings[number], .binding_count = binding_count};
    add_step(script, STEP_RUN, number);
    return &script->kernels[number];
}

static inline KernelFunction provide_from_script(KernelProvider *provider, int kernel, int64_t rows,
                                                 Error *error)
{
    assert_true(rows > 0);
    KernelFunction function = ((Script *)provider)->functions[kernel];
    if (!function)
        error_set(error, ERROR_INTERNAL, NO_SPAN, "there is no code");
    return function;
}

static inline Execution *try_script(Script *script, const Resources *resources)
{
    script->provider.provide = provide_from_script;
    script->program.states = script->states;
    script->program.kernels = script->kernels;
    script->program.steps = script->steps;
    return execute_program(&script->program, &script->table, &script->provider, resources,
                           script->profile, &script->error);
}

static inline Execution *run_script(Script *script, const Resources *resources)
{
    Execution *execution = try_script(script, resources);
    if (!execution)
        fail_msg("%s", script->error.message);
    return execution;
}

static inline void expect_failure(Script *script, const Resources *resources, ErrorKind kind,
                                  const char *fragment)
{
    assert_null(try_script(script, resources));
    expect_error(&script->error, kind, fragment);
}

/* Runs the script under ever higher limits on memory. Until it succeeds, it
 * must fail cleanly, and at some point in `activity`. */
static inline void expect_clean_failures(Script *script, const Resources *usual,
                                         const char *activity)
{
    bool named = false;
    Execution *execution = NULL;
    for (size_t limit = 1; !execution; limit += limit / 16 + 512) {
        Resources resources = *usual;
        resources.memory = memory_pool_create(limit);
        execution = try_script(script, &resources);
        if (!execution) {
            expect_error(&script->error, ERROR_MEMORY, "out of memory while ");
            named |= strstr(script->error.message, activity) != NULL;
        }
        execution_destroy(execution);
        assert_int_equal(memory_in_use(resources.memory), 0);
        memory_pool_destroy(resources.memory);
    }
    assert_true(named);
}

static inline const Relation *sealed(const Execution *execution, int state)
{
    return &((const CpuExecution *)execution)->states[state].relation;
}

static inline const Index *sealed_index(const Execution *execution, int state)
{
    return ((const CpuExecution *)execution)->states[state].index;
}

static inline int32_t block_rows(int64_t first, int64_t end)
{
    return (int32_t)MIN(end - first, BLOCK_ROWS);
}

/* A different text for each number, of 0 to 45 bytes, with its distinguishing
 * digits at the end. `room` has TEXT_ROOM bytes and may be read beyond. */
enum { TEXT_ROOM = 48 };

static inline Text text_for(uint64_t number, char *room)
{
    memset(room, (int)((uintptr_t)room / TEXT_ROOM), TEXT_ROOM);
    int length =
        snprintf(room, TEXT_ROOM, "%.*llu", (int)(number % 46), (unsigned long long)number);
    return (Text){room, length};
}

/* An array of `type` with a value that stands for each number. The caller frees it. */
static inline void *array_for(MachineType type, const int64_t *numbers, int64_t count)
{
    size_t bytes = (size_t)count * (sizeof(Scalar) + TEXT_ROOM) + OVERREAD_BYTES;
    char *array = calloc(1, bytes), *rooms = array + (size_t)count * sizeof(Scalar);
    for (int64_t row = 0; row < count; row++) {
        Scalar value = {.integer = numbers[row]};
        if (type == MACHINE_TEXT)
            value.text = text_for((uint64_t)numbers[row], rooms + row * TEXT_ROOM);
        if (type == MACHINE_I128)
            value.integer = (Int128)((Uint128)(numbers[row] >> 1) << 64 | (numbers[row] & 1));
        machine_set(type, array, row, value);
    }
    return array;
}
