// Finds the separator, passes over a title, and tells a header from data.
//
// Taking a row of data for a title or a header would lose it in silence, while
// the opposite mistake ends in an error that names the line. So rows are passed
// over only on evidence, and the first row is the header where there is none.

#include "formats/arrow/csv_layout.hpp"

#include "formats/arrow/text_input.hpp"
#include "formats/arrow/text_types.hpp"

#include <tuple>

namespace formats
{
namespace
{

constexpr size_t sampled_rows = 128, fewest_rows = 8;
constexpr const char *header_hint = "say which with header = true or header = false in read_csv";

struct Row {
    [[nodiscard]] size_t filled() const
    {
        return cells.size() - static_cast<size_t>(std::ranges::count(cells, ""));
    }

    // Without the empty cells at its end.
    [[nodiscard]] size_t extent() const
    {
        size_t size = cells.size();
        while (size > 0 && cells[size - 1].empty())
            size--;
        return size;
    }

    [[nodiscard]] std::string_view cell(size_t column) const
    {
        return column < cells.size() ? std::string_view(cells[column]) : "";
    }

    std::vector<std::string> cells; // trimmed
    const char *start, *end;
    bool follows_gap, is_padded;
};

std::string_view trim_name(std::string_view name)
{
    constexpr std::string_view no_break_space = "\u00A0";
    for (name = trim(name); take(name, no_break_space);)
        name = trim(name);
    while (name.ends_with(no_break_space))
        name = trim(name.substr(0, name.size() - no_break_space.size()));
    return name;
}

bool is_year(std::string_view text)
{
    return text.size() == 4 && std::ranges::all_of(text, is_digit) && text >= "1800" &&
           text <= "2200";
}

// The first rows that are not empty, as one separator divides them.
class Sample
{
  public:
    Sample(std::string_view text, bool is_complete, std::string delimiter,
           const TextOptions &text_options)
        : dialect{std::move(delimiter), text_options.quote, text_options.escape,
                  text_options.comment},
          options(&text_options)
    {
        try {
            read_rows(text, is_complete);
        } catch (const Flaw &found) {
            flaw = found;
        }
        width = usual_width(0);
        if (!options->skip && options->auto_detect && options->header != false)
            top = rows_of_title();
    }

    [[nodiscard]] bool divides_rows() const
    {
        if (rows.empty() || rows[top].cells.size() < 2)
            return false;
        return options->null_padding || 2 * rows_like_top() >= rows.size() - top;
    }

    // Greater for the more likely separator. Of 1,5;2,5 a semicolon makes two numbers, and a
    // comma two numbers and 5;2.
    [[nodiscard]] auto merit() const
    {
        double values = 0;
        for (const std::string &cell : rows.back().cells)
            values += is_value(cell);
        return std::tuple(rows_like_top(), rows_like_top() == rows.size() - top,
                          values / static_cast<double>(rows.back().cells.size()),
                          rows[top].cells.size());
    }

    // Whether it is a name above numbers, which a decimal comma would otherwise split.
    [[nodiscard]] bool is_one_column_of_numbers() const
    {
        return rows.size() > 1 && !rows[1].follows_gap && width == 1 &&
               rows[0].cell(0).find(',') == std::string::npos &&
               family_below(0, 0) == Family::number;
    }

    [[nodiscard]] bool has_header() const;
    [[nodiscard]] size_t usual_width(size_t first_row) const;

    Dialect dialect;
    std::vector<Row> rows;
    std::optional<Flaw> flaw; // which ended the sample
    size_t top = 0;           // the first row below any title

  private:
    void read_rows(std::string_view text, bool is_complete);
    [[nodiscard]] size_t rows_like_top() const;
    [[nodiscard]] Family family_of(std::span<const Row> some, size_t column) const;
    [[nodiscard]] Family family_below(size_t row, size_t column) const;
    [[nodiscard]] bool is_value(std::string_view text) const;
    [[nodiscard]] bool is_null(std::string_view text) const;
    [[nodiscard]] bool has_value(const Row &row) const;
    [[nodiscard]] bool names_typed_column(size_t row) const;
    [[nodiscard]] size_t first_full_row(size_t most_filled) const;
    [[nodiscard]] size_t rows_of_title() const;
    [[nodiscard]] bool is_header_of_given_names() const;

