#include "core/eval/ngram/ngram_model.h"

#include <algorithm>
#include <optional>

#include <fcntl.h>
#include <lm/enumerate_vocab.hh>
#include <lm/model.hh>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/eval/ngram/arpa.h"

namespace wavtune::eval {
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

lm::ngram::Config quietKenLmConfig() {
    lm::ngram::Config config;
    config.messages = nullptr;
    config.show_progress = false;
    config.unknown_missing = lm::SILENT;
    config.sentence_marker_missing = lm::SILENT;
    config.positive_log_probability = lm::SILENT;
    return config;
}

/// KenLM's message starts with a line about its own source, and for an ARPA file ends with a byte offset.
InputError refusalOf(const fs::path& file, std::string_view arpa, std::string_view message) {
    constexpr std::string_view kOffsetLabel = " Byte: ";
    std::string place;
    if (const size_t label = message.rfind(kOffsetLabel); label != std::string_view::npos && !arpa.empty()) {
        const size_t offset = parseNumber<size_t>(message.substr(label + kOffsetLabel.size())).value_or(1);
        place = fmt::format(" near line {}", std::ranges::count(arpa.substr(0, offset), '\n') + 1);
        message = message.substr(0, label);
    }
    return InputError("{} is not a sound language model{}; build or download it again. KenLM says: {:.300}",
                      file.string(), place, printable(message.substr(message.find('\n') + 1)));
}

}  // namespace

struct NgramModel::Loaded {
    void read(bool listsWords) {
        WordCollector collector;
        lm::ngram::Config config = quietKenLmConfig();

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
    if (!loaded_->isBinary) {
        requireBelievableCounts(file);
    }
    if (loaded_->tryToRead()) {
        return;
    }
    // A binary file may have been built without its words, and an ARPA file by CMU Sphinx's tools.
    std::string arpa;
    if (!loaded_->isBinary) {
        arpa = tidyArpa(file, reporter);
        loaded_->file = fs::path(loaded_->tidied.emplace().path()) / "tidy.arpa";
        writeAll(openFile(loaded_->file, O_WRONLY | O_CREAT), arpa, loaded_->file);
    }
    try {
        loaded_->read(!loaded_->isBinary);
    } catch (const util::Exception& error) {
        throw refusalOf(file, arpa, error.what());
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

void NgramModel::saveBinary(const fs::path& binary) const {
    if (isBinary()) {
        fs::copy_file(file(), binary);
        return;
    }
    lm::ngram::Config config = quietKenLmConfig();
    config.write_mmap = binary.c_str();
    config.write_method =
        lm::ngram::Config::WRITE_AFTER;  // A full disk would crash a write through a mapping.
    const std::unique_ptr<lm::base::Model> written(lm::ngram::LoadVirtual(file().c_str(), config));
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

}  // namespace wavtune::eval
