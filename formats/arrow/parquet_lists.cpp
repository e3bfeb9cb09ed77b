// Decodes a column chunk of lists of numbers, one or two deep.
//
// Parquet gives each element, and each list that is empty or NULL, two levels. That of repetition
// says how many lists go on from the entry before, so 0 begins a row. That of definition says how
// far down the entry exists. Nearly all entries are numbers, for which only the lists that
// they begin are noted. The numbers themselves are copied many at a time.

#include "formats/arrow/lists.hpp"
#include "formats/arrow/parquet_pages.hpp"

#include <arrow/builder.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/exec.h>
#include <arrow/extension_type.h>

namespace formats
{
namespace
{

constexpr int64_t step_levels = 4096;
// Elements, since the footer that tells of them may be wrong.
constexpr double most_reserved = 1 << 22;

template <typename Builder, typename Stored>
arrow::Status append_numbers(Builder &builder, const Stored *values, int64_t count)
{
    using Number =
        std::conditional_t<std::is_same_v<Stored, bool>, uint8_t, typename Builder::value_type>;
    return builder.AppendValues(reinterpret_cast<const Number *>(values), count);
}

arrow::Status append_numbers(arrow::HalfFloatBuilder &builder, const parquet::FLBA *values,
                             int64_t count)
{
    for (parquet::FLBA value : std::span(values, static_cast<size_t>(count)))
        ARROW_RETURN_NOT_OK(builder.Append(arrow::util::Float16::FromLittleEndian(value.ptr)));
    return arrow::Status::OK();
}

// The lists at one depth.
struct Lists {
    explicit Lists(arrow::MemoryPool *memory) : starts(memory), validity(memory)
    {
    }

    void mark_last_null()
    {
        allocated(validity.Append(starts.length() - 1 - validity.length(), true));
        allocated(validity.Append(false));
    }

    Array finish(const Array &items)
    {
        int64_t count = starts.length(), nulls = validity.false_count();
        allocated(validity.Append(count - validity.length(), true));
        allocated(starts.Append(items->length()));
        return std::make_shared<arrow::LargeListArray>(arrow::large_list(items->type()), count,
                                                       allocated(starts.Finish(false)), items,
                                                       allocated(validity.Finish()), nulls);
    }