    const TextOptions *options;
    size_t width = 0;
};

bool is_typed(Family family)
{
    return family != Family::empty && family != Family::text;
}

void Sample::read_rows(std::string_view text, bool is_complete)
{
    RowScanner scanner(dialect, text, is_complete);
    for (bool follows_gap = false; rows.size() < sampled_rows && scanner.next();
         follows_gap = scanner.is_empty()) {
        if (scanner.is_empty())
            continue;
        Row row{{}, scanner.start, scanner.rest.data(), follows_gap, scanner.cells.size() > 1};
        for (Cell cell : scanner.cells) {
            const char *first = cell.is_quoted ? cell.raw.data() - 2 : cell.raw.data();
            if (!row.cells.empty() && (cell.is_quoted || !cell.raw.empty()))
                row.is_padded &= *first == ' ';
            row.cells.emplace_back(trim_name(scanner.text_of(cell)));
        }
        row.is_padded &= row.extent() > 1;
        rows.push_back(std::move(row));
    }
}

// The commonest number of cells, and of two such the greater.
size_t Sample::usual_width(size_t first_row) const
{
    std::map<size_t, size_t> counts;
    std::pair<size_t, size_t> best;
    for (size_t row = first_row; row < rows.size(); row++)
        best = std::max(best, {++counts[rows[row].cells.size()], rows[row].cells.size()});
    return best.second;
}

size_t Sample::rows_like_top() const
{
    return static_cast<size_t>(
        std::ranges::count_if(std::span(rows).subspan(top), [&](const Row &row) {
            return row.extent() <= rows[top].cells.size() && row.cells.size() >= rows[top].extent();
        }));
}

bool Sample::is_null(std::string_view text) const
{
    return text.empty() || (options->null_texts && std::ranges::count(*options->null_texts, text));
}

Family Sample::family_of(std::span<const Row> some, size_t column) const
{
    std::vector<Field> fields;
    for (const Row &row : some)
        if (std::string_view text = row.cell(column); !is_null(text))
            fields.push_back({text.data(), static_cast<uint32_t>(text.size()), Field::untyped});
    Evidence evidence(*options, std::nullopt);
    evidence.observe(fields);
    return evidence.family();
}

Family Sample::family_below(size_t row, size_t column) const
{
    return family_of(std::span(rows).subspan(row + 1), column);
}

bool Sample::is_value(std::string_view text) const
{
    return is_typed(family_of(std::array{Row{{std::string(text)}, {}, {}, {}, {}}}, 0));
}

bool Sample::has_value(const Row &row) const
{
    return std::ranges::any_of(row.cells, [&](const std::string &cell) { return is_value(cell); });
}

bool Sample::names_typed_column(size_t row) const
{
    for (size_t column = 0; column < rows[row].cells.size(); column++)
        if (!rows[row].cells[column].empty() && is_typed(family_below(row, column)))
            return true;
    return false;
}

// The header of a frame's index has no name, and is full all the same.
size_t Sample::first_full_row(size_t most_filled) const
{
    for (size_t index = 0; index < rows.size(); index++) {
        const Row &row = rows[index];
        bool is_full = 2 * row.filled() > most_filled ||
                       (row.cells[0].empty() && row.filled() + 1 == most_filled);
        bool fits = row.extent() <= width && row.cells.size() >= most_filled;
        bool is_dated_title =
            index == 0 && rows.size() > 1 && rows[1].follows_gap && has_value(row);
        if (is_full && fits && !is_dated_title)
            return index;
    }
    return 0;
}

size_t Sample::rows_of_title() const
{
    size_t most_filled = 0;
    for (const Row &row : rows)
        if (row.cells.size() == width)
            most_filled = std::max(most_filled, row.filled());
    size_t header = width > 1 ? first_full_row(most_filled) : 0;
    if (header == 0)
        return 0;

    // A title is short, or a comment, or a line or two that an empty row sets apart.
    bool has_gap = false, is_marked = true;
    for (size_t index = header; index-- > 0;) {
        const Row &row = rows[index];
        bool is_comment = row.cells[0].starts_with('#');
        has_gap |= rows[index + 1].follows_gap;
        is_marked &= is_comment || (row.cells.size() == width && row.extent() == 1);
        if (!is_comment && 2 * row.filled() > most_filled &&
            !(has_gap && (row.filled() <= 2 || header <= 2)))
            return 0;
    }
    const std::vector<std::string> &names = rows[header].cells;
    bool are_names = std::ranges::count_if(names, is_year) >= 3 ? has_gap || is_marked
                                                                : !has_value(rows[header]);
    if (are_names && (has_gap || is_marked || names_typed_column(header)))
        return header;
    if (is_marked && width > 2 && rows[0].cells.size() == width && !options->header)
        throw Flaw{rows[0].start, "could be a title, or the header",
                   "give the lines to pass over as skip = N in read_csv, or use header = true"};
    return 0;
}

bool Sample::is_header_of_given_names() const
{
    return std::ranges::equal(
        options->names,
        std::span(rows[top].cells).first(std::min(options->names.size(), rows[top].cells.size())),
        same_word);
}

// The top row is data if its values are of the types below them. Among text it is a header, as
// DuckDB has it, unless the options name the columns otherwise.
bool Sample::has_header() const
{
    if (options->header || !options->auto_detect)
        return options->header.value_or(false);
    if (top > 0 || (!options->names.empty() && is_header_of_given_names()))
        return true;
    const Row &row = rows[top];
    std::vector<std::string_view> alike;
    size_t unlike = 0;
    for (size_t column = 0; column < row.cells.size(); column++) {
        Family own = family_of({&row, 1}, column), below = family_below(top, column);
        if (is_typed(own) && (own == below || below == Family::empty))
            alike.emplace_back(row.cells[column]);
        else
            unlike += own != Family::empty && is_typed(below);
    }
    if (alike.empty())
        return unlike > 0 || options->names.empty();

    bool are_years = std::ranges::all_of(alike, is_year) &&
                     std::ranges::adjacent_find(alike, std::greater_equal()) == alike.end();
    if (are_years && (unlike > 0 || alike.size() >= 3))
        return true;
    if (unlike > 0 || (are_years && alike.size() == 2))
        throw Flaw{row.start, "could be the header, or a row of data", header_hint};
    return false;
}

// Passes over the lines of the option skip, and Excel's line "sep=;", whose separator it returns.
std::optional<std::string> skip_preamble(std::string_view &text, const TextOptions &options)
{
    auto take_line = [&] {
        std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(line.size());
        take(text, "\r");
        take(text, "\n");
        return line;
    };
    take(text, byte_order_mark);
    for (size_t line = 0; line < options.skip.value_or(0) && !text.empty(); line++)
        take_line();
    if (text.size() > 5 && text.starts_with("sep=") && is_line_break(text[5]) &&
        !is_line_break(text[4]) && text[4] != options.quote)
        return std::string(take_line().substr(4));
    return std::nullopt;
}

Sample best_sample(std::string_view text, bool is_complete, const TextOptions &options)
{
    Sample best(text, is_complete, options.usual_delimiter, options);
    for (const char *delimiter : {";", "\t", ",", "|"}) {
        if (delimiter == options.usual_delimiter || *delimiter == options.quote ||
            *delimiter == options.comment || text.find(delimiter) == std::string::npos)
            continue;
        Sample other(text, is_complete, delimiter, options);
        if (other.divides_rows() && (!best.divides_rows() || other.merit() > best.merit()))
            best = std::move(other);
    }
    if (best.dialect.delimiter == "," && !best.rows.empty() && best.rows[0].cells.size() == 1)
        if (Sample whole(text, is_complete, ";", options); whole.is_one_column_of_numbers())
            return whole;
    return best;
}

// A separator may end the header and not the rows, or each of the rows and not the header.
void set_width(Layout &layout, const Sample &sample, const TextOptions &options)
{
    size_t first = sample.top + layout.has_header, usual = sample.usual_width(first);
    std::vector<std::string> &names = layout.names;
    while (usual > 0 && names.size() > usual && names.back().empty() && !options.null_padding)
        names.pop_back();
    bool all_end_in_one =
        usual == names.size() + 1 &&
        std::ranges::all_of(std::span(sample.rows).subspan(first), [&](const Row &row) {
            return row.cells.size() == usual && row.extent() < usual;
        });
    layout.width = names.size() + all_end_in_one;
}

void set_names(Layout &layout, const Row &top, const TextOptions &options)
{
    layout.names = layout.has_header ? top.cells : std::vector<std::string>(top.cells.size());
    if (options.names_are_all) {
        layout.names = options.names;
        if (!layout.has_header ||
            (top.extent() <= options.names.size() && top.cells.size() >= options.names.size()))
            return;
    } else if (options.names.size() <= layout.names.size()) {
        std::ranges::copy(options.names, layout.names.begin());
        return;
    }
    throw Flaw{top.start,
               "has " + counted(top.cells.size(), "field") + ", but there must be " +
                   counted(options.names.size(), "column"),
               ""};
}

} // namespace

std::optional<Layout> find_layout(std::string_view head, bool is_complete,
                                  const TextOptions &options)
{
    std::string_view text = head;
    std::optional<std::string> delimiter = skip_preamble(text, options);
    if (options.delimiter || !options.auto_detect)
        delimiter = options.delimiter.value_or(options.usual_delimiter);
    Sample sample = delimiter ? Sample(text, is_complete, *delimiter, options)
                              : best_sample(text, is_complete, options);
    bool is_enough =
        sample.rows.size() >= (head.size() < options.row_byte_limit / 8 ? fewest_rows : 1);
    if (!is_complete && !is_enough && !sample.flaw)
        return std::nullopt;
    if (sample.rows.empty() && sample.flaw)
        throw Flaw(*sample.flaw);

    Layout layout{sample.dialect, static_cast<size_t>(text.data() - head.data()),
                  options.names.size(), options.names};
    if (sample.rows.empty())
        return layout;
    const Row &top = sample.rows[sample.top];
    layout.has_header = sample.has_header();
    if (layout.has_header)
        layout.start = static_cast<size_t>(top.end - head.data());
    layout.is_padded =
        std::ranges::all_of(std::span(sample.rows).subspan(sample.top), [&](const Row &row) {
            return row.is_padded || (row.extent() == 1 && &row != &top);
        });
    set_names(layout, top, options);
    set_width(layout, sample, options);
    return layout;
}

} // namespace formats
