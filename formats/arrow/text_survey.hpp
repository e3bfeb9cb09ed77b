// The first of the two passes over text files. It checks every row, and finds
// how each file spells each of its columns.
#pragma once

#include "formats/arrow/text_input.hpp"
#include "formats/arrow/text_types.hpp"

namespace formats
{

using TextFiles = std::vector<std::unique_ptr<TextFile>>;

// Gives each file all of its names and its size, and returns the evidence of each under those.
std::vector<std::vector<Evidence>> survey(TextFiles &files, const ReadContext &context);

} // namespace formats
