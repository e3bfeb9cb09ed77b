// The connection's memory and threads, in the forms that C++ expects. Arrow's own pools
// belong to the whole process, which may be using them through pyarrow, and are left alone.

#include "formats/arrow/dataset.hpp"

namespace formats
{

arrow::Status Memory::Allocate(int64_t size, int64_t alignment, uint8_t **out)
{
    *out = nullptr;
    return Reallocate(0, size, alignment, out);
}

// The pool's blocks have the alignment that Arrow asks for.
arrow::Status Memory::Reallocate(int64_t old_size, int64_t new_size, int64_t /*alignment*/,
                                 uint8_t **block)
{
    void *resized = context.resize(context.context, *block, static_cast<size_t>(new_size));
    // Some of Arrow aborts on a failed status, or ignores it, but all of it unwinds.
    if (!resized)
        throw std::bad_alloc();
    *block = static_cast<uint8_t *>(resized);
    counts.DidReallocateBytes(old_size, new_size);
    return arrow::Status::OK();
}

void Memory::Free(uint8_t *block, int64_t size, int64_t /*alignment*/)
{
    context.release(context.context, block);
    counts.DidFreeBytes(size);
}

int64_t Memory::bytes_allocated() const
{
    return counts.bytes_allocated();
}

int64_t Memory::total_bytes_allocated() const
{
    return counts.total_bytes_allocated();
}

int64_t Memory::num_allocations() const
{
    return counts.num_allocations();
}

std::string Memory::backend_name() const
{
    return "tqpc";
}

void in_parallel(const ReadContext &context, size_t count, const std::function<void(size_t)> &work)
{
    struct Tasks {
        const std::function<void(size_t)> &work;
        std::vector<std::exception_ptr> failures;
    } tasks{work, std::vector<std::exception_ptr>(count)};

    auto run = [](void *untyped, int /*worker*/, int64_t index) noexcept {
        auto *own = static_cast<Tasks *>(untyped);
        try {
            own->work(static_cast<size_t>(index));
            return true;
        } catch (...) {
            own->failures[index] = std::current_exception();
            return false;
        }
    };
    context.run_tasks(context.context, static_cast<int64_t>(count), run, &tasks);
    for (const std::exception_ptr &failure : tasks.failures)
        if (failure)
            std::rethrow_exception(failure);
}

} // namespace formats
