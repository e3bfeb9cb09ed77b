/* A machine without the NVIDIA driver. On one that has it, there is nothing to test. */

#include "runtime/cuda/device.h"
#include "tests/unit/runtime/cuda_fixture.h"
#include "tests/unit/runtime/scratch_folder.h"

#include <dlfcn.h>

static void asking_for_cuda_names_the_remedy(void **state)
{
    (void)state;
    if (dlopen("libcuda.so.1", RTLD_LAZY))
        skip();
    Error error;
    assert_null(open_with_toolchain(false, &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    ASSERT_CONTAINS(error.message, "cannot load the NVIDIA driver: libcuda.so.1");
    ASSERT_CONTAINS(error.hint, "install an NVIDIA driver");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(asking_for_cuda_names_the_remedy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
