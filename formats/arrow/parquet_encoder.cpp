// A page's values are first listed without their NULLs, in the type that Parquet stores. Then come
// its levels, and the values as they are or as indices into a dictionary. A chunk whose dictionary
// grows too large starts again without one, which mostly happens within its first page.

#include "formats/arrow/parquet_encoder.hpp"

#include "formats/arrow/parquet_bytes.hpp"

#include <arrow/array.h>
#include <arrow/util/compression.h>
#include <parquet/exception.h>

#include <bit>
#include <cmath>

namespace formats
{
namespace
{

using Bytes = std::string_view;
using Flag = uint8_t;

constexpr int64_t most_page_rows = 1 << 15;
constexpr size_t longest_bound = 4096;

std::shared_ptr<arrow::Buffer> compressed(const ChunkTask &task, const PageBytes &bytes,
                                          arrow::util::Codec *codec)
{
    auto size = static_cast<int64_t>(bytes.size());
    if (size > INT32_MAX)
        throw std::runtime_error("a value is too large for a page of Parquet");
    int64_t room = codec ? codec->MaxCompressedLen(size, bytes.data()) : size;
    auto buffer = allocated(arrow::AllocateResizableBuffer(room, task.memory));
    if (codec) {
        PARQUET_ASSIGN_OR_THROW(size,
                                codec->Compress(size, bytes.data(), room, buffer->mutable_data()));
        allocated(buffer->Resize(size));
    } else {
        std::ranges::copy(bytes, buffer->mutable_data());
    }
    return buffer;
}

const arrow::ListArray *as_lists(const arrow::Array &array)
{
    return array.type_id() == arrow::Type::LIST ? static_cast<const arrow::ListArray *>(&array)
                                                : nullptr;
}

// The values that are in the lists, or else the array itself.
Array leaves_of(Array array)
{
    while (const arrow::ListArray *lists = as_lists(*array))
        array = lists->values()->Slice(
            lists->value_offset(0), lists->value_offset(lists->length()) - lists->value_offset(0));
    return array;
}

// For each value, and each NULL or empty list: how much of its path is there, and at which depth
// that leaves the path of the one before.
class Levels
{
  public:
    explicit Levels(arrow::MemoryPool *memory) : definitions(memory), repetitions(memory)
    {
    }

    // Returns how many there are.
    size_t encode(const arrow::Array &rows, const parquet::ColumnDescriptor &column,
                  PageBytes &page)
    {
        definitions.clear();
        repetitions.clear();
        auto count = static_cast<size_t>(rows.length());
        if (const arrow::ListArray *lists = as_lists(rows)) {
            add_lists(*lists, 0, rows.length(), 0, 0);
            encode_some(repetitions, column.max_repetition_level(), page);
            encode_some(definitions, column.max_definition_level(), page);
            return definitions.size();
        }
        if (rows.null_count() == 0) {
            with_length(page, [&] { page.add_run(1, count, 1); });
            return count;
        }
        Flag *is_valid = definitions.extend(count);
        for (int64_t row = 0; row < rows.length(); row++)
            is_valid[row] = arrow::bit_util::GetBit(rows.null_bitmap_data(),
                                                    static_cast<uint64_t>(rows.offset() + row));
        encode_some(definitions, 1, page);
        return count;
    }

  private:
    template <typename Work> static void with_length(PageBytes &page, Work work)
    {
        page.extend(sizeof(uint32_t));
        size_t start = page.size();
        work();
        auto length = static_cast<uint32_t>(page.size() - start);
        std::memcpy(&page[start - sizeof length], &length, sizeof length);
    }

    static void encode_some(std::span<const uint8_t> levels, int greatest, PageBytes &page)
    {
        with_length(
            page, [&] { page.add_runs(levels, std::bit_width(static_cast<unsigned>(greatest))); });
    }

    void add(size_t count, int definition, int first_repetition, int depth)
    {
        std::memset(definitions.extend(count), definition, count);
        uint8_t *added = repetitions.extend(count);
        std::memset(added, depth, count);
        *added = static_cast<uint8_t>(first_repetition);
    }

