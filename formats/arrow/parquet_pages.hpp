// Decodes the pages of a column chunk into Arrow arrays, with the Parquet library's own decoders.
//
// Arrow's reader does this too, but widens decimals to 16 bytes, and either expands every
// dictionary of text or hashes it again. Here a decimal stays the integer that it is stored as,
// a dictionary of numbers is converted once, and indices into one of text are passed on as they
// are. A writer can give up its dictionary halfway through a chunk, so each page decides anew.
//
// Pages hold only the values that are not NULL. They are decoded side by side, and then spread.
#pragma once

#include "formats/arrow/parquet.hpp"

#include <arrow/array.h>
#include <arrow/buffer_builder.h>
#include <arrow/util/bitmap_generate.h>
#include <parquet/column_page.h>
#include <parquet/encoding.h>
#include <parquet/exception.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

namespace formats
{

using Buffer = std::shared_ptr<arrow::ResizableBuffer>;

// Values decoded at a time, so that they stay in the nearest cache.
constexpr int step_rows = 1024;

inline void require(bool condition, const char *reason)
{
    if (!condition)
        throw parquet::ParquetException(reason);
}

template <typename Element> Buffer allocate(int64_t count, arrow::MemoryPool *memory)
{
    PARQUET_ASSIGN_OR_THROW(Buffer buffer,
                            arrow::AllocateResizableBuffer(count * sizeof(Element), memory));
    return buffer;
}

inline Buffer pack_bits(const uint8_t *bytes, int64_t count, arrow::MemoryPool *memory)
{
    Buffer bits = allocate<uint8_t>(count / 8 + 1, memory);
    arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, count,
                                          [&bytes] { return *bytes++ != 0; });
    return bits;
}

