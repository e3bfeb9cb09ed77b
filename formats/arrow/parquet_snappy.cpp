// Pages in Snappy. The library reads their headers and checks their sums as if they were not
// compressed, and they are then decompressed here.

#include "formats/arrow/parquet_pages.hpp"
#include "formats/arrow/snappy.hpp"

namespace formats
{
namespace
{

class SnappyPages : public parquet::PageReader
{
  public:
    SnappyPages(std::unique_ptr<parquet::PageReader> stored_pages, bool of_numbers,
                arrow::MemoryPool *memory)
        : stored(std::move(stored_pages)), holds_numbers(of_numbers),
          buffer(allocate<uint8_t>(0, memory))
    {
    }

    std::shared_ptr<parquet::Page> NextPage() override
    {
        std::shared_ptr<parquet::Page> page = stored->NextPage();
        if (!page)
            return nullptr;
        if (const auto *entries = dynamic_cast<const parquet::DictionaryPage *>(page.get()))
            return std::make_shared<parquet::DictionaryPage>(
                unpack(*page, 0), entries->num_values(), entries->encoding());
        if (const auto *first = dynamic_cast<const parquet::DataPageV1 *>(page.get()))
            return std::make_shared<parquet::DataPageV1>(
                unpack(*page, 0), first->num_values(), first->encoding(),
                first->definition_level_encoding(), first->repetition_level_encoding(),
                first->uncompressed_size());

        const auto &second = static_cast<const parquet::DataPageV2 &>(*page);
        int32_t definitions = second.definition_levels_byte_length();
        int32_t repetitions = second.repetition_levels_byte_length();
        if (!second.is_compressed())
            return page;
        return std::make_shared<parquet::DataPageV2>(
            unpack(*page, int64_t{definitions} + repetitions), second.num_values(),
            second.num_nulls(), second.num_rows(), second.encoding(), definitions, repetitions,
            second.uncompressed_size());
    }

    void set_max_page_header_size(uint32_t size) override
    {
        stored->set_max_page_header_size(size);
    }

  private:
    // The first `plain` bytes are not compressed. A page may have no others.
    std::shared_ptr<arrow::Buffer> unpack(const parquet::Page &page, int64_t plain)
    {
        require(plain >= 0 && plain <= page.size(), "a page is cut short");
        std::span<const uint8_t> input(page.data() + plain, page.data() + page.size());
        constexpr const char *malformed = "a page cannot be decompressed";
        size_t length = input.empty() ? 0 : require(take_snappy_length(input), malformed);
        require(length + plain <= INT32_MAX, malformed);
        PARQUET_THROW_NOT_OK(
            buffer->Resize(plain + static_cast<int64_t>(length), /*shrink_to_fit=*/false));
        uint8_t *output = std::copy_n(page.data(), plain, buffer->mutable_data());
        require(decompress_snappy(input, {output, length}, holds_numbers), malformed);
        return buffer;
    }

    std::unique_ptr<parquet::PageReader> stored;
    bool holds_numbers;
    Buffer buffer;
};

} // namespace

std::unique_ptr<parquet::PageReader>
open_snappy_pages(const std::shared_ptr<arrow::io::RandomAccessFile> &file,
                  const parquet::ColumnChunkMetaData &chunk,
                  const parquet::ColumnDescriptor &column, parquet::ReaderProperties properties)
{
    int64_t start = chunk.data_page_offset();
    if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0)
        start = std::min(start, chunk.dictionary_page_offset());
    // Old writers understated a chunk's length. Reading ends with its last value in any case.
    PARQUET_ASSIGN_OR_THROW(int64_t size, file->GetSize());
    require(start >= 0 && start < size, "it lies outside the file");
    auto stored = parquet::PageReader::Open(properties.GetStream(file, start, size - start),
                                            chunk.num_values(), parquet::Compression::UNCOMPRESSED,
                                            properties, column);
    return std::make_unique<SnappyPages>(std::move(stored),
                                         column.physical_type() != parquet::Type::BYTE_ARRAY,
                                         properties.memory_pool());
}

} // namespace formats
