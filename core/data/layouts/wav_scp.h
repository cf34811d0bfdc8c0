#pragma once

#include <string>
#include <string_view>

namespace wavtune::data {

/// The audio that the value of a wav.scp line stands for: a path, or a command that ends in `|`. No command
/// is ever run. One that only decodes, resamples or picks a channel gives its file, or that channel's
/// address; any other throws InputError.
std::string audioOfScpEntry(std::string_view entry);

}  // namespace wavtune::data
