/* Compiled programs on GPUs. This one sorts, and so needs the runtime's own kernels. */

#include "runtime/cuda/compiler/device_compiler.h"
#include "runtime/cuda/driver.h"
#include "support/cuda_source.h"
#include "tests/unit/runtime/compiled_fixture.h"

static const char *const library_files[] = {
    "templates/cuda/sort_keys.cu", "templates/cuda/sort_merge.cu", "templates/cuda/sort_radix.cu",
    "templates/cuda/scan.cu", "templates/cuda/move.cu"};

typedef struct {
    Toolchain *toolchain;
    GpuCode files[COUNT_OF(library_files)];
} Library;

/* The stand-in loads only cubins, so they take the place of the PTX too. */
static void compile_library(Arena *arena, void *context)
{
    Library *library = context;
    for (size_t index = 0; index < COUNT_OF(library_files); index++) {
        Image image;
        if (!toolchain_compile(library->toolchain, cuda_library_text(arena, library_files[index]),
                               90, IMAGE_CUBIN, &image, arena->error))
            fail_with_error(arena);
        const char *bytes = arena_copy_string(arena, image.bytes, image.size);
        library->files[index] =
            (GpuCode){library_files[index], bytes, bytes, image.size, image.size};
        free(image.bytes);
    }
}

/* The result is the row numbers in the order of the ids. */
static void sort_on_gpus(Fixture *fixture, Arena *arena, Library *library)
{
    static const ProgramKey by_id = {.field = 0};
    static const ProgramState states[] = {
        {STATE_TABLE, "t", wide_fields, 1, .rows = INT32_MAX},
        {STATE_ORDER, "order", wide_fields, 1, .rows = -1, .keys = &by_id, .key_count = 1}};
    static const Step steps[] = {{STEP_SEAL, 0}, {STEP_SEAL, 1}};
    static const Program sort = {states, 2, NULL, 0, steps, 2, 1, wide_outputs, 1};
    Error error;
    library->toolchain = toolchain_open(0, 0, true, &error);
    if (!library->toolchain || !arena_try(arena, &error, compile_library, library))
        fail_msg("%s", error.message);
    toolchain_close(library->toolchain);

    fixture->variants[GENERAL_VARIANT].program = &sort;
    fixture->program = (tqp_program){TQP_PROGRAM_VERSION,
                                     "sort",
                                     &tqp_cuda_runner,
                                     &fixture->table,
                                     1,
                                     .variants = &fixture->variants[GENERAL_VARIANT],
                                     .variant_count = 1,
                                     .gpu_architecture = 90,
                                     .gpu_library = library->files,
                                     .gpu_library_count = COUNT_OF(library->files)};
    REGISTER(fixture, IDS(30, 10, 20), TAGS("a", "b", "c"));
}

static void runs_on_gpu_0_without_nvrtc(void **state)
{
    Fixture *fixture = *state;
    Arena arena = {0};
    Library library;
    sort_on_gpus(fixture, &arena, &library);
    assert_listing(fixture, "general, sm_90", "1 2 0 ");
    const Gpu *gpu = fixture->connection->gpu;
    assert_null(cuda_toolchain(gpu->cuda));

    int64_t uploaded = gpus_counters(gpu->gpus).bytes_uploaded;
    assert_listing(fixture, "general, sm_90", "1 2 0 ");
    assert_int_equal(gpus_counters(gpu->gpus).bytes_uploaded, uploaded);
    REGISTER(fixture, IDS(2, 1), TAGS("a", "b"));
    assert_listing(fixture, "general, sm_90", "1 0 ");
    arena_release(&arena);
}

static void takes_the_ptx_on_a_later_generation(void **state)
{
    Fixture *fixture = *state;
    Arena arena = {0};
    Library library;
    sort_on_gpus(fixture, &arena, &library);
    fixture->program.gpu_architecture = 100;
    assert_refused(fixture, TQP_ERROR_UNSUPPORTED, "recompile it with --target sm_90");
    fixture->program.gpu_architecture = 80;
    for (size_t index = 0; index < COUNT_OF(library.files); index++)
        library.files[index].cubin = NULL;
    assert_listing(fixture, "general, compute_80", "1 2 0 ");
    arena_release(&arena);
}

static void refuses_a_cpu_program_when_the_device_is_a_gpu(void **state)
{
    Fixture *fixture = *state;
    assert_int_equal(tqp_set(fixture->connection, "device", "cuda", NULL), TQP_OK);
    assert_refused(fixture, TQP_ERROR_USAGE, "was compiled for the CPU");
}

static void assert_current(const Driver *driver, const GpuContext *expected)
{
    GpuContext *current;
    assert_int_equal(driver->context_get(&current), DRIVER_SUCCESS);
    assert_ptr_equal(current, expected);
}

static void keeps_the_callers_context(void **state)
{
    Fixture *fixture = *state;
    Arena arena = {0};
    Library library;
    Driver driver;
    GpuContext *own;
    assert_true(driver_load(&driver, &(Error){0}));
    assert_int_equal(driver.context_retain(&own, 1), DRIVER_SUCCESS);
    assert_int_equal(driver.context_set(own), DRIVER_SUCCESS);

    assert_int_equal(tqp_set(fixture->connection, "device", "cuda:0", NULL), TQP_OK);
    assert_current(&driver, own);
    sort_on_gpus(fixture, &arena, &library);
    assert_listing(fixture, "general, sm_90", "1 2 0 ");
    assert_current(&driver, own);
    REGISTER(fixture, IDS(1), TAGS("a"));
    assert_current(&driver, own);
    assert_int_equal(tqp_set(fixture->connection, "device", "cpu", NULL), TQP_OK);
    assert_current(&driver, own);

    driver.context_set(NULL);
    driver.context_release(1);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(runs_on_gpu_0_without_nvrtc),
        WITH_FIXTURE(takes_the_ptx_on_a_later_generation),
        WITH_FIXTURE(refuses_a_cpu_program_when_the_device_is_a_gpu),
        WITH_FIXTURE(keeps_the_callers_context),
    };
    setenv("TQP_STAND_IN_DEVICES", "2", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
