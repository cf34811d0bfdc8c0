#include "core/eval/decoding/language_model.h"

#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/eval/ngram/corpus.h"
#include "core/train/run/run_folder.h"

namespace wavtune::eval {
namespace {

constexpr std::string_view kAlphabetFile = "alphabet.json";
constexpr std::string_view kAttributesFile = "attrs.json";
constexpr std::string_view kUnigramsFile = "unigrams.txt";
/// Hidden, since pyctcdecode refuses any other file, and any other key in the attributes.
constexpr std::string_view kOffFile = ".off";

/// Published folders often hold an ARPA file and the binary made from it, which loads faster.
fs::path ngramFileIn(const fs::path& folder) {
    for (const auto& endings : {std::array{".bin", ".binary"}, std::array{".arpa", ".arpa.gz"}}) {
        std::vector<fs::path> files;
        for (const fs::path& file : fs::directory_iterator(folder)) {
            const std::string name = file.filename();
            if (!name.starts_with('.') && (name.ends_with(endings[0]) || name.ends_with(endings[1])) &&
                name != "pytorch_model.bin" && name != "training_args.bin") {
                files.push_back(file);
            }
        }
        if (files.size() > 1) {
            throw InputError("{} holds {}; name one with --language_model", folder.string(),
                             countOf(std::ssize(files), "language model"));
        }
        if (!files.empty()) {
            return files.front();
        }
    }
    throw InputError("{} holds no .arpa, .bin or .binary language model; build one with `wavtune lm`",
                     folder.string());
}

BeamSettings readAttributes(const fs::path& file) {
    const Json attributes = readJsonObject(file);
    BeamSettings settings;
    BeamSettings::fields(settings, [&]<class Field>(const char* key, Field& field) {
        constexpr bool kIsFlag = std::is_same_v<Field, bool>;
        constexpr double kLargest = 100;
        const Json value = attributes.value(key, Json(field));
        if (kIsFlag ? !value.is_boolean() : !value.is_number() || std::abs(value.get<double>()) > kLargest) {
            throw InputError("{}: \"{}\" must be {}, not {:.40}", file.string(), key,
                             kIsFlag ? "true or false" : "a number from -100 to 100", toLine(value));
        }
        field = value;
    });
    return settings;
}

std::vector<std::string> readUnigrams(const fs::path& file, Reporter& reporter) {
    const std::string text = readTextFile(file, reporter);
    std::vector<std::string> words;
    for (LineReader lines(text, file); lines.next();) {
        words.emplace_back(trimmed(lines.line()));
    }
    return words;
}

/// pyctcdecode's names for the classes.
std::vector<std::string> alphabetOf(const speech::Vocabulary& vocabulary) {
    std::vector<std::string> labels = vocabulary.tokens();
    const speech::SpecialTokens& special = vocabulary.special();
    for (const auto& [token, label] :
         {std::pair(special.blank, ""), std::pair(special.delimiter, " "), std::pair(special.unknown, "⁇")}) {
        if (const std::optional<int64_t> id = vocabulary.find(token)) {
            labels[*id] = label;
        }
    }
    return labels;
}

}  // namespace

LanguageModel LanguageModel::load(const fs::path& path, Reporter& reporter) {
    std::error_code unreadable;
    if (!fs::is_directory(path, unreadable)) {
        return {.ngrams = std::make_shared<NgramModel>(path, reporter)};
    }
    const fs::path folder =
        fs::is_directory(path / kLanguageModelFolder) ? path / kLanguageModelFolder : path;
    LanguageModel model{.folder = folder, .isOn = !fs::exists(folder / kOffFile)};
    if (fs::exists(folder / kAttributesFile)) {
        model.settings = readAttributes(folder / kAttributesFile);
    }
    if (fs::exists(folder / kUnigramsFile)) {
        model.unigrams = readUnigrams(folder / kUnigramsFile, reporter);
    }
    model.ngrams = std::make_shared<NgramModel>(ngramFileIn(folder), reporter);
    return model;
}

void LanguageModel::save(const fs::path& modelFolder, const speech::Vocabulary& vocabulary) const {
    const fs::path target = modelFolder / kLanguageModelFolder;
    const auto writeSettings = [this](const fs::path& into) {
        if (!isOn) {
            writeFileAtomically(into / kOffFile,
                                "Its weights have not helped on held-out clips, so it is used only if "
                                "--language_model names it.\n");
        }
        writeJson(into / kAttributesFile, settings);
        if (isOn) {
            fs::remove(into / kOffFile);
        }
    };
    if (std::error_code missing; fs::equivalent(folder, target, missing)) {
        writeSettings(target);
    } else {
        // pyctcdecode wants these three files and no other.
        const PartialFile partial(modelFolder / ".language_model");
        const fs::path& staged = partial.path();
        fs::remove_all(staged);
        fs::create_directories(staged);
        ngrams->saveBinary(staged / fmt::format("{}gram.bin", ngrams->order()));
        writeFileAtomically(
            staged / kUnigramsFile,
            fmt::format("{}\n", fmt::join(unigrams.empty() ? ngrams->words() : unigrams, "\n")));
        writeSettings(staged);
        publishFolder(staged, target);
    }
    if (vocabulary.size() > 0) {
        writeJson(modelFolder / kAlphabetFile, {{"labels", alphabetOf(vocabulary)}, {"is_bpe", false}});
    }
}

fs::path ownLanguageModel(const fs::path& modelFolder, const speech::Vocabulary& vocabulary,
                          Reporter& reporter) {
    const fs::path home =
        fs::is_directory(modelFolder / kLanguageModelFolder) ? modelFolder : train::homeOfModel(modelFolder);
    fs::path folder = home / kLanguageModelFolder;
    if (modelFolder.empty() || !fs::is_directory(folder)) {
        return {};
    }
    if (fs::exists(folder / kOffFile)) {
        reporter.info(fmt::format(
            "{} has not helped on held-out clips, so it is not used unless --language_model names it.",
            folder.string()));
        return {};
    }
    if (!fs::exists(home / kAlphabetFile)) {
        return folder;
    }
    // Special tokens go by many names, and people fold the letters' case to suit their n-grams.
    const Json labels = readJsonObject(home / kAlphabetFile).value("labels", Json::array());
    const std::vector<std::string> own = alphabetOf(vocabulary);
    for (size_t id = 0; labels.is_array() && id < std::min(labels.size(), own.size()); ++id) {
        if (own[id] == vocabulary.tokens()[id] && toCodePoints(own[id]).size() == 1 &&
            (!labels[id].is_string() || lowerCased(labels[id].get<std::string>()) != lowerCased(own[id]))) {
            reporter.warning(
                fmt::format("The language model in {} was made for another vocabulary, so it is not used. "
                            "Make a new one with `wavtune lm`, or name it with --language_model.",
                            home.string()));
            return {};
        }
    }
    return folder;
}

}  // namespace wavtune::eval