    arrow::TypedBufferBuilder<int64_t> starts;
    arrow::TypedBufferBuilder<bool> validity; // up to the last NULL
};

template <typename Physical, typename Builder> class ListReader : public ChunkReader
{
  public:
    ListReader(const ListChunk &chunk, std::unique_ptr<parquet::PageReader> pages,
               arrow::MemoryPool *pool)
        : type(chunk.type), filled(chunk.filled), present(chunk.column.max_definition_level()),
          memory(pool), source(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(
                            parquet::ColumnReader::Make(&chunk.column, std::move(pages), memory))),
          numbers(memory), elements_per_row(chunk.elements_per_row)
    {
        for (size_t level = 0; level < filled.size(); level++)
            lists.emplace_back(memory);
    }

    Array read(int64_t rows, const Picked &picked) override
    {
        double expected = std::min(elements_per_row * static_cast<double>(rows), most_reserved);
        allocated(numbers.Reserve(static_cast<int64_t>(expected)));
        while (has_entry() && (repetitions[next] > 0 || lists[0].starts.length() < rows)) {
            if (!take_numbers(rows))
                take_gap();
        }
        require(lists[0].starts.length() == rows, "it has fewer rows than the footer states");
        Array array = allocated(numbers.Finish());
        for (size_t level = lists.size(); level-- > 0;)
            array = lists[level].finish(array);
        open_lists = 0;
        return as_tensors(picked ? take(array, picked, memory) : array);
    }

  private:
    bool has_entry()
    {
        if (next < count)
            return true;
        int64_t value_count = 0;
        count = source->ReadBatch(step_levels, definitions, repetitions, values, &value_count);
        next = next_value = 0;
        return count > 0;
    }

    // There must be room for it. `waiting` numbers are not in their builder yet.
    void begin_list(size_t level, int64_t waiting)
    {
        lists[level].starts.UnsafeAppend(level + 1 < lists.size() ? lists[level + 1].starts.length()
                                                                  : numbers_taken + waiting);
    }

    // Up to an entry that is none, or that would begin a row too many.
    bool take_numbers(int64_t rows)
    {
        for (Lists &some : lists)
            allocated(some.starts.Reserve(count - next));
        numbers_taken = numbers.length();
        size_t depth = lists.size(), open = open_lists;
        int64_t end = next;
        for (; end < count && definitions[end] == present; end++, open = depth) {
            auto level = static_cast<size_t>(repetitions[end]);
            if (level > open || (level == 0 && lists[0].starts.length() == rows))
                break;
            for (; level < depth; level++)
                begin_list(level, end - next);
        }
        open_lists = open;
        int64_t taken = end - std::exchange(next, end);
        allocated(append_numbers(numbers, values + next_value, taken));
        next_value += taken;
        return taken > 0;
    }

    // A NULL or an empty list, after `take_numbers` has made room.
    void take_gap()
    {
        auto level = static_cast<size_t>(repetitions[next]);
        int16_t definition = definitions[next++];
        require(level <= open_lists && (level == 0 || definition >= filled[level - 1]),
                "it goes on with a list that it has not begun");
        for (open_lists = level; open_lists < lists.size(); open_lists++) {
            begin_list(open_lists, 0);
            if (definition < filled[open_lists] - 1)
                lists[open_lists].mark_last_null();
            if (definition < filled[open_lists])
                return;
        }
        allocated(numbers.AppendNull());
    }

    // A tensor's shape is in its type. The cast checks that each list has as many numbers.
    [[nodiscard]] Array as_tensors(const Array &array) const
    {
        if (!is_tensor(*type))
            return array;
        arrow::compute::ExecContext context(memory);
        PARQUET_ASSIGN_OR_THROW(
            Array storage, arrow::compute::Cast(*array, value_type(type),
                                                arrow::compute::CastOptions::Safe(), &context));
        return arrow::ExtensionType::WrapArray(type, storage);
    }

    ArrowType type;
    std::vector<int16_t> filled;
    int16_t present; // the level of definition of a number
    arrow::MemoryPool *memory;
    std::shared_ptr<parquet::TypedColumnReader<Physical>> source;
    Builder numbers;
    int64_t numbers_taken = 0;
    std::vector<Lists> lists; // the outer first
    double elements_per_row;
    size_t open_lists = 0; // that hold the last entry

    int64_t count = 0, next = 0, next_value = 0;
    int16_t definitions[step_levels], repetitions[step_levels];
    typename Physical::c_type values[step_levels];
};

} // namespace

std::unique_ptr<ChunkReader> make_list_reader(const ListChunk &chunk,
                                              std::unique_ptr<parquet::PageReader> pages,
                                              arrow::MemoryPool *memory)
{
    using namespace arrow;
    auto make = [&]<typename Physical, typename Builder>() -> std::unique_ptr<ChunkReader> {
        return std::make_unique<ListReader<Physical, Builder>>(chunk, std::move(pages), memory);
    };
    bool is_unsigned = is_unsigned_integer(element_type(chunk.type)->id());
    switch (chunk.column.physical_type()) {
    case parquet::Type::BOOLEAN: return make.operator()<parquet::BooleanType, BooleanBuilder>();
    case parquet::Type::INT32:
        return is_unsigned ? make.operator()<parquet::Int32Type, UInt32Builder>()
                           : make.operator()<parquet::Int32Type, Int32Builder>();
    case parquet::Type::INT64:
        return is_unsigned ? make.operator()<parquet::Int64Type, UInt64Builder>()
                           : make.operator()<parquet::Int64Type, Int64Builder>();
    case parquet::Type::FLOAT: return make.operator()<parquet::FloatType, FloatBuilder>();
    case parquet::Type::DOUBLE: return make.operator()<parquet::DoubleType, DoubleBuilder>();
    default:
        require(chunk.column.logical_type()->is_float16(),
                "its type does not fit the way that it is stored");
        return make.operator()<parquet::FLBAType, HalfFloatBuilder>();
    }
}

} // namespace formats
