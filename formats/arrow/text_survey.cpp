// Each thread reads the next chunk under a lock, and examines it outside. What
// they find is merged in the order of the chunks, so that the columns' order,
// the examples in messages and the first error do not depend on timing.

#include "formats/arrow/text_survey.hpp"

#include <mutex>
#include <unordered_map>

namespace formats
{
namespace
{

// Of some rows of one file.
struct Findings {
    // Starts on each name that has no evidence yet.
    void extend(const std::vector<std::string> &all_names, const TextOptions &options)
    {
        for (size_t column = names.size(); column < all_names.size(); column++) {
            names.push_back(all_names[column]);
            evidence.emplace_back(options, options.declared_type(names.back(), column));
        }
    }

    void merge(const Findings &later)
    {
        row_count += later.row_count;
        byte_count += later.byte_count;
        if (later.names.empty())
            return;
        std::unordered_map<std::string, size_t> positions;
        for (const std::string &name : names)
            positions.emplace(name, positions.size());
        for (size_t column = 0; column < later.names.size(); column++) {
            if (auto found = positions.find(later.names[column]); found != positions.end()) {
                evidence[found->second].merge(later.evidence[column]);
            } else {
                names.push_back(later.names[column]);
                evidence.push_back(later.evidence[column]);
            }
        }
    }

    std::vector<std::string> names;
    std::vector<Evidence> evidence;
    size_t row_count = 0, byte_count = 0;
};

Findings examine(const TextFile &file, Chunk &chunk, arrow::MemoryPool *pool)
{
    file.check_encoding(chunk.view());
    Findings findings;
    std::unique_ptr<Rows> rows = file.split(chunk, pool);
    findings.byte_count = chunk.text.size();
    while (size_t count = rows->next_block()) {
        findings.row_count += count;
        findings.extend(rows->names, file.options);
        for (size_t column = 0; column < findings.evidence.size(); column++)
            if (Evidence &evidence = findings.evidence[column];
                file.may_nest || !evidence.is_text())
                evidence.observe(rows->fields(column));
    }
    return findings;
}

class Survey
{
  public:
    Survey(const TextFiles &text_files, const ReadContext &read_context)
        : findings(text_files.size()), files(text_files), context(read_context), memory(context)
    {
        for (size_t file = 0; file < files.size(); file++)
            findings[file].extend(files[file]->names, files[file]->options);
    }

    void work()
    {
        for (bool more = true; more;) {
            Outcome outcome;
            size_t number = 0;
            try {
                more = examine_next(number, outcome);
            } catch (...) {
                outcome.failure = std::current_exception();
            }
            report(number, std::move(outcome));
        }
    }

    std::vector<Findings> findings;
    std::exception_ptr failure;

  private:
    struct Outcome {
        size_t file = 0;
        Findings findings;
        std::exception_ptr failure;
    };

    bool examine_next(size_t &number, Outcome &outcome)
    {
        std::unique_lock lock(reading);
        number = taken++;
        std::optional<Chunk> chunk = has_failed ? std::nullopt : next_chunk();
        if (!chunk)
            return false;
        outcome.file = current;
        lock.unlock();

        const TextFile &file = *files[outcome.file];
        outcome.findings = file.locate(chunk->view(), chunk->offset,
                                       [&] { return examine(file, *chunk, &memory); });
        return true;
    }

    std::optional<Chunk> next_chunk()
    {
        // Set first, so that after an exception no other thread uses the reader.
        has_failed = true;
        check_cancelled(context);
        std::optional<Chunk> chunk;
        for (; current < files.size(); current++) {
            if (!reader)
                reader.emplace(*files[current],
                               context.memory_limit / 4 / static_cast<size_t>(context.threads),
                               &memory);
            chunk = reader->next();
            if (chunk)
                break;
            reader.reset();
        }
        has_failed = false;
        return chunk;
    }

    void report(size_t number, Outcome outcome)
    {
        if (outcome.failure) {
            std::scoped_lock lock(reading);
            has_failed = true;
        }
        std::scoped_lock lock(merging);
        waiting.emplace(number, std::move(outcome));
        while (auto next = waiting.extract(merged)) {
            if (!failure)
                failure = next.mapped().failure;
            findings[next.mapped().file].merge(next.mapped().findings);
            merged++;
        }
    }

    const TextFiles &files;
    const ReadContext &context;
    Memory memory;

    std::mutex reading;
    std::optional<ChunkReader> reader;
    size_t current = 0, taken = 0;
    bool has_failed = false;

    std::mutex merging;
    std::map<size_t, Outcome> waiting;
    size_t merged = 0;
};

} // namespace

std::vector<std::vector<Evidence>> survey(TextFiles &files, const ReadContext &context)
{
    Survey all(files, context);
    in_parallel(context, static_cast<size_t>(context.threads), [&](size_t) { all.work(); });
    if (all.failure)
        std::rethrow_exception(all.failure);

    std::vector<std::vector<Evidence>> evidence;
    for (Findings &findings : all.findings) {
        TextFile &file = *files[evidence.size()];
        file.names = std::move(findings.names);
        file.row_count = findings.row_count;
        file.byte_count = findings.byte_count;
        evidence.push_back(std::move(findings.evidence));
    }
    return evidence;
}

} // namespace formats
