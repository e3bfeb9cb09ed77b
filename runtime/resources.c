#include "runtime/resources.h"

static size_t beyond_allowance(size_t bytes)
{
    return MAX(bytes, COMPILER_ALLOWANCE) - COMPILER_ALLOWANCE;
}

bool charge_compiler(void *pool, size_t before, size_t after, Error *error)
{
    return memory_recharge(pool, beyond_allowance(before), beyond_allowance(after)) ||
           memory_error(pool, error, "compiling");
}

Arena arena_under(const Resources *resources)
{
    return (Arena){.control = {resources->cancellation, charge_compiler, resources->memory}};
}
