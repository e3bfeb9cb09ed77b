// The types of CSV columns. A column gets a type only if every one of its
// fields is exactly a value of that type, and is text otherwise.
#pragma once

#include <arrow/array/builder_base.h>
#include <arrow/type.h>

#include <string_view>

namespace formats
{

std::string_view trim(std::string_view field);

// What the fields seen so far could all be.
class TypeEvidence
{
  public:
    void observe(std::string_view field);
    [[nodiscard]] std::shared_ptr<arrow::DataType> type() const;

  private:
    void observe_number(std::string_view field);

    bool seen_value = false;
    bool boolean = true, integer = true, real = true, decimal = true;
    bool date = true, timestamp = true, instant = true, time = true;
    bool has_point = false;
    size_t whole_digits = 0, fraction_digits = 0;
};

// Appends a field to a builder of a type that TypeEvidence gave. An empty field
// is NULL, unless it is quoted and the column is text.
arrow::Status append_field(arrow::ArrayBuilder &builder, arrow::Type::type type,
                           std::string_view field, bool quoted);

} // namespace formats
