#pragma once

#include <optional>
#include <string>

#include "core/speech/weights/weight_store.h"

// MMS keeps each language's adapters and head in a file of their own, beside the model's weights.
namespace wavtune::speech {

/// In the order of preference.
std::vector<std::string> adapterFileNames(const std::string& language);

/// Empty if the folder has none for that language, or the language is empty.
std::optional<fs::path> findAdapterFile(const fs::path& modelFolder, const std::string& language);

/// Copies the adapters and the head out of the folder's weights.
void writeAdapterFile(const fs::path& modelFolder, const std::string& language);

/// False if the folder's vocabularies and head are all for other languages.
bool speaksLanguage(const fs::path& weightsFolder, const fs::path& tokenizerFolder,
                    const std::string& language);

}  // namespace wavtune::speech
