/* The one function in which the two libraries differ. The engine has a tqp_set that knows
 * more settings, and a linker that has found that one leaves this file in its archive. */

#include "runtime/api/settings.h"

tqp_status tqp_set(tqp_connection *connection, const char *name, const char *value,
                   tqp_error *error)
{
    return settings_assign(connection, (SettingRules){0}, name, value, error);
}
