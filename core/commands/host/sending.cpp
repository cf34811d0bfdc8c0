#include "core/commands/host/sending.h"

#include "core/base/format.h"
#include "core/base/hub_names.h"
#include "core/commands/host/mirror.h"
#include "core/data/check/clean_manifest.h"
#include "core/data/clips/audio_paths.h"
#include "core/eval/archive/archive.h"
#include "core/launch/control/corrections.h"
#include "core/launch/job/job.h"
#include "core/launch/prepare/job_data.h"
#include "core/platform/devices/usage.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::commands {
namespace {

bool isOnThisMachine(const std::string& place) {
    std::error_code hidden;
    return Host::of(place).isLocal() && fs::exists(place, hidden);
}

/// One host's copies of this machine's files.
class Consignment {
public:
    Consignment(Host host, Reporter& reporter) : host_(std::move(host)), reporter_(reporter) {}

    /// Returns where `path` lies there.
    fs::path send(const fs::path& path, const std::vector<FileStamp>& files) {
        copyFiles(
            Host(), files, host_, [this](const fs::path& file) { return placeOf(file); }, reporter_);
        return placeOf(path);
    }

    /// Returns the manifest.
    std::string send(const std::string& name, const data::Dataset& dataset) {
        std::set<fs::path> recordings;
        std::string rows;
        for (const data::Clip& clip : dataset.clips) {
            recordings.insert(speech::fileBehind(clip.audio));
            Json row = data::wholeRowOf(clip, {});
            row["audio_filepath"] = host_.ownPathOf(placeOf(clip.audio)).native();
            rows += toLine(row) + '\n';
        }
        launch::reportDataset("Sending the set " + name, dataset, reporter_);
        send({}, stampFiles({recordings.begin(), recordings.end()}));
        return sendText(rows, name + ".jsonl", host_);
    }

private:
    fs::path placeOf(const fs::path& path) {
        if (root_.empty()) {
            root_ = host_.call(kFolderForFilesOf, platform::hostName());
        }
        return root_ / path.lexically_normal().relative_path();
    }

    Host host_;
    Reporter& reporter_;
    fs::path root_;
};

/// Any layout becomes plain manifests, so paths inside its files do not matter.
Json sendCorpus(const config::Options& options, Consignment& consignment, Reporter& reporter) {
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
    } else if (option != "corrections" && option != "language_model") {
        throw InputError(
            "--{} is on this computer, and the training data is not; take both from the same machine",
            option);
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
    const std::string data = options.text(options.has("train_file") ? "train_file" : "dataset_name");
    if (!data.empty() && isOnThisMachine(splitJoinedPaths(data).front())) {
        changes = sendCorpus(options, consignment, reporter);
    }
    for (const char* name : {"model_name_or_path", "tokenizer_name_or_path", "language_model", "corrections",
                             "unlabeled_file", "noise_file", "eval_file", "test_file", "added_train_file"}) {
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