    // Each list has two levels of definition: for not being NULL, and for not being empty.
    void add_lists(const arrow::ListArray &lists, int64_t begin, int64_t end, int depth,
                   int repetition)
    {
        const arrow::ListArray *inner = as_lists(*lists.values());
        for (int64_t row = begin; row < end; row++, repetition = depth) {
            int32_t first = lists.value_offset(row), count = lists.value_length(row);
            if (count == 0)
                add(1, 2 * depth + lists.IsValid(row), repetition, depth);
            else if (inner)
                add_lists(*inner, first, first + count, depth + 1, repetition);
            else
                add(static_cast<size_t>(count), 2 * depth + 3, repetition, depth + 1);
        }
    }

    PoolVector<uint8_t> definitions, repetitions;
};

// Floats are the same only if their bits are.
template <typename Value> auto identity_of(Value value)
{
    if constexpr (std::is_floating_point_v<Value>)
        return std::bit_cast<std::conditional_t<sizeof value == 4, uint32_t, uint64_t>>(value);
    else
        return value;
}

template <typename Value> uint64_t hash_of(Value value)
{
    if constexpr (std::is_same_v<Value, Bytes>)
        return std::hash<Bytes>{}(value);
    else if constexpr (std::is_same_v<Value, Int128>)
        return hash_of(static_cast<uint64_t>(value) + hash_of(static_cast<uint64_t>(value >> 64)));
    else
        return static_cast<uint64_t>(identity_of(value)) * UINT64_C(0x9E3779B97F4A7C15);
}

template <typename Value> class Dictionary
{
  public:
    explicit Dictionary(const ChunkTask &task)
        : values(task.memory), indices(task.memory), slots(task.memory),
          spare_bytes(4 * task.page_bytes), limit(entry_limit(task))
    {
        slots.assign(std::bit_ceil(2 * limit), vacant);
    }

    // Fills `indices`, or returns false if that would take too many entries.
    bool look_up(std::span<const Value> wanted)
    {
        indices.clear();
        uint32_t *index = indices.extend(wanted.size());
        size_t mask = slots.size() - 1;
        int shift = std::countl_zero(mask);
        for (Value value : wanted) {
            size_t slot = hash_of(value) >> shift;
            while (slots[slot] != vacant && identity_of(values[slots[slot]]) != identity_of(value))
                slot = (slot + 1) & mask;
            if (slots[slot] == vacant && !add(value, slots[slot]))
                return false;
            *index++ = slots[slot];
        }
        return true;
    }

    PoolVector<Value> values;
    PoolVector<uint32_t> indices;

  private:
    static constexpr uint32_t vacant = UINT32_MAX;

    // A text that repeats saves more than a number does, so more of them are let in.
    static size_t entry_limit(const ChunkTask &task)
    {
        int64_t count = 0, least_repeats = std::is_same_v<Value, Bytes> ? 4 : 16;
        for (const Array &part : task.parts)
            count += leaves_of(part)->length();
        return static_cast<size_t>(std::min(count / least_repeats + 16, task.page_bytes / 8));
    }

    bool add(Value value, uint32_t &slot)
    {
        if constexpr (std::is_same_v<Value, Bytes>)
            spare_bytes -= std::ssize(value);
        slot = static_cast<uint32_t>(values.size());
        values.push_back(value);
        return values.size() <= limit && spare_bytes >= 0;
    }

    PoolVector<uint32_t> slots;
    int64_t spare_bytes;
    size_t limit;
};

template <typename Value>
void add_plain(std::span<const Value> values, const parquet::ColumnDescriptor &column,
               PageBytes &page)
{
    if constexpr (std::is_same_v<Value, Flag>) {
        page.add_packed(values, 1);
    } else if constexpr (std::is_same_v<Value, Bytes>) {
        size_t bytes = 0;
        for (Bytes value : values)
            bytes += sizeof(uint32_t) + value.size();
        uint8_t *next = page.extend(bytes);
        for (Bytes value : values) {
            auto length = static_cast<uint32_t>(value.size());
            std::memcpy(next, &length, sizeof length);
            next = std::copy_n(reinterpret_cast<const uint8_t *>(value.data()), length,
                               next + sizeof length);
        }
    } else if constexpr (std::is_same_v<Value, Int128>) {
        auto width = static_cast<size_t>(column.type_length());
        uint8_t *next = page.extend(values.size() * width);
        for (Int128 value : values) {
            uint64_t big_endian[] = {__builtin_bswap64(static_cast<uint64_t>(value >> 64)),
                                     __builtin_bswap64(static_cast<uint64_t>(value))};
            next =
                std::copy_n(reinterpret_cast<uint8_t *>(std::end(big_endian)) - width, width, next);
        }
    } else {
        page.add(values.data(), values.size_bytes());
    }
}

template <typename Value> class Bounds
{
  public:
    void include(std::span<const Value> values)
    {
        if (values.empty())
            return;
        auto [least, greatest] = range.value_or(std::pair(values[0], values[0]));
        bool is_ordered = true;
        for (Value value : values) {
            least = precedes(value, least) ? value : least;
            greatest = precedes(greatest, value) ? value : greatest;
            if constexpr (std::is_floating_point_v<Value>)
                is_ordered &= !std::isnan(value);
        }
        range = {least, greatest};
        has_nan |= !is_ordered;
    }

    // Readers disagree on where a NaN lies, so a chunk with one has no bounds.
    void describe(const ChunkTask &task, parquet::EncodedStatistics &statistics) const
    {
        statistics.set_is_signed(task.column->sort_order() == parquet::SortOrder::SIGNED);
        if (!range || has_nan)
            return;
        auto [least, greatest] = *range;
        if constexpr (std::is_floating_point_v<Value>) {
            least = least == 0 ? -Value{0} : least;
            greatest = greatest == 0 ? Value{0} : greatest;
        }
        statistics.set_min(encoded(task, least)).set_max(encoded(task, greatest));
        statistics.is_min_value_exact = statistics.is_max_value_exact = true;
        statistics.ApplyStatSizeLimits(longest_bound);
    }

  private:
    static bool precedes(Value left, Value right)
    {
        if constexpr (std::is_same_v<Value, Bytes>)
            if (!left.empty() && !right.empty() && left[0] != right[0])
                return static_cast<uint8_t>(left[0]) < static_cast<uint8_t>(right[0]);
        return left < right;
    }

    static std::string encoded(const ChunkTask &task, Value value)
    {
        if constexpr (std::is_same_v<Value, Bytes>)
            return std::string(value.substr(0, longest_bound + 1));
        PageBytes bytes(task.memory);
        add_plain<Value>({&value, 1}, *task.column, bytes);
        return {bytes.begin(), bytes.end()};
    }

    std::optional<std::pair<Value, Value>> range;
    bool has_nan = false;
};

template <typename Value> using Lister = void (*)(const arrow::Array &, Value *);

// It stores under a NULL too, and so needs room for every row.
template <typename Value, typename Source> void list_values(const arrow::Array &array, Value *next)
{
    auto value_at = [&, stored = array.data()->GetValues<Source>(1)](int64_t row) {
        if constexpr (std::is_same_v<Value, Bytes>)
            return static_cast<const arrow::BinaryArray &>(array).GetView(row);
        else if constexpr (std::is_same_v<Value, Flag>)
            return static_cast<const arrow::BooleanArray &>(array).Value(row);
        else
            return static_cast<Value>(stored[row]);
    };
    int64_t rows = array.length();
    const uint8_t *validity = array.null_count() > 0 ? array.null_bitmap_data() : nullptr;
    for (int64_t row = 0; !validity && row < rows; row++)
        next[row] = value_at(row);
    for (int64_t row = 0; validity && row < rows; row++) {
        *next = value_at(row);
        next += arrow::bit_util::GetBit(validity, static_cast<uint64_t>(array.offset() + row));
    }
}

int64_t plain_bytes(const Array &rows)
{
    Array leaves = leaves_of(rows);
    return arrow::is_binary_like(leaves->type_id())
               ? static_cast<const arrow::BinaryArray &>(*leaves).total_values_length()
               : leaves->length() * leaves->type()->bit_width() / 8;
}

arrow::ArrayVector cut_into_pages(const ChunkTask &task)
{
    arrow::ArrayVector pages;
    for (const Array &part : task.parts) {
        for (int64_t row = 0; row < part->length(); row += pages.back()->length()) {
            Array page = part->Slice(row, most_page_rows);
            while (page->length() > 1 && plain_bytes(page) > task.page_bytes)
                page = page->Slice(0, page->length() / 2);
            pages.push_back(page);
        }
    }
    return pages;
}

// Returns false if there is a dictionary, and it has grown too large.
template <typename Value>
bool encode_pages(const ChunkTask &task, Lister<Value> list, Dictionary<Value> *dictionary,
                  EncodedChunk &chunk)
{
    using parquet::Encoding;
    chunk = {};
    Bounds<Value> bounds;
    Levels levels(task.memory);
    PoolVector<Value> values(task.memory);
    PageBytes page(task.memory);
    size_t nulls = 0;
    for (const Array &rows : cut_into_pages(task)) {
        check_cancelled(task.memory->context);
        Array leaves = leaves_of(rows);
        values.clear();
        list(*leaves, values.extend(static_cast<size_t>(leaves->length())));
        values.resize(values.size() - static_cast<size_t>(leaves->null_count()));
        if (dictionary && !dictionary->look_up(values))
            return false;

        page.clear();
        size_t count = levels.encode(*rows, *task.column, page);
        nulls += count - values.size();
        if (dictionary) {
            int width = std::bit_width(std::max<size_t>(dictionary->values.size(), 2) - 1);
            page.push_back(static_cast<uint8_t>(width));
            page.add_runs<uint32_t>(dictionary->indices, width);
        } else {
            bounds.include(values);
            add_plain<Value>(values, *task.column, page);
        }
        chunk.pages.emplace_back(compressed(task, page, task.codec), count,
                                 dictionary ? Encoding::RLE_DICTIONARY : Encoding::PLAIN,
                                 Encoding::RLE, Encoding::RLE, page.size());
    }
    if (dictionary) {
        bounds.include(dictionary->values);
        page.clear();
        add_plain<Value>(dictionary->values, *task.column, page);
        chunk.dictionary.emplace(compressed(task, page, nullptr), dictionary->values.size(),
                                 Encoding::PLAIN);
    }
    chunk.statistics.set_null_count(static_cast<int64_t>(nulls));
    bounds.describe(task, chunk.statistics);
    return true;
}

template <typename Value, typename Source = Value> EncodedChunk encode_as(const ChunkTask &task)
{
    EncodedChunk chunk;
    if constexpr (!std::is_same_v<Value, Flag>) {
        Dictionary<Value> dictionary(task);
        if (encode_pages<Value>(task, list_values<Value, Source>, &dictionary, chunk))
            return chunk;
    }
    encode_pages<Value>(task, list_values<Value, Source>, nullptr, chunk);
    return chunk;
}

EncodedChunk encode_decimals(const ChunkTask &task)
{
    switch (task.column->physical_type()) {
    case parquet::Type::INT32: return encode_as<int32_t, Int128>(task);
    case parquet::Type::INT64: return encode_as<int64_t, Int128>(task);
    default: return encode_as<Int128>(task);
    }
}

} // namespace

EncodedChunk encode_chunk(const ChunkTask &task)
{
    using arrow::Type;
    ArrowType type = leaves_of(task.parts.front())->type();
    switch (type->id()) {
    case Type::BOOL: return encode_as<Flag>(task);
    case Type::INT8: return encode_as<int32_t, int8_t>(task);
    case Type::INT16: return encode_as<int32_t, int16_t>(task);
    case Type::UINT8: return encode_as<int32_t, uint8_t>(task);
    case Type::UINT16: return encode_as<int32_t, uint16_t>(task);
    case Type::UINT32: return encode_as<uint32_t>(task);
    case Type::UINT64: return encode_as<uint64_t>(task);
    case Type::INT32:
    case Type::DATE32: return encode_as<int32_t>(task);
    case Type::INT64:
    case Type::TIME64:
    case Type::TIMESTAMP: return encode_as<int64_t>(task);
    case Type::FLOAT: return encode_as<float>(task);
    case Type::DOUBLE: return encode_as<double>(task);
    case Type::DECIMAL128: return encode_decimals(task);
    case Type::STRING:
    case Type::BINARY: return encode_as<Bytes, int32_t>(task);
    default: throw std::runtime_error("Parquet has no type for " + type->ToString());
    }
}

} // namespace formats
