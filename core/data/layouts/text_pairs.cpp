#include "core/data/layouts/text_pairs.h"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>

#include "core/base/folders.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {

namespace {

struct PairedFolder {
    FolderNames names;                                   ///< less the recordings
    std::vector<std::string> steps;                      ///< from the root
    std::unordered_map<std::string, size_t> recordings;  ///< by stem
};

/// The names in which two paths differ, if that is one at most on each side.
std::optional<std::pair<std::string, std::string>> differingNames(std::span<const std::string> one,
                                                                  std::span<const std::string> other) {
    while (!one.empty() && !other.empty() && one.front() == other.front()) {
        one = one.subspan(1);
        other = other.subspan(1);
    }
    while (!one.empty() && !other.empty() && one.back() == other.back()) {
        one = one.first(one.size() - 1);
        other = other.first(other.size() - 1);
    }
    if (one.size() > 1 || other.size() > 1) {
        return std::nullopt;
    }
    return std::pair(one.empty() ? "" : one.front(), other.empty() ? "" : other.front());
}

PairedFolder takeRecordings(const FolderNames& names, const fs::path& root, Pairing& pairing) {
    PairedFolder folder{{names.path}};
    for (const fs::path& step : names.path.lexically_relative(root)) {
        if (step != ".") {
            folder.steps.push_back(step);
        }
    }
    std::map<std::string, std::string> byStem;
    for (const std::string& name : names.files) {
        if (!isAudioName(name)) {
            folder.names.files.push_back(name);
        } else if (std::string& chosen = byStem[name.substr(0, name.rfind('.'))];
                   extensionOf(chosen) != ".wav") {
            chosen = name;
        }
    }
    for (const auto& [stem, name] : byStem) {
        folder.recordings[stem] = pairing.recordings.size();
        pairing.recordings.push_back({names.path / name});
    }
    return folder;
}

}  // namespace

Pairing pairByName(const fs::path& root) {
    Pairing pairing;
    std::vector<PairedFolder> folders;
    walkFolders(root, kMaxRecordingDepth, [&](const FolderNames& names) {
        folders.push_back(takeRecordings(names, root, pairing));
        return Walk::Deeper;
    });
    std::unordered_map<std::string_view, std::vector<const PairedFolder*>> foldersOfStem;
    for (const PairedFolder& folder : folders) {
        for (const auto& [stem, index] : folder.recordings) {
            foldersOfStem[stem].push_back(&folder);
        }
    }

    // Returns whether a recording has that stem.
    const auto pairWith = [&](const PairedFolder& folder, const std::string& name, size_t dot) {
        const std::string stem = name.substr(0, dot);
        const auto named = foldersOfStem.find(stem);
        if (named == foldersOfStem.end()) {
            return false;
        }
        // A text among recordings is never another folder's, as that may be another speaker's.
        std::vector<const PairedFolder*> owners;
        if (folder.recordings.contains(stem)) {
            owners = {&folder};
        } else if (folder.recordings.empty()) {
            std::ranges::copy_if(named->second, std::back_inserter(owners), [&](const PairedFolder* other) {
                return differingNames(folder.steps, other->steps).has_value();
            });
        }
        if (owners.size() == 1) {
            const auto [own, audios] =
                differingNames(folder.steps, owners.front()->steps).value_or(std::pair("", ""));
            std::string kind = lowerCased(name.substr(dot + 1));
            if (owners.front() != &folder) {
                kind.insert(0, (own.empty() ? ".." : own) + '/');
            }
            Pairing::Recording& recording = pairing.recordings[owners.front()->recordings.at(stem)];
            pairing.counts[kind] += recording.texts.emplace(kind, folder.names.path / name).second ? 1 : 0;
            recording.audioFolder = audios.empty() ? recording.audioFolder : audios;
        }
        return true;
    };
    for (const PairedFolder& folder : folders) {
        for (const std::string& name : folder.names.files) {
            // The suffix may have dots of its own, as in 1.wav.trn.
            size_t dot = name.rfind('.');
            while (dot != std::string::npos && dot > 0 && !pairWith(folder, name, dot)) {
                dot = name.rfind('.', dot - 1);
            }
        }
    }
    return pairing;
}

}  // namespace wavtune::data
