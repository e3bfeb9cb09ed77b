/* Devices with the kernels of cuda_executor.cu, a table of numbers, and programs of one kernel. */
#pragma once

#include "runtime/cuda/executor.h"
#include "support/cuda_source.h"
#include "tests/unit/runtime/cuda_fixture.h"
#include "tests/unit/runtime/program_fixture.h"

enum { MOST_DEVICES = 2, LABELS = 5, GROUPS = 1000 };

/* Large enough to be stored in 64 bits, and a multiple of all that the kernels divide by. */
#define BASE INT64_C(3000000000000000)

static const Text labels[LABELS] = {
    {"", 0}, {"b", 1}, {"cc", 2}, {"a label of some length", 22}, {"zebra", 5}};

typedef struct {
    Resources resources;
    Cuda *cuda;
    Gpus *gpus;
    GpuModule *modules[MOST_DEVICES];
    Table *table;
    Script script;
    const char *kernel;
    Execution *execution;
} Bench;

typedef struct {
    int devices;
    size_t memory_limit;
    bool smallest_capacities;
} Setting;

static inline void load_kernels(Arena *arena, void *context)
{
    enum { MOST_BYTES = 1 << 16 };
    Bench *bench = context;
    char *source = arena_allocate(arena, MOST_BYTES, 1);
    FILE *file = fopen(TQP_SOURCE_DIR "/tests/unit/runtime/cuda_executor.cu", "re");
    assert_in_range(fread(source, 1, MOST_BYTES, file), 1, MOST_BYTES - 1);
    fclose(file);
    Image image;
    if (!toolchain_compile(cuda_toolchain(bench->cuda), cuda_paste_includes(arena, source),
                           device_info(gpus_device(bench->gpus, 0))->architecture, IMAGE_CUBIN,
                           &image, arena->error))
        fail_with_error(arena);
    for (int number = 0; number < gpus_count(bench->gpus); number++)
        bench->modules[number] = device_load(gpus_device(bench->gpus, number), image.bytes);
    free(image.bytes);
}

/* A machine with one GPU has it opened twice. */
static inline int open_bench(void **state)
{
    const Setting *setting = *state;
    Bench *bench = *state = calloc(1, sizeof *bench);
    bench->resources = (Resources){.memory = memory_pool_create(0),
                                   .smallest_capacities = setting->smallest_capacities,
                                   .cpu_level = processor_level()};
    bench->table = one_column_table(&bench->resources, TYPE(BIGINT));
    Error error;
    setenv("TQP_STAND_IN_DEVICES", "2", true);
    assert_non_null(bench->cuda = open_with_toolchain(true, &error));
    Device *devices[MOST_DEVICES];
    for (int number = 0; number < setting->devices; number++)
        assert_non_null(devices[number] =
                            device_open(bench->cuda, number % cuda_device_count(bench->cuda),
                                        setting->memory_limit, &error));
    bench->gpus = gpus_create(devices, setting->devices);
    Arena arena = {0};
    if (!arena_try(&arena, &error, load_kernels, bench))
        fail_msg("%s", error.message);
    arena_release(&arena);
    return 0;
}

/* Fails the test if anything outlives the table, on a device or on the host. */
static inline int close_bench(void **state)
{
    Bench *bench = *state;
    execution_destroy(bench->execution);
    table_destroy(bench->table);
    size_t leaked = memory_in_use(bench->resources.memory);
    for (int number = 0; number < gpus_count(bench->gpus); number++) {
        leaked += device_memory_in_use(gpus_device(bench->gpus, number));
        device_unload(gpus_device(bench->gpus, number), bench->modules[number]);
    }
    gpus_destroy(bench->gpus);
    cuda_close(bench->cuda);
    memory_pool_destroy(bench->resources.memory);
    free(bench);
    return leaked == 0 ? 0 : -1;
}

#define WITH(test, ...)                                                   \
    {                                                                     \
        #test " " #__VA_ARGS__, test, open_bench, close_bench, &(Setting) \
        {                                                                 \
            __VA_ARGS__                                                   \
        }                                                                 \
    }

/* Appends `count` numbers that rise from `first`. */
static inline void append_numbers(Bench *bench, int64_t first, int64_t count)
{
    int64_t *numbers = malloc((size_t)count * sizeof *numbers);
    for (int64_t row = 0; row < count; row++)
        numbers[row] = first + row;
    Batch batch = {&(BatchColumn){.name = "c", .type = TYPE(BIGINT), .values = numbers}, 1, count,
                   NULL};
    assert_true(table_append(bench->table, &batch, &bench->resources, &(Error){0}));
    free(numbers);
}

/* Starts a new script, with the table and the labels as the first two of `bindings`. */
static inline void start_scan(Bench *bench, Binding *bindings)
{
    Script *script = &bench->script;
    *script = (Script){0};
    ProgramField column = {MACHINE_I64, .range = machine_range(MACHINE_I64)};
    int table = add_sealed(script, (ProgramState){STATE_TABLE, .fields = &column, .field_count = 1,
                                                  .rows = INT64_MAX});
    bindings[0] = (Binding){BINDING_ARRAY, table, .sequential = true};
    bindings[1] = (Binding){
        BINDING_ARRAY,
        .state = add_constants(script, LABELS, &(ProgramField){MACHINE_TEXT, .values = labels}, 1)};
}

/* A program in which `kernel` scans the table into `target`, which is the result. */
static inline ProgramKernel *scan_into(Bench *bench, const char *kernel, BindingKind kind,
                                       ProgramState target)
{
    Script *script = &bench->script;
    Binding bindings[3];
    start_scan(bench, bindings);
    bench->kernel = kernel;
    target.row_bound = INT64_MAX;
    bindings[2] = (Binding){kind, .state = script->program.result = add_state(script, target)};
    ProgramKernel *entry = add_run(script, NULL, bindings[0].state, bindings, 3);
    add_step(script, STEP_SEAL, script->program.result);
    return entry;
}

/* The result has a column for each field. Null on failure. */
static inline const Batch *try_on_gpus(Bench *bench)
{
    Script *script = &bench->script;
    ProgramOutput outputs[MOST];
    Program program = script->program;
    program.states = script->states;
    program.kernels = script->kernels;
    program.steps = script->steps;
    program.outputs = outputs;
    program.output_count = script->states[program.result].field_count;
    for (int field = 0; field < program.output_count; field++)
        outputs[field] = (ProgramOutput){.field = field, .validity = -1};
    GpuFunction *functions[MOST_DEVICES];
    for (int number = 0; number < gpus_count(bench->gpus); number++)
        functions[number] = device_function(gpus_device(bench->gpus, number),
                                            bench->modules[number], bench->kernel);

    execution_destroy(bench->execution);
    bench->execution =
        gpus_execute(bench->gpus, &program, (const Table *[]){bench->table}, functions,
                     &bench->resources, NULL, &(double){0}, &script->error);
    return bench->execution ? execution_result(bench->execution) : NULL;
}

static inline const Batch *run_on_gpus(Bench *bench)
{
    const Batch *result = try_on_gpus(bench);
    if (!result)
        fail_msg("%s", bench->script.error.message);
    return result;
}
