#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavtune::config {

// Option values that have a syntax of their own. Each function throws InputError for other text.

/// "14GiB", "500 MB" or a number of bytes. The error names `option`.
int64_t parseByteCount(std::string_view text, std::string_view option);

/// The same for `--feature_cache_size`, which may be none.
int64_t parseCacheSize(std::string_view text);

/// Each GPU's bytes, from a list such as "4x16GiB" or "24GiB,2x16GiB".
std::vector<int64_t> parseGpuSizes(const std::string& gpus);

/// The two sides of FROM=TO, split at the first `=` after the first character.
std::pair<std::string, std::string> splitReplacement(std::string_view rule);

/// The code must be safe as part of a file's name.
void checkLanguageCode(const std::string& language);

}  // namespace wavtune::config
