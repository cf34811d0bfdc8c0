#include "core/eval/ngram/ngram_model.h"

#include <optional>

#include <fcntl.h>
#include <lm/enumerate_vocab.hh>
#include <lm/model.hh>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_folder.h"
#include "core/eval/ngram/arpa.h"

namespace wavtune {
namespace {

static_assert(KENLM_MAX_ORDER == kMaxNgramOrder && sizeof(lm::ngram::State) <= sizeof(NgramModel::Context));

constexpr std::string_view kKenLmMagic = "mmap lm http://";

struct WordCollector : lm::EnumerateVocab {
    void Add(lm::WordIndex /*index*/, const StringPiece& piece) override {
        if (const std::string_view word(piece.data(), piece.size()); !isNgramMarker(word)) {
            words.emplace_back(word);
        }
    }
    std::vector<std::string> words;
};

/// KenLM's messages start with a line that gives their place in its source.
std::string reasonOf(const util::Exception& error) {
    const std::string_view message = error.what();
    return fmt::format("{:.300}", printable(message.substr(message.find('\n') + 1)));
}

}  // namespace

struct NgramModel::Loaded {
    void read(bool listsWords) {
        WordCollector collector;
        lm::ngram::Config config;
        config.messages = nullptr;
        config.show_progress = false;
        config.unknown_missing = lm::SILENT;
        config.sentence_marker_missing = lm::SILENT;
        config.positive_log_probability = lm::SILENT;
        config.enumerate_vocab = listsWords ? &collector : nullptr;
        try {
            model.reset(lm::ngram::LoadVirtual(file.c_str(), config));
        } catch (const util::ErrnoException& error) {
            if (error.Error() == ENOMEM) {  // The file is not to blame.
                throw std::bad_alloc();
            }
            throw;
        }
        words = std::move(collector.words);
    }

    bool tryToRead() {
        try {
            read(true);
            return true;
        } catch (const std::exception&) {
            return false;
        }
    }

    fs::path file;
    bool isBinary = false;
    std::optional<TemporaryFolder> tidied;
    std::unique_ptr<lm::base::Model> model;
    std::vector<std::string> words;
};

NgramModel::NgramModel(const fs::path& file, Reporter& reporter) : loaded_(std::make_unique<Loaded>()) {
    const FileDescriptor input = openRegularFile(file).descriptor;
    loaded_->file = file;
    loaded_->isBinary = readAt(input, 0, kKenLmMagic.size()) == kKenLmMagic;
    if ((loaded_->isBinary || hasBelievableCounts(file)) && loaded_->tryToRead()) {
        return;
    }
    if (!loaded_->isBinary) {
        loaded_->file = fs::path(loaded_->tidied.emplace().path()) / "tidy.arpa";
        tidyArpa(file, loaded_->file, reporter);
    }
    try {
        loaded_->read(!loaded_->isBinary);
    } catch (const util::Exception& error) {
        throw InputError("{} is not a sound language model; build or download it again. KenLM says: {}",
                         file.string(), reasonOf(error));
    }
}

NgramModel::~NgramModel() = default;

int NgramModel::order() const {
    return loaded_->model->Order();
}

bool NgramModel::isBinary() const {
    return loaded_->isBinary;
}

const fs::path& NgramModel::file() const {
    return loaded_->file;
}

const std::vector<std::string>& NgramModel::words() const {
    return loaded_->words;
}

NgramModel::WordId NgramModel::find(std::string_view word) const {
    return loaded_->model->BaseVocabulary().Index(StringPiece(word.data(), word.size()));
}

NgramModel::Context NgramModel::sentenceStart() const {
    Context context;
    loaded_->model->BeginSentenceWrite(&context);
    return context;
}

NgramModel::Context NgramModel::noContext() const {
    Context context;
    loaded_->model->NullContextWrite(&context);
    return context;
}

NgramModel::Step NgramModel::score(const Context& context, WordId word) const {
    Step step;
    const lm::FullScoreReturn result = loaded_->model->BaseFullScore(&context, word, &step.context);
    step.log10Probability = result.prob;
    step.matchedWords = result.ngram_length;
    return step;
}

float NgramModel::scoreSentenceEnd(const Context& context) const {
    return score(context, loaded_->model->BaseVocabulary().EndSentence()).log10Probability;
}

uint64_t NgramModel::hashOf(const Context& context) {
    return hash_value(*reinterpret_cast<const lm::ngram::State*>(context.bytes.data()));
}

double NgramModel::scoreSentence(std::span<const WordId> words) const {
    Step step{.context = sentenceStart()};
    double total = 0;
    for (const WordId word : words) {
        step = score(step.context, word);
        total += step.log10Probability;
    }
    return total + scoreSentenceEnd(step.context);
}

}  // namespace wavtune
