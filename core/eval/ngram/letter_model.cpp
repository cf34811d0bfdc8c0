#include "core/eval/ngram/letter_model.h"

#include <fmt/ranges.h>

#include "core/base/temporary_files.h"
#include "core/eval/ngram/kneser_ney.h"

namespace wavtune::eval {

LetterModel::LetterModel(const speech::Vocabulary& vocabulary, std::span<const std::string> texts) {
    const std::optional<int64_t> space = vocabulary.find(vocabulary.special().delimiter);
    TextCorpus corpus;
    for (const std::string& text : texts) {
        std::vector<int64_t> ids = vocabulary.encode(text);
        if (space) {  // The last word ends as every other does.
            ids.push_back(*space);
        }
        corpus.add(fmt::format("{}", fmt::join(ids, " ")));
    }
    const TemporaryFolder folder;
    const fs::path file = fs::path(folder.path()) / "letters.arpa";
    writeKneserNeyModel(corpus, kMaxNgramOrder, file);
    SilentReporter silent;
    ngrams_ = std::make_unique<NgramModel>(file, silent);
    for (int64_t id = 0; id < vocabulary.size(); ++id) {
        words_.push_back(ngrams_->find(std::to_string(id)));
    }
}

}  // namespace wavtune::eval
