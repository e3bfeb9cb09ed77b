/* Reads sizes as users write them. */

#include "runtime/api/report.h"
#include "support/names.h"
#include "support/type.h"
#include "templates/templates.h"

#include <string.h>

/* Returns 0 for an unknown unit. */
static int64_t unit_bytes(const char *name)
{
    static const struct {
        const char *name;
        int64_t bytes;
    } units[] = {
        {"", 1},
        {"B", 1},
        {"KB", 1000},
        {"MB", 1000000},
        {"GB", 1000000000},
        {"TB", 1000000000000},
        {"KiB", INT64_C(1) << 10},
        {"MiB", INT64_C(1) << 20},
        {"GiB", INT64_C(1) << 30},
        {"TiB", INT64_C(1) << 40},
    };
    for (size_t index = 0; index < COUNT_OF(units); index++)
        if (names_equal(name, units[index].name))
            return units[index].bytes;
    return 0;
}

tqp_status tqp_parse_size(const char *text, uint64_t *bytes, tqp_error *error)
{
    enum { DIGIT_LIMIT = 20, SCALE = 3 };
    size_t length = strspn(text, "0123456789.");
    Int128 size = 0;
    if (length <= DIGIT_LIMIT) {
        char digits[DIGIT_LIMIT + OVERREAD_BYTES] = "";
        memcpy(digits, text, length);
        tqp_parse_decimal(&size, &(Text){digits, (int64_t)length}, SCALE);
        size = MAX(size, 0) * unit_bytes(text + length + strspn(text + length, " ")) /
               power_of_ten(SCALE);
    }
    if (size > 0 && size <= INT64_MAX) {
        *bytes = (uint64_t)size;
        return TQP_OK;
    }
    Error failure;
    error_set(&failure, ERROR_USAGE, NO_SPAN, "\"%s\" is not a size, such as 500MB or 2GiB", text);
    return report_error(&failure, error);
}
