/* The real NVRTC, which needs no GPU. Without one, the whole program is skipped. */

#include "runtime/cuda/compiler/toolchain.h"

#include "runtime/cuda/compiler/toolchain_nvrtc.h"
#include "support/calls.h"
#include "support/cuda_source.h"
#include "support/writer.h"
#include "tests/unit/runtime/scratch_folder.h"

#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77, OLDEST_ARCHITECTURE = 80 };

static const char *const template_files[] = {
#define TEMPLATE_FILE(path, function) path,
#include "support/template_files.def"
#undef TEMPLATE_FILE
};

static const char arithmetic[] = "extern \"C\" __global__ void run(float *x)\n"
                                 "{ x[0] = sqrtf(x[1] * x[2] + x[3]) / x[4]; }\n";

static Toolchain *open_toolchain(bool use_cache)
{
    Error error;
    Toolchain *toolchain = toolchain_open(0, 0, use_cache, &error);
    if (!toolchain)
        fail_msg("%s", error.message);
    return toolchain;
}

static void compile_pasted(Arena *arena, const char *text)
{
    Image image;
    Toolchain *toolchain = open_toolchain(false);
    if (!toolchain_compile(toolchain, cuda_paste_includes(arena, text), OLDEST_ARCHITECTURE,
                           IMAGE_CUBIN, &image, arena->error))
        fail_msg("%.60s: %s", text, arena->error->message);
    assert_memory_equal(image.bytes, "\177ELF", 4);
    free(image.bytes);
    toolchain_close(toolchain);
}

static bool defines_call(const char *path, int call)
{
    return !call_info[call].host_only &&
           strcmp(cuda_file_defining(call_info[call].symbol), path) == 0;
}

/* Code is generated only for the functions that a kernel reaches. */
static void compile_with_its_calls(Arena *arena, const char *path)
{
    Writer text = {.arena = arena};
    write_format(&text, "#include \"%s\"\n", path);
    write_string(&text, "extern \"C\" __global__ void keep(void **addresses)\n{\n");
    for (int call = 0; call < CALL_COUNT; call++)
        if (defines_call(path, call))
            write_format(&text, "    addresses[%d] = (void *)%s;\n", call, call_info[call].symbol);
    write_string(&text, "}\n");
    compile_pasted(arena, writer_string(&text));
}

static void compile_each_file(Arena *arena, void *context)
{
    (void)context;
    for (size_t index = 0; index < COUNT_OF(template_files); index++) {
        const char *path = template_files[index], *extension = strrchr(path, '.');
        if (strcmp(extension, ".c") == 0 || strcmp(extension, ".cu") == 0)
            compile_with_its_calls(arena, path);
    }
}

static void compile_every_template(Arena *arena, void *context)
{
    (void)context;
    Writer text = {.arena = arena};
    for (int call = 0; call < CALL_COUNT; call++)
        if (!call_info[call].host_only)
            write_format(&text, "#include \"%s\"\n", cuda_file_defining(call_info[call].symbol));
    compile_pasted(arena, writer_string(&text));
}

static void expect_success(void (*work)(Arena *, void *))
{
    Arena arena = {0};
    Error error;
    if (!arena_try(&arena, &error, work, NULL))
        fail_msg("%s", error.message);
    arena_release(&arena);
}

static void each_file_assembles_alone(void **state)
{
    (void)state;
    expect_success(compile_each_file);
}

static void all_templates_compile_together(void **state)
{
    (void)state;
    expect_success(compile_every_template);
}

static void floating_point_is_exact(void **state)
{
    (void)state;
    Image image;
    Toolchain *toolchain = open_toolchain(false);
    assert_true(toolchain_compile(toolchain, arithmetic, 90, IMAGE_PTX, &image, &(Error){0}));
    assert_int_equal(image.size, strlen(image.bytes));
    ASSERT_CONTAINS(image.bytes, ".target sm_90");
    ASSERT_CONTAINS(image.bytes, "mul.rn.f32");
    ASSERT_CONTAINS(image.bytes, "sqrt.rn.f32");
    ASSERT_CONTAINS(image.bytes, "div.rn.f32");
    assert_null(strstr(image.bytes, "fma."));
    free(image.bytes);
    toolchain_close(toolchain);
}

static bool comes_from_cache(bool use_cache, int architecture, ImageKind kind)
{
    Image image;
    Toolchain *toolchain = open_toolchain(use_cache);
    assert_true(toolchain_compile(toolchain, arithmetic, architecture, kind, &image, &(Error){0}));
    assert_int_equal(memcmp(image.bytes, "\177ELF", 4) == 0, kind == IMAGE_CUBIN);
    free(image.bytes);
    toolchain_close(toolchain);
    return image.from_cache;
}

