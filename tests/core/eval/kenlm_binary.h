#pragma once

#include <string>

namespace wavtune::test {

enum class KenLmStructure { Probing, Trie };

/// What KenLM's build_binary does.
void writeKenLmBinary(const std::string& arpa, const std::string& binary, KenLmStructure structure,
                      bool withWords = true);

}  // namespace wavtune::test
