/* The settings of a connection. A value that is refused changes nothing. All but
 * `settings_assign` run inside `arena_try`. */
#pragma once

#include "runtime/api/connection.h"

typedef struct {
    const char *name;
    void (*set)(tqp_connection *connection, Arena *arena, const char *value);
} SettingRule;

/* Settings that a library has besides the runtime's own. */
typedef struct {
    const SettingRule *items;
    size_t count;
} SettingRules;

void settings_apply(tqp_connection *connection, Arena *arena, SettingRules more, const char *name,
                    const char *value);
/* All of tqp_set. */
tqp_status settings_assign(tqp_connection *connection, SettingRules more, const char *name,
                           const char *value, tqp_error *error);

/* The position of `value` among `choices`. Fails with a message that lists them. */
size_t choose_by_name(Arena *arena, const char *what, const char *value, const char *const *choices,
                      size_t count);
bool parse_flag(Arena *arena, const char *name, const char *value);