static void the_cache_serves_only_the_same_request(void **state)
{
    (void)state;
    assert_false(comes_from_cache(false, 80, IMAGE_CUBIN));
    assert_false(comes_from_cache(true, 80, IMAGE_CUBIN));
    assert_true(comes_from_cache(true, 80, IMAGE_CUBIN));
    assert_false(comes_from_cache(false, 80, IMAGE_CUBIN));
    assert_false(comes_from_cache(true, 90, IMAGE_CUBIN));
    assert_false(comes_from_cache(true, 80, IMAGE_PTX));
}

static void the_cache_can_be_turned_off_and_on(void **state)
{
    (void)state;
    comes_from_cache(true, 80, IMAGE_CUBIN);
    Toolchain *toolchain = open_toolchain(true);
    for (int turn = 0; turn < 3; turn++) {
        Image image;
        toolchain_use_cache(toolchain, turn == 1);
        assert_true(toolchain_compile(toolchain, arithmetic, 80, IMAGE_CUBIN, &image, &(Error){0}));
        assert_int_equal(image.from_cache, turn == 1);
        free(image.bytes);
    }
    toolchain_close(toolchain);
}

static void failures_say_why(void **state)
{
    (void)state;
    Image image;
    Error error;
    Toolchain *toolchain = open_toolchain(false);
    assert_false(toolchain_compile(toolchain, "int x = mistake;", 80, IMAGE_CUBIN, &image, &error));
    assert_int_equal(error.kind, ERROR_INTERNAL);
    ASSERT_CONTAINS(error.message, "identifier \"mistake\" is undefined");
    assert_null(image.bytes);
    assert_false(toolchain_compile(toolchain, arithmetic, 999, IMAGE_CUBIN, &image, &error));
    ASSERT_CONTAINS(error.message, "cannot compile for sm_999");
    toolchain_close(toolchain);

    assert_null(toolchain_open(0, 999, false, &error));
    ASSERT_CONTAINS(error.message, "cannot compile for sm_999");
    assert_null(toolchain_open(11080, 0, false, &error));
    ASSERT_CONTAINS(error.message, "supports CUDA 11.8, which is too old for code from NVRTC");
}

static void compile_until_cancelled(Arena *arena, void *context)
{
    (void)context;
    atomic_uint requests = 1;
    Resources resources = {memory_pool_create(0), .cancellation = {&requests, 0}};
    Toolchain *toolchain = open_toolchain(false);
    toolchain_work_under(toolchain, &resources);
    Image image;
    Error error;
    assert_false(toolchain_compile(toolchain, cuda_library_text(arena, cuda_library_file(0)), 80,
                                   IMAGE_CUBIN, &image, &error));
    assert_int_equal(error.kind, ERROR_CANCELLED);
    toolchain_close(toolchain);
    memory_pool_destroy(resources.memory);
}

/* As the last test, it also has the process exit while NVRTC is at work. */
static void a_cancelled_compilation_is_left_behind(void **state)
{
    (void)state;
    expect_success(compile_until_cancelled);
}

static void assert_choice_refused(const char *choice, const char *reason)
{
    Error error;
    setenv("TQP_NVRTC", choice, 1);
    assert_null(toolchain_open(0, 0, false, &error));
    ASSERT_CONTAINS(error.message, reason);
    ASSERT_CONTAINS(error.hint, "pip install nvidia-cuda-nvrtc");
}

static void the_user_may_choose_the_library(void **state)
{
    Nvrtc usual, chosen;
    assert_true(nvrtc_find(&usual, 0, 0, &(Error){0}));
    assert_choice_refused(*state, "cannot find NVRTC");
    assert_choice_refused(scratch_path(state, "absent.so").text, "cannot load NVRTC");
    assert_choice_refused("libm.so.6", "libm.so.6 is not NVRTC");

    Path folder = scratch_path(state, "[odd]{name,*}");
    assert_int_equal(mkdir(folder.text, S_IRWXU), 0);
    assert_int_equal(symlink(usual.path, scratch_path(state, "[odd]{name,*}/libnvrtc.so.12").text),
                     0);
    setenv("TQP_NVRTC", folder.text, 1);
    assert_true(nvrtc_find(&chosen, 0, 0, &(Error){0}));
    assert_string_equal(chosen.path, usual.path);
    unsetenv("TQP_NVRTC");
}

int main(void)
{
    Nvrtc nvrtc;
    Error error;
    if (!nvrtc_find(&nvrtc, 0, 0, &error)) {
        printf("skipped: %s\n", error.message);
        return EXIT_SKIPPED;
    }
    printf("NVRTC %d.%d, %s\n", nvrtc.major, nvrtc.minor, nvrtc.path);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_assembles_alone),
        cmocka_unit_test(all_templates_compile_together),
        cmocka_unit_test(floating_point_is_exact),
        SCRATCH_TEST(the_cache_serves_only_the_same_request),
        SCRATCH_TEST(the_cache_can_be_turned_off_and_on),
        cmocka_unit_test(failures_say_why),
        SCRATCH_TEST(the_user_may_choose_the_library),
        cmocka_unit_test(a_cancelled_compilation_is_left_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
