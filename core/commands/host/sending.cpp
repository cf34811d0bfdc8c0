#include "core/commands/host/sending.h"

#include "core/base/format.h"
#include "core/commands/host/mirror.h"
#include "core/data/check/clean_manifest.h"
#include "core/data/clips/audio_paths.h"
#include "core/eval/archive/archive.h"
#include "core/launch/control/corrections.h"
#include "core/launch/job/job.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/queue/sweep.h"
#include "core/platform/devices/usage.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::commands {
namespace {

bool isOnThisMachine(const std::string& place) {
    std::error_code hidden;
    return Host::of(place).isLocal() && fs::exists(place, hidden);
}

/// One host's copies of this machine's files. Nothing that has been sent changes again, so that a later run
/// cannot spoil an earlier one.
class Consignment {
public:
    Consignment(Host host, Reporter& reporter) : host_(std::move(host)), reporter_(reporter) {}

    /// Returns where `path` lies in a tree that has exactly these files, as links to their copies.
    fs::path send(const fs::path& path, const std::vector<FileStamp>& files) {
        const std::map<fs::path, fs::path> copies = copy(files);
        const fs::path tree = root() / "sets" / fmt::format("{:x}", std::hash<std::string>()(toLine(files)));
        std::vector<std::pair<fs::path, fs::path>> links;
        links.reserve(copies.size());
        for (const auto& [original, place] : copies) {
            links.emplace_back(place, tree / original.lexically_normal().relative_path());
        }
        host_.call(kLinkFiles, links);
        return tree / path.lexically_normal().relative_path();
    }

    /// Returns the manifest.
    std::string send(const std::string& name, const data::Dataset& dataset) {
        std::set<fs::path> recordings;
        for (const data::Clip& clip : dataset.clips) {
            recordings.insert(speech::fileBehind(clip.audio));
        }
        launch::reportDataset("Sending the set " + name, dataset, reporter_);
        std::vector<FileStamp> files(recordings.size());
        std::ranges::transform(recordings, files.begin(), FileStamp::of);
        const std::map<fs::path, fs::path> copies = copy(files);
        std::string rows;
        for (const data::Clip& clip : dataset.clips) {
            const speech::AudioAddress address = speech::splitAudioAddress(clip.audio);
            Json row = data::wholeRowOf(clip, {});
            row["audio_filepath"] = host_.ownPathOf(copies.at(address.file)).native() + address.suffix;
            rows += toLine(row) + '\n';
        }
        return sendText(rows, name + ".jsonl", host_);
    }

private:
    const fs::path& root() {
        if (root_.empty()) {
            root_ = host_.call(kFolderForFilesOf, platform::hostName());
        }
        return root_;
    }

    /// Returns the place of each copy.
    std::map<fs::path, fs::path> copy(const std::vector<FileStamp>& files) {
        const std::vector<int64_t> versions = host_.call(kFindVersions, root(), files);
        std::map<fs::path, fs::path> copies;
        for (size_t index = 0; index < files.size(); ++index) {
            copies[files[index].path] = placeOfCopy(root(), versions.at(index), files[index].path);
        }
        copyFiles(
            Host(), files, host_, [&copies](const fs::path& file) { return copies.at(file); }, reporter_);
        return copies;
    }

