// Turns the values of pages into Arrow arrays.
//
// Arrow's own reader widens decimals to 16 bytes, and either expands every dictionary of text or
// hashes it again. Here a decimal stays the integer that it is stored as, a dictionary of numbers
// is converted once, and indices into one of text are passed on as they are.
#pragma once

#include "formats/arrow/parquet_pages.hpp"

#include <arrow/buffer_builder.h>

namespace formats
{

// Values of a fixed size. `convert` makes an Element of each stored value.
template <typename Physical, typename Element, typename Convert>
class FixedReader final : public PageWalker<Physical>
{
  public:
    template <typename... Arguments>
    FixedReader(ArrowType array_type, Convert conversion, Arguments &&...arguments)
        : PageWalker<Physical>(std::forward<Arguments>(arguments)...), type(std::move(array_type)),
          convert(conversion)
    {
    }

  private:
    void decode_to(Element *target, int count)
    {
        if constexpr (std::is_same_v<Convert, std::identity>) {
            this->decode(target, count);
        } else {
            typename Physical::c_type stored[step_rows];
            this->decode(stored, count);
            std::transform(stored, stored + count, target, convert);
        }
    }

    void begin(int64_t rows) override
    {
        values = allocate<Element>(rows, this->memory);
    }

    void set_dictionary(int count) override
    {
        dictionary = allocate<Element>(count, this->memory);
        for (int done = 0; done < count; done += step_rows)
            decode_to(dictionary->mutable_data_as<Element>() + done,
                      std::min(count - done, step_rows));
    }

    void add_plain(std::span<const typename Physical::c_type> stored) override
    {
        std::ranges::transform(stored, values->mutable_data_as<Element>() + this->present, convert);
    }

    void add_indexed(std::span<const int32_t> indices) override
    {
        const Element *__restrict entries = dictionary->data_as<Element>();
        Element *__restrict target = values->mutable_data_as<Element>() + this->present;
        size_t count = indices.size();
#pragma GCC unroll 4
        for (size_t index = 0; index < count; index++)
            target[index] = entries[indices[index]];
    }

    std::shared_ptr<arrow::ArrayData> finish(int64_t rows) override
    {
        this->spread(values->mutable_data_as<Element>(), rows, [](int64_t) { return Element{}; });
        if constexpr (std::is_same_v<Element, bool>)
            values = pack_bits(values->data(), rows, this->memory);
        return arrow::ArrayData::Make(type, rows, {nullptr, std::move(values)});
    }

    ArrowType type;
    Convert convert;
    Buffer values, dictionary;
};

inline std::string_view bytes_of(parquet::ByteArray value, int /*length*/)
{
    return {reinterpret_cast<const char *>(value.ptr), value.len};
}

inline std::string_view bytes_of(parquet::FixedLenByteArray value, int length)
{
    return {reinterpret_cast<const char *>(value.ptr), static_cast<size_t>(length)};
}

// Texts end to end, and where each starts.
class Texts
{
  public:
    Texts(int64_t most, int64_t expected_bytes, arrow::MemoryPool *memory)
        : offsets(allocate<int64_t>(most + 1, memory)), bytes(memory)
    {
        starts()[0] = 0;
        PARQUET_THROW_NOT_OK(bytes.Reserve(expected_bytes));
    }

    template <typename Source> void add(size_t added, Source text_at)
    {
        int64_t *ends = starts() + count + 1, end = bytes.length();
        for (size_t index = 0; index < added; index++)
            ends[index] = end += std::ssize(text_at(index));
        PARQUET_THROW_NOT_OK(bytes.Reserve(end - bytes.length()));
        for (size_t index = 0; index < added; index++)
            bytes.UnsafeAppend(text_at(index));
        count += static_cast<int64_t>(added);
    }

    int64_t *starts()
    {
        return offsets->mutable_data_as<int64_t>();
    }

    std::shared_ptr<arrow::ArrayData> finish(const ArrowType &type, int64_t rows)
    {
        PARQUET_ASSIGN_OR_THROW(auto all, bytes.Finish(/*shrink_to_fit=*/false));
        return arrow::ArrayData::Make(type, rows, {nullptr, offsets, all}, 0);
    }

  private:
    Buffer offsets;
    arrow::BufferBuilder bytes;
    int64_t count = 0;
};

// A batch is indices for as long as its pages are. At the first that is not, it becomes plain.
template <typename Physical> class TextReader final : public PageWalker<Physical>
{
  public:
    template <typename... Arguments>
    explicit TextReader(ArrowType array_type, Arguments &&...arguments)
        : PageWalker<Physical>(std::forward<Arguments>(arguments)...), type(std::move(array_type))
    {
    }

  private:
    using Stored = typename Physical::c_type;

    void add_to(Texts &target, std::span<const Stored> stored)
    {
        int length = this->column.type_length();
        target.add(stored.size(), [&](size_t index) { return bytes_of(stored[index], length); });
    }

    void begin(int64_t rows) override
    {
        batch_rows = rows;
        codes = allocate<int32_t>(rows, this->memory);
    }

    void set_dictionary(int count) override
    {
        Texts entries(count, 0, this->memory);
        Stored stored[step_rows];
        for (int done = 0; done < count; done += step_rows) {
            int some = std::min(count - done, step_rows);
            this->decode(stored, some);
            add_to(entries, std::span(stored, some));
        }
        dictionary = std::make_shared<arrow::LargeBinaryArray>(entries.finish(type, count));
    }

    void add_entries(std::span<const int32_t> indices)
    {
        plain->add(indices.size(),
                   [&](size_t index) { return dictionary->GetView(indices[index]); });
    }

    void become_plain()
    {
        plain = std::make_unique<Texts>(batch_rows, last_bytes + last_bytes / 16, this->memory);
        add_entries({codes->data_as<int32_t>(), static_cast<size_t>(this->present)});
        codes = nullptr;
    }

    void add_plain(std::span<const Stored> stored) override
    {
        if (!plain)
            become_plain();
        add_to(*plain, stored);
    }

    void add_indexed(std::span<const int32_t> indices) override
    {
        if (plain)
            add_entries(indices);
        else
            std::ranges::copy(indices, codes->mutable_data_as<int32_t>() + this->present);
    }

    std::shared_ptr<arrow::ArrayData> finish(int64_t rows) override
    {
        if (!plain && this->present == 0)
            become_plain();
        return plain ? finish_plain(rows) : finish_indexed(rows);
    }

    // A NULL ends where the text before it does.
    std::shared_ptr<arrow::ArrayData> finish_plain(int64_t rows)
    {
        int64_t *starts = plain->starts();
        last_bytes = starts[this->present];
        this->spread(starts + 1, rows, [starts](int64_t before) { return starts[before]; });
        return std::exchange(plain, nullptr)->finish(type, rows);
    }

    std::shared_ptr<arrow::ArrayData> finish_indexed(int64_t rows)
    {
        this->spread(codes->mutable_data_as<int32_t>(), rows, [](int64_t) { return 0; });
        auto data = arrow::ArrayData::Make(arrow::dictionary(arrow::int32(), type), rows,
                                           {nullptr, std::move(codes)});
        data->dictionary = dictionary->data();
        return data;
    }

    ArrowType type;
    std::shared_ptr<arrow::LargeBinaryArray> dictionary;
    int64_t batch_rows = 0, last_bytes = 0;
    Buffer codes;
    std::unique_ptr<Texts> plain;
};

} // namespace formats
