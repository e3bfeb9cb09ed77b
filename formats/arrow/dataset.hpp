// What the readers of all formats share. Inside the module, failures are
// exceptions; module.cpp turns them into error values.
#pragma once

#include "formats/module.h"

#include <arrow/record_batch.h>
#include <arrow/result.h>
#include <arrow/type.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace formats
{

// A batch holds at most about this many rows, and bytes of its file.
constexpr int64_t batch_row_limit = 1 << 17;
constexpr int64_t batch_byte_limit = 1 << 25;

using Batch = std::shared_ptr<arrow::RecordBatch>;
using Schema = std::shared_ptr<arrow::Schema>;

struct Failure : std::runtime_error {
    Failure(ErrorKind failure_kind, const std::string &message, std::string failure_hint = {})
        : std::runtime_error(message), kind(failure_kind), hint(std::move(failure_hint))
    {
    }
    ErrorKind kind;
    std::string hint;
};

[[noreturn]] inline void fail_to_read(const std::string &path, const std::string &reason,
                                      const std::string &hint = {})
{
    throw Failure(ERROR_FILE, "cannot read \"" + path + "\": " + reason, hint);
}

inline void check(const arrow::Status &status, const std::string &path)
{
    if (status.IsOutOfMemory())
        throw std::bad_alloc();
    if (!status.ok())
        fail_to_read(path, status.message().substr(0, status.message().find('\n')));
}

template <typename Value> Value check(arrow::Result<Value> result, const std::string &path)
{
    check(result.status(), path);
    return std::move(result).ValueUnsafe();
}

inline void check_cancelled(const ReadContext &context)
{
    if (context.is_cancelled(context.context))
        throw Failure(ERROR_CANCELLED, "the query was cancelled");
}

// Rows that can be decoded while other pieces are: a row group, or a CSV file.
struct Piece {
    virtual ~Piece() = default;
    // Null after the last batch.
    virtual Batch next() = 0;
    // Whether `next` is already known to have no more rows.
    [[nodiscard]] virtual bool finished() const = 0;
};

// The pieces of a dataset, in order.
struct Scan {
    virtual ~Scan() = default;
    // Null after the last piece.
    virtual std::unique_ptr<Piece> next() = 0;
};

// Makes names distinct without regard to case, and gives one to a column that has none.
std::vector<std::string> distinct_names(const std::vector<std::string> &names);
// Where each field of `wanted` is among the columns of one file.
std::vector<int> match_columns(const arrow::Schema &wanted, const std::vector<std::string> &names,
                               const std::string &path);

std::unique_ptr<Dataset> open_parquet(std::vector<std::string> paths);
std::unique_ptr<Dataset> open_csv(std::vector<std::string> paths, char delimiter, bool all_text,
                                  const ReadContext &context);

} // namespace formats

struct Dataset {
    virtual ~Dataset() = default;
    // `selected` has some of the fields of `schema`.
    [[nodiscard]] virtual std::unique_ptr<formats::Scan> scan(formats::Schema selected) const = 0;

    std::vector<std::string> paths;
    formats::Schema schema;
};
