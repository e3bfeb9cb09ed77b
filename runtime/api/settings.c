#include "runtime/api/settings.h"

#include "runtime/api/report.h"
#include "support/writer.h"

#include <stdlib.h>
#include <string.h>

size_t choose_by_name(Arena *arena, const char *what, const char *value, const char *const *choices,
                      size_t count)
{
    Writer listed = {.arena = arena};
    for (size_t index = 0; index < count; index++) {
        if (names_equal(value, choices[index]))
            return index;
        write_format(&listed, "%s%s",
                     index == 0          ? ""
                     : index + 1 < count ? ", "
                                         : " or ",
                     choices[index]);
    }
    fail(arena, ERROR_USAGE, NO_SPAN, "%s must be %s, not \"%s\"", what, writer_string(&listed),
         value);
}

bool parse_flag(Arena *arena, const char *name, const char *value)
{
    static const char *const flags[] = {"false", "true", "off", "on", "0", "1"};
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        if (names_equal(value, flags[index]))
            return index % 2 == 1;
    fail(arena, ERROR_USAGE, NO_SPAN, "%s must be true or false, not \"%s\"", name, value);
}

static void set_smallest_capacities(tqp_connection *connection, Arena *arena, const char *value)
{
    connection->resources.smallest_capacities = parse_flag(arena, "smallest_capacities", value);
}

static void set_threads(tqp_connection *connection, Arena *arena, const char *value)
{
    char *end;
    int64_t count = strtoll(value, &end, 10);
    if (end == value || *end)
        fail(arena, ERROR_USAGE, NO_SPAN, "threads must be a whole number, not \"%s\"", value);
    if (!connection_set_threads(connection, count, arena->error))
        fail_with_error(arena);
}

static void set_target(tqp_connection *connection, Arena *arena, const char *value)
{
    CpuTarget target =
        (CpuTarget)choose_by_name(arena, "target", value, cpu_target_names, TARGET_COUNT);
    connection->target = target == TARGET_NATIVE ? NULL : cpu_target_names[target];
    connection->resources.cpu_level = MIN(cpu_target_level(target), processor_level());
}

/* The devices are opened at once, so that what is missing is reported here. The old ones
 * go first, as they hold memory; if the new ones fail, the next query opens the old again. */
static void apply_gpu_settings(tqp_connection *connection, Arena *arena, GpuSettings settings)
{
    gpu_close(connection->gpu);
    connection->gpu = settings.wanted ? gpu_open(&settings, arena->error) : NULL;
    if (settings.wanted && !connection->gpu)
        fail_with_error(arena);
    connection->gpu_settings = settings;
}

static void set_device(tqp_connection *connection, Arena *arena, const char *value)
{
    GpuSettings settings = connection->gpu_settings;
    if (!gpu_parse_device(value, &settings))
        fail(arena, ERROR_USAGE, NO_SPAN,
             "the device must be cpu, cuda, cuda:N, cuda:N,M... or cuda:all, not \"%s\"", value);
    apply_gpu_settings(connection, arena, settings);
}

static void set_device_memory_limit(tqp_connection *connection, Arena *arena, const char *value)
{
    GpuSettings settings = connection->gpu_settings;
    tqp_error error;
    if (strcmp(value, "0") == 0)
        settings.memory_limit = 0;
    else if (tqp_parse_size(value, &settings.memory_limit, &error) != TQP_OK)
        fail(arena, ERROR_USAGE, NO_SPAN, "%s", error.message);
    apply_gpu_settings(connection, arena, settings);
}

static void set_zero_copy(tqp_connection *connection, Arena *arena, const char *value)
{
    GpuSettings settings = connection->gpu_settings;
    settings.zero_copy = parse_flag(arena, "zero_copy", value);
    apply_gpu_settings(connection, arena, settings);
}

static const SettingRule own_rules[] = {
    {"device", set_device},
    {"device_memory_limit", set_device_memory_limit},
    {"smallest_capacities", set_smallest_capacities},
    {"target", set_target},
    {"threads", set_threads},
    {"zero_copy", set_zero_copy},
};

void settings_apply(tqp_connection *connection, Arena *arena, SettingRules more, const char *name,
                    const char *value)
{
    NameList names = {0};
    for (size_t index = 0; index < more.count + COUNT_OF(own_rules); index++) {
        SettingRule rule = index < more.count ? more.items[index] : own_rules[index - more.count];
        if (names_equal(name, rule.name)) {
            rule.set(connection, arena, value);
            return;
        }
        PUSH(arena, names, rule.name);
    }
    fail_for_name(arena, NO_SPAN, name, names, "there is no setting \"%s\"", name);
}

typedef struct {
    tqp_connection *connection;
    SettingRules more;
    const char *name, *value;
} Assignment;

static void assign(Arena *arena, void *context)
{
    const Assignment *assignment = context;
    settings_apply(assignment->connection, arena, assignment->more, assignment->name,
                   assignment->value);
}

tqp_status settings_assign(tqp_connection *connection, SettingRules more, const char *name,
                           const char *value, tqp_error *error)
{
    Arena arena = {0};
    Error failure;
    if (!connection_enter(connection, &failure))
        return report_error(&failure, error);
    bool assigned =
        arena_try(&arena, &failure, assign, &(Assignment){connection, more, name, value});
    arena_release(&arena);
    connection_leave();
    if (assigned)
        return TQP_OK;
    if (failure.kind == ERROR_QUERY)
        failure.kind = ERROR_USAGE;
    return report_error(&failure, error);
}
