#pragma once

#include <optional>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune {

bool isGzipped(const fs::path& file);

/// Throws InputError if the file is damaged, or unpacks to more than `maxBytes`.
void gunzip(const fs::path& file, const fs::path& target, int64_t maxBytes);

/// The start of a file that may be gzipped; empty if it cannot be read.
std::string peekAtPackedText(const fs::path& file);

/// As readTextFile, but the file may be gzipped, as corpora and ARPA files often are.
std::string readPackedText(const fs::path& file, Reporter& reporter,
                           const std::optional<std::string>& encoding = {});

}  // namespace wavtune