// Walks through the pages, and finds which rows are NULL. A subclass takes the values.
template <typename Physical> class PageWalker : public ChunkReader
{
  public:
    using Stored = typename Physical::c_type;

    PageWalker(const parquet::ColumnDescriptor &of_column,
               std::unique_ptr<parquet::PageReader> page_reader, arrow::MemoryPool *pool)
        : column(of_column), memory(pool), pages(std::move(page_reader))
    {
    }

    Array read(int64_t rows) final
    {
        begin(rows);
        validity = nullptr;
        present = 0;
        for (int64_t row = 0; row < rows;) {
            while (left_in_page == 0)
                turn_page();
            int count = static_cast<int>(std::min<int64_t>({rows - row, left_in_page, step_rows}));
            int values = column.max_definition_level() > 0 ? read_levels(row, count, rows) : count;
            if (values > 0)
                read_values(values);
            present += values;
            left_in_page -= count;
            row += count;
        }
        std::shared_ptr<arrow::ArrayData> data = finish(rows);
        data->buffers[0] = validity ? pack_bits(validity->data(), rows, memory) : nullptr;
        data->null_count = rows - present;
        return arrow::MakeArray(data);
    }

  protected:
    virtual void begin(int64_t rows) = 0;
    virtual void set_dictionary(int count) = 0;
    // Each adds to the `present` values so far.
    virtual void add_plain(int count) = 0;
    virtual void add_indexed(std::span<const int32_t> indices) = 0;
    // Leaves the first buffer, which marks the NULLs, to the caller.
    virtual std::shared_ptr<arrow::ArrayData> finish(int64_t rows) = 0;

    // The next values of a page that is not one of indices. Bytes last until the next call.
    void decode(Stored *values, int count)
    {
        require(decoder->Decode(values, count) == count, "a page has too few values");
    }

    // Moves the present values to their rows. Under a NULL lies `filler(values before it)`.
    template <typename Element, typename Filler>
    void spread(Element *values, int64_t rows, Filler filler) const
    {
        int64_t source = present;
        for (int64_t row = rows; source < row;) {
            row--;
            values[row] = validity->data()[row] ? values[--source] : filler(source);
        }
    }

    const parquet::ColumnDescriptor &column;
    arrow::MemoryPool *memory;
    int64_t present = 0;

  private:
    void turn_page()
    {
        decoder = nullptr;
        page = pages->NextPage();
        require(page != nullptr, "it has fewer rows than the footer states");
        if (page->type() == parquet::PageType::DICTIONARY_PAGE)
            open_dictionary(static_cast<const parquet::DictionaryPage &>(*page));
        else
            open_data(static_cast<const parquet::DataPage &>(*page));
    }

    void open_dictionary(const parquet::DictionaryPage &entries)
    {
        require(!index_decoder, "it has two dictionaries");
        dictionary_size = entries.num_values();
        require(dictionary_size >= 0 && dictionary_size / 8 <= entries.size(),
                "its dictionary is cut short");
        decoder = parquet::MakeTypedDecoder<Physical>(parquet::Encoding::PLAIN, &column, memory);
        decoder->SetData(dictionary_size, entries.data(), entries.size());
        set_dictionary(dictionary_size);
        index_decoder = parquet::MakeDictDecoder<parquet::Int32Type>(&column, memory);
    }

    void open_data(const parquet::DataPage &data)
    {
        left_in_page = data.num_values();
        int32_t start = open_levels(data);
        require(left_in_page >= 0 && start >= 0 && start <= data.size(), "a page is cut short");
        if (data.encoding() == parquet::Encoding::PLAIN_DICTIONARY ||
            data.encoding() == parquet::Encoding::RLE_DICTIONARY) {
            require(index_decoder != nullptr, "its dictionary is missing");
            index_decoder->SetData(left_in_page, data.data() + start, data.size() - start);
        } else {
            decoder = parquet::MakeTypedDecoder<Physical>(data.encoding(), &column, memory);
            values_start = start;
        }
    }

    // Returns where the page's values start.
    int32_t open_levels(const parquet::DataPage &data)
    {
        int16_t most = column.max_definition_level();
        if (data.type() == parquet::PageType::DATA_PAGE) {
            auto encoding =
                static_cast<const parquet::DataPageV1 &>(data).definition_level_encoding();
            return most > 0 ? levels.SetData(encoding, most, left_in_page, data.data(), data.size())
                            : 0;
        }
        const auto &second = static_cast<const parquet::DataPageV2 &>(data);
        int32_t before = second.repetition_levels_byte_length();
        int32_t length = second.definition_levels_byte_length();
        require(before >= 0 && length >= 0 && length <= data.size() - before,
                "a page is cut short");
        if (most > 0)
            levels.SetDataV2(length, most, left_in_page, data.data() + before);
        return before + length;
    }

    // Returns how many of the rows have a value.
    int read_levels(int64_t row, int count, int64_t rows)
    {
        int16_t defined[step_rows];
        require(levels.Decode(count, defined) == count, "a page has too few rows");
        int16_t values = 0;
        for (int index = 0; index < count; index++)
            values = static_cast<int16_t>(values + (defined[index] != 0));
        if (values < count && !validity) {
            validity = allocate<uint8_t>(rows, memory);
            std::memset(validity->mutable_data(), 1, rows);
        }
        if (values < count)
            std::transform(defined, defined + count, validity->mutable_data() + row,
                           [](int16_t level) { return level != 0; });
        return values;
    }

    // A decoder is given its page only now, since one that is all NULL may have no bytes for it.
    void read_values(int count)
    {
        if (decoder) {
            if (int32_t start = std::exchange(values_start, -1); start >= 0)
                decoder->SetData(left_in_page, page->data() + start, page->size() - start);
            add_plain(count);
            return;
        }
        int32_t indices[step_rows];
        require(index_decoder->DecodeIndices(count, indices) == count, "a page has too few values");
        uint32_t greatest = 0;
        for (int index = 0; index < count; index++)
            greatest = std::max(greatest, static_cast<uint32_t>(indices[index]));
        require(greatest < static_cast<uint32_t>(dictionary_size),
                "an index is outside its dictionary");
        add_indexed({indices, static_cast<size_t>(count)});
    }

    std::unique_ptr<parquet::PageReader> pages;
    std::shared_ptr<parquet::Page> page;
    int32_t left_in_page = 0, values_start = -1, dictionary_size = 0;
    parquet::LevelDecoder levels;
    std::unique_ptr<parquet::TypedDecoder<Physical>> decoder; // null in a page of indices
    std::unique_ptr<parquet::DictDecoder<parquet::Int32Type>> index_decoder;
    Buffer validity; // a byte for each row, once one is NULL
};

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

    void add_plain(int count) override
    {
        decode_to(values->mutable_data_as<Element>() + this->present, count);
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
    void decode_to(Texts &target, int count)
    {
        typename Physical::c_type stored[step_rows];
        this->decode(stored, count);
        int length = this->column.type_length();
        target.add(count, [&](size_t index) { return bytes_of(stored[index], length); });
    }

    void begin(int64_t rows) override
    {
        batch_rows = rows;
        codes = allocate<int32_t>(rows, this->memory);
    }

    void set_dictionary(int count) override
    {
        Texts entries(count, 0, this->memory);
        for (int done = 0; done < count; done += step_rows)
            decode_to(entries, std::min(count - done, step_rows));
        dictionary = std::make_shared<arrow::LargeBinaryArray>(entries.finish(type, count));
    }

    void add_entries(std::span<const int32_t> indices)
    {
        plain->add(indices.size(),
                   [&](size_t index) { return dictionary->GetView(indices[index]); });
    }

    void become_plain()
    {
        plain.emplace(batch_rows, last_bytes + last_bytes / 16, this->memory);
        add_entries({codes->data_as<int32_t>(), static_cast<size_t>(this->present)});
        codes = nullptr;
    }

    void add_plain(int count) override
    {
        if (!plain)
            become_plain();
        decode_to(*plain, count);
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
        return std::exchange(plain, std::nullopt)->finish(type, rows);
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
    std::optional<Texts> plain;
};

} // namespace formats
