// The bytes of a Parquet page, as they are put together.
#pragma once

#include <arrow/stl_allocator.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace formats
{

// A vector in the connection's memory, whose new elements are left as they are.
template <typename Element> struct PoolAllocator : arrow::stl::allocator<Element> {
    using arrow::stl::allocator<Element>::allocator;

    // NOLINTNEXTLINE(readability-identifier-naming): the standard library's name
    template <typename Other> struct rebind {
        using other = PoolAllocator<Other>; // NOLINT(readability-identifier-naming)
    };

    using arrow::stl::allocator<Element>::construct;
    void construct(Element * /*place*/)
    {
    }
};

template <typename Element> struct PoolVector : std::vector<Element, PoolAllocator<Element>> {
    explicit PoolVector(arrow::MemoryPool *memory)
        : std::vector<Element, PoolAllocator<Element>>(PoolAllocator<Element>(memory))
    {
    }

    // Returns the first of the new elements.
    Element *extend(size_t count)
    {
        this->resize(this->size() + count);
        return this->data() + this->size() - count;
    }
};

class PageBytes : public PoolVector<uint8_t>
{
  public:
    using PoolVector::PoolVector;

    void add(const void *bytes, size_t count)
    {
        std::copy_n(static_cast<const uint8_t *>(bytes), count, extend(count));
    }

    // `width` bits of each, from the lowest bit up, in whole groups of eight.
    template <typename Number> void add_packed(std::span<const Number> numbers, int width)
    {
        size_t bytes = (numbers.size() + 7) / 8 * static_cast<size_t>(width);
        uint8_t *next = extend(bytes + sizeof(uint64_t)), *end = next + bytes;
        uint64_t pending = 0;
        int bits = 0;
        for (uint64_t number : numbers) {
            pending |= number << bits;
            bits += width;
            if (bits >= 32) {
                std::memcpy(next, &pending, sizeof(uint32_t));
                next += sizeof(uint32_t), pending >>= 32, bits -= 32;
            }
        }
        for (; next < end; pending >>= 8)
            *next++ = static_cast<uint8_t>(pending);
        resize(size() - sizeof(uint64_t));
    }

    // Parquet's mix of runs and packed bits. Only whole blocks make a run, which is quick to test
    // and leaves little for compression to find.
    template <typename Number> void add_runs(std::span<const Number> numbers, int width)
    {
        while (!numbers.empty()) {
            size_t count = run_length(numbers);
            if (count > 0) {
                add_run(numbers[0], count, width);
            } else {
                do
                    count = std::min(count + block, numbers.size());
                while (count < numbers.size() && run_length(numbers.subspan(count), 1) == 0);
                add_varying((count + 7) / 8 << 1 | 1);
                add_packed(numbers.first(count), width);
            }
            numbers = numbers.subspan(count);
        }
    }

    void add_run(uint32_t number, size_t count, int width)
    {
        add_varying(count << 1);
        add(&number, static_cast<size_t>(width + 7) / 8);
    }

  private:
    static constexpr size_t block = 32;

    // It is all the numbers, or whole blocks of them.
    template <typename Number>
    static size_t run_length(std::span<const Number> numbers, size_t most_blocks = SIZE_MAX)
    {
        size_t length = 0;
        for (; length < numbers.size() && most_blocks > 0; most_blocks--) {
            size_t count = std::min(block, numbers.size() - length);
            Number differences = 0;
            for (Number number : numbers.subspan(length, count))
                differences |= number ^ numbers[0];
            if (differences != 0)
                break;
            length += count;
        }
        return length;
    }

    void add_varying(size_t number)
    {
        for (; number >= 0x80; number >>= 7)
            push_back(static_cast<uint8_t>(number | 0x80));
        push_back(static_cast<uint8_t>(number));
    }
};

} // namespace formats
