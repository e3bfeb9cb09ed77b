#include "support/file_options.h"

#include <string.h>

static bool values_equal(OptionValue left, OptionValue right)
{
    bool same_text =
        left.text && right.text ? strcmp(left.text, right.text) == 0 : left.text == right.text;
    return same_text && left.number == right.number && type_equal(left.type, right.type);
}

bool file_options_equal(const FileOptions *left, const FileOptions *right)
{
    for (int name = 0; name < OPTION_COUNT; name++) {
        FileOption first = left->given[name], second = right->given[name];
        if (first.count != second.count)
            return false;
        for (size_t index = 0; index < first.count; index++)
            if (!values_equal(first.values[index], second.values[index]))
                return false;
    }
    return true;
}