    Host host_;
    Reporter& reporter_;
    fs::path root_;
};

[[noreturn]] void refuseDataOnTwoMachines(std::string_view option) {
    throw InputError("--{} and the training data are on different machines; take both from the same one",
                     option);
}

/// Any layout becomes plain manifests, so paths inside its files do not matter.
Json sendCorpus(const config::Options& options, Consignment& consignment, Reporter& reporter) {
    for (const char* name : {"eval_file", "test_file", "added_train_file", "eval_sets", "corrections"}) {
        config::withPlacesChanged(config::requireOption(name), options.value(name),
                                  [name](const std::string& place) {
                                      if (!Host::of(place).isLocal()) {
                                          refuseDataOnTwoMachines(name);
                                      }
                                      return place;
                                  });
    }
    launch::JobData data =
        launch::readJobData(launch::jobSourcesFor(options, /*trains=*/true, reporter), reporter);
    launch::requireClips(*data.sources.train, data.train);
    // The host will not see the bad rows.
    data.trainingRows = std::ssize(data.train.clips) + std::ssize(data.train.problems);
    if (const std::string reason = launch::whyMostlySetAside(data, options); !reason.empty()) {
        throw InputError("{}", reason);
    }
    std::vector<data::Dataset*> all = data.scoredSets();
    all.insert(all.end(), {&data.train, &data.added});
    launch::applyCorrections(options, all, reporter);

    Json changes = data.sources.settled;
    for (const std::string& name : config::optionsTagged(config::kReading)) {
        changes[name] = nullptr;
    }
    for (const char* name : {"dataset_name", "data_dir", "train_split_name", "eval_split_name",
                             "test_split_name", "test_file", "corrections"}) {
        changes[name] = nullptr;
    }
    changes["train_file"] = consignment.send("train", data.train);
    changes["eval_file"] = data.sources.eval ? Json(consignment.send("validation", data.eval)) : Json();
    changes["added_train_file"] =
        data.added.clips.empty() ? Json() : Json(consignment.send("added", data.added));
    changes["eval_sets"] = Json::array();
    for (const launch::OtherSet& set : data.others) {
        if (const std::string manifest = consignment.send(set.name, set.data);
            set.name == launch::NamedSet::kTest) {
            changes["test_file"] = manifest;
        } else {
            changes["eval_sets"].push_back(set.name + '=' + manifest);
        }
    }
    return changes;
}

std::string sendPlace(std::string_view option, const fs::path& place, Consignment& consignment) {
    if (option == "model_name_or_path" || option == "tokenizer_name_or_path") {
        const ModelFiles model = stampModel(place);
        return consignment.send(model.folder, model.files);
    }
    std::vector<FileStamp> files = stampFiles({place});
    if (option == "unlabeled_file" || option == "noise_file") {
        std::erase_if(files, [](const FileStamp& file) {
            return !data::mentionsAudioFile(file.path.extension().native());
        });
        if (files.empty()) {
            throw InputError("--{} can be sent to a server only as a folder of recordings, and {} is none",
                             option, place.string());
        }
    } else if (option == "resume_from_checkpoint") {
        throw InputError(
            "{} is on this computer, where its run must go on; to start a run on a server from its weights, "
            "give it as --model_name_or_path",
            place.string());
    } else if (option != "corrections" && option != "language_model") {
        refuseDataOnTwoMachines(option);
    }
    return consignment.send(place, files);
}

}  // namespace

Host hostOfPlace(const std::string& place, const Host& chosen) {
    return place.starts_with('/') ? Host::of(place) : chosen;
}

Host hostOfData(const config::Options& options, const Host& chosen) {
    return hostOfPlace(options.text(options.has("train_file") ? "train_file" : "dataset_name"), chosen);
}

Json sendInputs(const config::Options& options, const Host& host, Reporter& reporter) {
    Json changes = Json::object();
    if (host.isLocal()) {
        for (const config::OptionSpec& spec : config::optionTable()) {  // This refuses any place on a server.
            config::withPlacesChanged(spec, options.value(spec.name),
                                      [&host](const std::string& place) { return host.ownPathOf(place); });
        }
        return changes;
    }
    Consignment consignment(host, reporter);
    if (hostOfData(options, host).isLocal()) {
        changes = sendCorpus(options, consignment, reporter);
    }
    for (const char* name :
         {"model_name_or_path", "tokenizer_name_or_path", "language_model", "corrections", "unlabeled_file",
          "noise_file", "eval_file", "test_file", "added_train_file", "resume_from_checkpoint"}) {
        if (!changes.contains(name) && options.text(name).starts_with('/') &&
            isOnThisMachine(options.text(name))) {
            changes[name] = sendPlace(name, options.text(name), consignment);
        }
    }
    return changes;
}

config::Options withInputsSent(config::Options options, const Host& host, Reporter& reporter) {
    const Json changes = sendInputs(options, host, reporter);
    for (const auto& [name, value] : changes.items()) {
        options.set(name, value);
    }
    return options;
}

std::vector<std::string> withVariedSent(std::vector<std::string> entries, const Host& host,
                                        Reporter& reporter) {
    if (host.isLocal()) {
        return entries;
    }
    launch::combinationsOf(entries);  // It refuses what is malformed.
    Consignment consignment(host, reporter);
    for (std::string& entry : entries) {
        auto [spec, values] = launch::splitVaried(entry);
        if (!config::namesPlaces(*spec)) {
            continue;
        }
        for (std::string& value : values) {
            const std::string place = expandHome(resolveAddedHost(value));
            value = host.ownPathOf(
                isOnThisMachine(place) ? sendPlace(spec->name, fs::absolute(place), consignment) : place);
        }
        entry = fmt::format("{}={}", spec->name, fmt::join(values, ","));
    }
    return entries;
}

fs::path sendText(const std::string& text, const std::string& name, const Host& host) {
    fs::path file = host.call(kFolderForFilesOf, platform::hostName()) / "lists" /
                    fmt::format("{:x}", std::hash<std::string>()(text)) / name;
    const FileStamp stamp{file, std::ssize(text), /*time=*/1};
    if (host.call(kFindMissing, std::vector{stamp}).at(0)) {
        host.call(kWritePieces, std::vector{FilePiece{stamp, 0, stamp.size, {text}}});
    }
    return file;
}

}  // namespace wavtune::commands
