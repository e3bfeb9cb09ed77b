// The options of a text file, in memory of the module's own. What is left
// unset is found from the file.
#pragma once

#include "formats/arrow/text_numbers.hpp"
#include "formats/arrow/text_times.hpp"
#include "formats/module.h"

#include <map>
#include <vector>

namespace formats
{

// Orders names as SQL does, without regard to case.
struct NameOrder {
    bool operator()(std::string_view left, std::string_view right) const
    {
        return std::ranges::lexicographical_compare(left, right, {}, lower_case, lower_case);
    }
};

struct Pattern {
    std::string text;
    bool has_offset = false;
};

struct TextOptions {
    TextOptions() = default;
    explicit TextOptions(const FileSet &files);

    // The type that the options give a column, if they do.
    [[nodiscard]] std::optional<Type> declared_type(const std::string &name, size_t position) const;

    // The bytes.
    std::optional<std::string> encoding;
    size_t row_byte_limit = size_t{1} << 27;

    // The rows of a CSV file. A character of zero is none.
    std::optional<std::string> delimiter;
    std::string usual_delimiter = ",";
    char quote = '"', escape = '\0', comment = '\0';
    std::optional<bool> header;
    std::optional<size_t> skip;
    bool auto_detect = true, null_padding = false;

    // The columns.
    std::vector<std::string> names;
    bool names_are_all = false; // as `columns` gives them, where `names` may give only the first
    bool normalize_names = false, union_by_name = false, all_text = false;
    std::vector<Type> types_in_order;
    std::map<std::string, Type, NameOrder> types_by_name;

    // The values.
    std::optional<std::vector<std::string>> null_texts;
    std::optional<bool> allow_quoted_nulls;
    std::vector<std::string> never_null;
    NumberStyles number_styles = {NumberStyle{'.', true, {}}, NumberStyle{',', true, {}}};
    std::optional<Pattern> date_pattern, timestamp_pattern;
    DateOrders date_orders = all_orders;
    std::string zone;
};

} // namespace formats
