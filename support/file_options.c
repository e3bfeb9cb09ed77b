#include "support/file_options.h"

#include <string.h>

int64_t file_option_number(const FileOptions *options, OptionName name, int64_t otherwise)
{
    FileOption option = options->given[name];
    return option.count > 0 ? option.values[0].number : otherwise;
}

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
