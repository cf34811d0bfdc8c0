#include "core/launch/hf/local_corpus.h"

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"

namespace wavtune::launch {
namespace {

/// Enough for `downloads/cv-corpus-17.0-2024-03-15/tr`.
constexpr int kCorpusSearchDepth = 3;
/// The current folder may be a home folder, or hold a million recordings.
constexpr int kMostEntriesPerFolder = 2000;
constexpr size_t kMostFoldersPerLevel = 5000;

/// The `locale` of a Common Voice table's first row; empty if it has none.
std::string localeOfTable(const fs::path& table) {
    const std::string start = peekAtTextFile(table);
    LineReader lines(start, table);
    const std::vector<std::string_view> names = cutAt(lines.next() ? lines.line() : "", '\t');
    const std::vector<std::string_view> cells = cutAt(lines.next() ? lines.line() : "", '\t');
    const auto column = static_cast<size_t>(std::ranges::find(names, "locale") - names.begin());
    return column < std::min(names.size(), cells.size()) ? std::string(cells[column]) : "";
}

/// By the folder's name, or, as it may have been renamed, by its rows.
bool isReleaseOf(const fs::path& folder, const std::string& language) {
    std::error_code unreadable;
    return fs::is_directory(folder / "clips", unreadable) &&
           std::ranges::any_of(std::array{"train.tsv", "validated.tsv"}, [&](const char* name) {
               return fs::is_regular_file(folder / name, unreadable) &&
                      (folder.filename() == language || localeOfTable(folder / name) == language);
           });
}

void addSubfolders(const fs::path& folder, std::vector<fs::path>& found) {
    std::error_code unreadable;
    fs::directory_iterator entry(folder, unreadable);
    for (int seen = 0; entry != fs::directory_iterator() && seen < kMostEntriesPerFolder; ++seen) {
        const std::string name = entry->path().filename();
        if (!name.starts_with('.') && name != "clips" && found.size() < kMostFoldersPerLevel &&
            entry->is_directory(unreadable)) {
            found.push_back(entry->path());
        }
        entry.increment(unreadable);
    }
}

/// A delta holds only what was added since the release before.
bool isLesserRelease(const fs::path& one, const fs::path& other) {
    const auto isDelta = [](const fs::path& path) {
        return path.parent_path().filename().native().find("delta") != std::string::npos;
    };
    return isDelta(one) != isDelta(other) ? isDelta(one) : strverscmp(one.c_str(), other.c_str()) < 0;
}

std::optional<fs::path> findRelease(const fs::path& root, const std::string& language) {
    std::vector<fs::path> level = {root};
    for (int depth = 0; depth <= kCorpusSearchDepth; ++depth) {
        std::vector<fs::path> releases;
        std::vector<fs::path> below;
        for (const fs::path& folder : level) {
            if (isReleaseOf(folder, language)) {
                releases.push_back(folder);
            } else if (depth < kCorpusSearchDepth) {
                addSubfolders(folder, below);
            }
        }
        if (!releases.empty()) {
            return std::ranges::max(releases, isLesserRelease);
        }
        level = std::move(below);
    }
    return std::nullopt;
}

void useRelease(config::Options& options, const fs::path& release) {
    options.set("dataset_name", release.string());
    if (fs::path(options.text("dataset_name")).filename() != options.text("dataset_config_name")) {
        options.set("dataset_config_name", nullptr);
    }
}

/// `isOnHub`: the name is of a copy that can still be fetched.
void locateCommonVoice(config::Options& options, bool isOnHub, Reporter& reporter) {
    const std::string language = options.text("dataset_config_name");
    std::vector<std::string> roots = {options.text("data_dir"), environmentValue("WAVTUNE_DATA"),
                                      fs::current_path()};
    std::erase(roots, "");
    for (const std::string& root : roots) {
        if (const std::optional<fs::path> release = findRelease(root, language)) {
            useRelease(options, *release);
            reporter.info(fmt::format("Common Voice {}: {}", language, options.text("dataset_name")));
            return;
        }
    }
    if (!isOnHub) {
        throw InputError(
            "there is no Common Voice release of the language {:.40} under {}. Download it from "
            "https://commonvoice.mozilla.org/datasets, unpack it, and give that folder as --data_dir or in "
            "WAVTUNE_DATA; for another corpus, give --dataset_name",
            language, fmt::join(roots, " or "));
    }
}

}  // namespace

void locateCorpus(config::Options& options, Reporter& reporter) {
    const fs::path name = options.text("dataset_name");
    std::error_code unreadable;
    const bool isHere = fs::exists(name, unreadable);
    const bool hasOwner = name.has_parent_path() && name.parent_path() != "mozilla-foundation";
    const bool namesCommonVoice =
        name.empty() ? !options.has("train_file") && !options.has("eval_file")
                     : name.is_relative() && name.filename().native().starts_with("common_voice");
    const bool hasLanguage = options.has("dataset_config_name");
    if (hasLanguage && namesCommonVoice) {
        locateCommonVoice(options, hasOwner, reporter);
    } else if (options.has("data_dir") && !isHere && !name.has_parent_path() && !options.has("train_file")) {
        options.set("dataset_name", options.value("data_dir"));
        reporter.info(fmt::format("The corpus is read from {}.", options.text("data_dir")));
    } else if (hasLanguage && isHere && isReleaseOf(name, options.text("dataset_config_name"))) {
        useRelease(options, name);
    } else if (options.has("data_dir") && !isHere) {
        reporter.warning("--data_dir has no effect here; give a corpus's folder as --dataset_name.");
    }
    options.set("data_dir", nullptr);
}

}  // namespace wavtune::launch
