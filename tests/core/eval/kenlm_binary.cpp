#include "tests/core/eval/kenlm_binary.h"

#include <memory>

#include <lm/model.hh>

namespace wavtune::test {

void writeKenLmBinary(const std::string& arpa, const std::string& binary, KenLmStructure structure,
                      bool withWords) {
    lm::ngram::Config config;
    config.messages = nullptr;
    config.write_mmap = binary.c_str();
    config.include_vocab = withWords;
    const std::unique_ptr<lm::base::Model> model(lm::ngram::LoadVirtual(
        arpa.c_str(), config, structure == KenLmStructure::Trie ? lm::ngram::TRIE : lm::ngram::PROBING));
}

}  // namespace wavtune::test
