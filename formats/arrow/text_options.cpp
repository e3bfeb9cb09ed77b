#include "formats/arrow/text_options.hpp"

#include "formats/arrow/dataset.hpp"

namespace formats
{
namespace
{

// Arrow counts the bytes of a block in 31 bits.
constexpr size_t longest_row = size_t{1} << 30;

struct Given {
    [[nodiscard]] std::span<const OptionValue> all(OptionName name) const
    {
        return {options.given[name].values, options.given[name].count};
    }

    [[nodiscard]] std::optional<std::string> text(OptionName name) const
    {
        return all(name).empty() ? std::nullopt : std::optional<std::string>(all(name)[0].text);
    }

    template <typename Number> [[nodiscard]] std::optional<Number> number(OptionName name) const
    {
        return all(name).empty() ? std::nullopt
                                 : std::optional(static_cast<Number>(all(name)[0].number));
    }

    [[nodiscard]] bool flag(OptionName name) const
    {
        return number<bool>(name).value_or(false);
    }

    [[nodiscard]] std::vector<std::string> texts(OptionName name) const
    {
        std::vector<std::string> list;
        for (const OptionValue &value : all(name))
            list.emplace_back(value.text);
        return list;
    }

    [[nodiscard]] std::optional<Pattern> pattern(OptionName name) const
    {
        std::optional<std::string> written = text(name);
        return written ? std::optional(Pattern{*written, flag(name)}) : std::nullopt;
    }

    const FileOptions &options;
};

void require(bool condition, const char *message)
{
    if (!condition)
        throw Failure(ERROR_QUERY, message);
}

void set_rows(TextOptions &options, Given given)
{
    options.delimiter = given.text(OPTION_DELIMITER);
    options.quote = given.text(OPTION_QUOTE).value_or("\"")[0];
    options.escape = given.text(OPTION_ESCAPE).value_or("")[0];
    options.comment = given.text(OPTION_COMMENT).value_or("")[0];
    options.header = given.number<bool>(OPTION_HEADER);
    options.skip = given.number<size_t>(OPTION_SKIP);
    options.auto_detect = given.number<bool>(OPTION_AUTO_DETECT).value_or(true);
    options.null_padding = given.flag(OPTION_NULL_PADDING);
    if (options.escape == options.quote)
        options.escape = '\0';

    std::string delimiter = options.delimiter.value_or(options.usual_delimiter);
    require(delimiter.find(options.quote) == std::string::npos &&
                delimiter.find(options.comment) == std::string::npos &&
                (!options.comment || options.comment != options.quote),
            "the options delim, quote and comment must differ");
}

void set_columns(TextOptions &options, Given given)
{
    options.names_are_all = !given.all(OPTION_COLUMNS).empty();
    require(!options.names_are_all ||
                (given.all(OPTION_NAMES).empty() && given.all(OPTION_TYPES).empty()),
            "the option columns cannot be given with names or types");
    options.names = given.texts(options.names_are_all ? OPTION_COLUMNS : OPTION_NAMES);
    for (const OptionValue &value :
         given.all(options.names_are_all ? OPTION_COLUMNS : OPTION_TYPES)) {
        if (!value.text)
            options.types_in_order.push_back(value.type);
        else
            require(options.types_by_name.emplace(value.text, value.type).second,
                    "the options give one column two types");
    }
    options.normalize_names = given.flag(OPTION_NORMALIZE_NAMES);
    options.union_by_name = given.flag(OPTION_UNION_BY_NAME);
    options.all_text = given.flag(OPTION_ALL_VARCHAR) || !options.auto_detect;
}

void set_number_styles(NumberStyles &styles, const std::optional<std::string> &point,
                       const std::optional<std::string> &thousands)
{
    require(!point || point == "." || point == ",",
            "the option decimal_separator must be '.' or ','");
    require(!point || point != thousands,
            "the options decimal_separator and thousands must differ");
    for (NumberStyle &style : styles) {
        std::string own(1, style.point);
        style.allowed = point.value_or(own) == own && thousands != own;
        style.thousands = thousands;
    }
}

void set_values(TextOptions &options, Given given)
{
    if (!given.all(OPTION_NULL_TEXTS).empty())
        options.null_texts = given.texts(OPTION_NULL_TEXTS);
    options.allow_quoted_nulls = given.number<bool>(OPTION_ALLOW_QUOTED_NULLS);
    options.never_null = given.texts(OPTION_FORCE_NOT_NULL);
    options.date_pattern = given.pattern(OPTION_DATE_FORMAT);
    options.timestamp_pattern = given.pattern(OPTION_TIMESTAMP_FORMAT);
    if (const auto &first = options.date_pattern ? options.date_pattern : options.timestamp_pattern)
        options.date_orders = 1U << order_of_pattern(first->text);
    if (Text zone = given.options.zone; zone.bytes)
        options.zone.assign(zone.bytes, static_cast<size_t>(zone.length));
}

} // namespace

TextOptions::TextOptions(const FileSet &files)
{
    Given given{files.options};
    encoding = given.text(OPTION_ENCODING);
    row_byte_limit =
        std::clamp(given.number<size_t>(OPTION_ROW_SIZE).value_or(0), row_byte_limit, longest_row);
    if (files.format == FILE_TSV)
        usual_delimiter = "\t";
    set_rows(*this, given);
    set_columns(*this, given);
    set_values(*this, given);
    if (files.format == FILE_JSON) {
        set_number_styles(number_styles, ".", "");
        union_by_name = true;
    } else {
        set_number_styles(number_styles, given.text(OPTION_DECIMAL_SEPARATOR),
                          given.text(OPTION_THOUSANDS));
    }
}

std::optional<Type> TextOptions::declared_type(const std::string &name, size_t position) const
{
    if (position < types_in_order.size())
        return types_in_order[position];
    if (auto found = types_by_name.find(name); found != types_by_name.end())
        return found->second;
    return all_text ? std::optional(Type{TYPE_TEXT, 0, 0}) : std::nullopt;
}

} // namespace formats
