#include <csignal>
#include <future>
#include <set>
#include <sstream>

#include <sys/wait.h>
#include <unistd.h>

#include <QProcess>

#include "core/base/stop_signal.h"
#include "core/data/hub/hub_client.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class HubTest : public QObject {
    Q_OBJECT

    /// Tells the stand-in hub what to serve, with the faults that hub_server.py lists, and clears its log.
    void serve(Json state = Json::object()) {
        state.emplace("commit", commit_);
        state.emplace("files", files_);
        serverFolder_.write("state.json", state.dump());
        serverFolder_.write("requests.jsonl", "");
    }

    std::vector<Json> requests() const {
        std::istringstream lines(readFile(serverFolder_ / "requests.jsonl", kMiB));
        std::vector<Json> parsed;
        for (std::string line; std::getline(lines, line);) {
            parsed.push_back(Json::parse(line));
        }
        return parsed;
    }

    /// The Range header of each request to the storage.
    std::vector<std::string> storageRanges() const {
        std::vector<std::string> ranges;
        for (const Json& request : requests()) {
            if (request["storage"]) {
                ranges.push_back(request["range"]);
            }
        }
        return ranges;
    }

    fs::path fetch(const ModelSource& source = {"owner/model"}) { return fetchModel(source, reporter_); }

    std::string failureOf(const ModelSource& source = {"owner/model"}) {
        try {
            return "no failure: " + fetch(source).string();
        } catch (const std::exception& error) {
            return fmt::format("exit {}: {}", exitStatusOf(error), error.what());
        }
    }

    static std::string weightsIn(const fs::path& folder) {
        return readFile(folder / "model.safetensors", kMiB);
    }

    static std::set<std::string> namesIn(const fs::path& folder) {
        std::set<std::string> names;
        for (const auto& entry : fs::directory_iterator(folder)) {
            names.insert(entry.path().filename());
        }
        return names;
    }

    /// Leaves the cache as a download that was killed after writing `start` would.
    void interruptDownload(const std::string& start) {
        const fs::path blob = fs::canonical(fetch() / "model.safetensors");
        fs::remove(blob);
        writeFileAtomically(blob.string() + ".incomplete", start);
    }

    const std::string commit_ = std::string(40, 'a');
    const std::string weights_ = std::string(300'000, 'w') + std::string(300'000, 'x');
    const Json files_ = {{"config.json", "{}"},          {"vocab.json", R"({"a": 0})"},
                         {"added_tokens.json", ""},      {"model.safetensors", weights_},
                         {"pytorch_model.bin", "older"}, {"README.md", "unneeded"}};
    Scratch serverFolder_;
    QProcess server_;
    std::string endpoint_;
    std::optional<Scratch> home_;
    std::optional<ScopedEnvironment> environment_;
    RecordingReporter reporter_;

private slots:
    void initTestCase() {
        server_.start("python3", {"-B", (sourceFolder() / "tests/oracle/hub_server.py").c_str(),
                                  serverFolder_.path().c_str()});
        QVERIFY2(server_.waitForReadyRead(), server_.readAllStandardError().constData());
        endpoint_ = server_.readLine().trimmed().toStdString();
        QVERIFY(endpoint_.starts_with("http://127.0.0.1:"));
    }

    void cleanupTestCase() {
        environment_.reset();
        server_.closeWriteChannel();
        QVERIFY(server_.waitForFinished());
    }

    void init() {
        environment_.emplace();
        for (const char* name :
             {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH",
              "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}) {
            environment_->set(name, std::nullopt);
        }
        environment_->set("HF_HOME", home_.emplace().path());
        environment_->set("HF_ENDPOINT", endpoint_ + "/");
        environment_->set("no_proxy", "127.0.0.1");
        reporter_ = {};
        serve();
    }

    void aLanguageModelComesOnlyIfItIsAskedFor() {
        Json files = files_;
        files.update({{"alphabet.json", "{}"},
                      {"language_model/attrs.json", "{ }"},
                      {"language_model/5gram.arpa", "text"},
                      {"language_model/5gram.bin", "binary"}});
        serve({{"files", files}});
        QVERIFY(!fs::exists(fetch() / "language_model"));
        const fs::path folder = fetch({.nameOrPath = "owner/model", .withLanguageModel = true});
        QCOMPARE(namesIn(folder / "language_model"), (std::set<std::string>{"5gram.bin", "attrs.json"}));
        QCOMPARE(readFile(folder / "language_model/5gram.bin", kMiB), "binary");
        QVERIFY(fs::exists(folder / "alphabet.json"));
    }

    void downloadsOnlyWhatIsNeededWhereHfFindsIt() {
        const fs::path folder = fetch();
        const std::set<std::string> needed = {"added_tokens.json", "config.json", "model.safetensors",
                                              "vocab.json"};
        QCOMPARE(namesIn(folder), needed);
        const Json found = askOracle("hub_cache.py", {{"repo", "owner/model"}, {"files", needed}});
        QCOMPARE(found["warnings"].dump(), "[]");
        for (const std::string& name : needed) {
            QCOMPARE(found["paths"][name].get<std::string>(), (folder / name).string());
            QCOMPARE(readFile(folder / name, kMiB), files_[name].get<std::string>());
        }
        QCOMPARE(toLine(reporter_.updates.back()),
                 R"({"done":600000,"task":"Downloading model.safetensors","total":600000,"unit":"bytes"})");
    }

    void aCachedModelCostsOneRequestAndNoneOffline() {
        const fs::path folder = fetch();
        serve();
        QCOMPARE(fetch(), folder);
        environment_->set("HF_HUB_OFFLINE", "Yes");
        QCOMPARE(fetch(), folder);
        QCOMPARE(fetch({"owner/model", commit_}), folder);
        VERIFY_CONTAINS(failureOf({"owner/other"}), "unset HF_HUB_OFFLINE");
        QCOMPARE(requests().size(), 1U);
    }

    void aNewCommitReusesUnchangedFiles() {
        fetch();
        Json files = files_;
        files["config.json"] = "{ }";
        serve({{"commit", std::string(40, 'b')}, {"files", files}});
        const fs::path folder = fetch();
        QCOMPARE(readFile(folder / "config.json", kMiB), "{ }");
        QCOMPARE(weightsIn(folder), weights_);
        QVERIFY(storageRanges().empty());
        environment_->set("HF_HUB_OFFLINE", "1");
        QCOMPARE(fetch(), folder);
    }

    void followsARenamedModelAndARevisionWithSlashes() {
        const ModelSource source{"old/name", "refs/pr/1", *home_ / "chosen"};
        QCOMPARE(weightsIn(fetch(source)), weights_);
        QCOMPARE(readFile(*home_ / "chosen/models--old--name/refs/refs/pr/1", kMiB), commit_);
    }

    void downloadsEveryShard() {
        const Json index = {{"weight_map", {{"a", "1.bin"}, {"b", "2.bin"}, {"c", "1.bin"}}}};
        const Json files = {{"config.json", "{}"},
                            {"pytorch_model.bin.index.json", index.dump()},
                            {"1.bin", "1"},
                            {"2.bin", "2"}};
        serve({{"files", files}});
        const fs::path folder = fetch();
        QCOMPARE(namesIn(folder).size(), files.size());
        fs::remove(folder / "2.bin");
        environment_->set("HF_HUB_OFFLINE", "1");
        VERIFY_CONTAINS(failureOf(), "not a model in the cache");
    }

    void fallsBackOnTheCacheWhenTheHubFails() {
        serve({{"silent", true}});
        VERIFY_CONTAINS(failureOf(), "exit 2: owner/model is not a folder, and " + endpoint_);
        serve();
        const fs::path folder = fetch();
        for (const Json& fault : {Json{{"silent", true}}, Json{{"status", 503}}, Json{{"status", 200}}}) {
            serve(fault);
            reporter_ = {};
            QCOMPARE(fetch(), folder);
            VERIFY_CONTAINS(reporter_.warnings, "Using the cached copy of owner/model");
        }
    }

    void aBusyHubIsAskedAgainOnTheSameConnection() {
        serve({{"failures", {503, 429, 500}}});
        QCOMPARE(weightsIn(fetch()), weights_);
        VERIFY_CONTAINS(reporter_.infos, "limits the rate of requests");
        std::set<int> connections;
        for (const Json& request : requests()) {
            connections.insert(request["connection"].get<int>());
        }
        QCOMPARE(connections.size(), 2U);  // to the endpoint and to the storage
    }

    void anExpiredTokenIsNamedAndHidesNoPublicModel() {
        serve({{"token", "fresh"}});
        environment_->set("HF_TOKEN", "stale");
        QCOMPARE(weightsIn(fetch()), weights_);
        VERIFY_CONTAINS(reporter_.warnings, "refuses the token in HF_TOKEN");
        VERIFY_CONTAINS(failureOf({"owner/private"}), "the token in HF_TOKEN is refused");
    }

    void aStalledHubTimesOut() {
        serve({{"stall", true}});
        environment_->set("HF_HUB_ETAG_TIMEOUT", "1");
        VERIFY_CONTAINS(failureOf(), "too slow");
    }

    void resumesABrokenTransfer() {
        serve({{"cut_after", 250'000}});
        QCOMPARE(weightsIn(fetch()), weights_);
        QCOMPARE(storageRanges(), (std::vector<std::string>{"", "bytes=250000-", "bytes=500000-"}));
    }

    void resumesAKilledDownloadEvenIfTheServerStartsOver() {
        for (const bool ignoreRange : {false, true}) {
            interruptDownload(weights_.substr(0, 1000));
            serve({{"ignore_range", ignoreRange}});
            QCOMPARE(weightsIn(fetch()), weights_);
            QCOMPARE(storageRanges(), std::vector<std::string>{"bytes=1000-"});
        }
    }

    void discardsASpoiltPartialFile() {
        for (const std::string& start : {std::string("garbage"), weights_ + "more"}) {
            interruptDownload(start);
            QCOMPARE(weightsIn(fetch()), weights_);
        }
    }

    void givesUpOnATransferThatGetsNoFurther() {
        serve({{"cut_after", 1000}, {"ignore_range", true}});
        VERIFY_CONTAINS(failureOf(), "exit 1: cannot download owner/model");
    }

    void aWrongChecksumNeverEntersTheCache() {
        serve({{"etag", std::string(40, '0')}});
        VERIFY_CONTAINS(failureOf(), "config.json arrived twice with the wrong checksum");
        serve({{"corrupt", true}});
        VERIFY_CONTAINS(failureOf(), "model.safetensors arrived twice with the wrong checksum");
        environment_->set("HF_HUB_OFFLINE", "1");
        VERIFY_CONTAINS(failureOf({"owner/model", commit_}), "not a model in the cache");
    }

    void aStopKeepsThePartialFile() {
        struct StoppingReporter : RecordingReporter {
            void progress(const Progress& update) override {
                if (update.done > 1000) {
                    raise(SIGTERM);
                }
            }
        };
        serve({{"cut_after", 250'000}});
        const pid_t child = fork();  // a stop cannot be taken back
        if (child == 0) {
            catchStopSignals();
            StoppingReporter reporter;
            try {
                fetchModel({"owner/model"}, reporter);
            } catch (const std::exception& error) {
                _exit(exitStatusOf(error));
            }
            _exit(0);
        }
        int status = 0;
        QCOMPARE(waitpid(child, &status, 0), child);
        QCOMPARE(WEXITSTATUS(status), kExitSignalBase + SIGTERM);
        serve();
        QCOMPARE(weightsIn(fetch()), weights_);
        VERIFY_CONTAINS(storageRanges().at(0), "bytes=");
    }

    void ranksThatStartTogetherDownloadOnce() {
        std::vector<std::future<fs::path>> ranks(4);
        for (auto& rank : ranks) {
            rank = std::async(std::launch::async, [] {
                RecordingReporter reporter;
                return fetchModel({"owner/model"}, reporter);
            });
        }
        for (auto& rank : ranks) {
            QCOMPARE(weightsIn(rank.get()), weights_);
        }
        QCOMPARE(storageRanges().size(), 1U);
    }

    void theTokenGoesOnlyToTheEndpoint() {
        home_->write("token", "made-up\n");
        fetch();
        QCOMPARE(storageRanges().size(), 1U);
        for (const Json& request : requests()) {
            QCOMPARE(request["authorization"].get<std::string>(), request["storage"] ? "" : "Bearer made-up");
        }
    }

    void namesFromTheServerStayInTheCache() {
        serve({{"commit", "../../../escaped"}});
        VERIFY_CONTAINS(failureOf(), "no valid commit");
        serve({{"etag", "../../../escaped"}});
        VERIFY_CONTAINS(failureOf(), "no valid checksum");
        const Json index = {{"weight_map", {{"a", "../../../../escaped"}}}};
        serve({{"files", {{"config.json", "{}"}, {"model.safetensors.index.json", index.dump()}}}});
        VERIFY_CONTAINS(failureOf(), "not a file name");
        QCOMPARE(namesIn(home_->path()), std::set<std::string>{"hub"});
    }

    void aRedirectCannotReadALocalFile() {
        serve({{"location", "file://" + home_->write("local", weights_).string()}});
        VERIFY_CONTAINS(failureOf(), "cannot download");
    }

    void refusalsSayWhatToDo() {
        VERIFY_CONTAINS(failureOf({"runs/checkpoint-20"}), "exit 2: runs/checkpoint-20 is not a folder");
        serve({{"status", 403}, {"error_code", "GatedRepo"}});
        VERIFY_CONTAINS(failureOf(), "accept its terms");
        serve({{"status", 404}, {"error_code", "RevisionNotFound"}});
        VERIFY_CONTAINS(failureOf({"owner/model", "v9"}), "at revision v9: the model has no such revision");
        serve({{"files", {{"config.json", "{}"}, {"model.ckpt", ""}}}});
        VERIFY_CONTAINS(failureOf(), "not in the transformers format");
        serve();
        VERIFY_CONTAINS(failureOf({"owner/model", "main", home_->write("file", "")}), "exit 2: cannot write");
    }

    void pathsNeverReachTheHub() {
        QCOMPARE(fetch({home_->path()}), home_->path());
        VERIFY_CONTAINS(failureOf({home_->write("model.safetensors", "")}), "give the model's folder");
        for (const char* path :
             {"/absent", "./absent", "../absent", "~/absent", "a/b/c", "absent/", "a b", ""}) {
            VERIFY_CONTAINS(failureOf({path}), "exit 2: there is no model folder");
        }
        for (const char* revision : {"../../escaped", "/absolute", "a/", ""}) {
            VERIFY_CONTAINS(failureOf({"owner/model", revision}), "not a branch, tag or commit");
        }
        QVERIFY(requests().empty());
    }

    void variablesHaveHfsPrecedence() {
        home_->write("token", "from-file");
        environment_->set("HF_TOKEN", "from-variable\r\nX-Other: header");
        QCOMPARE(HubSettings({}).token, "from-variable");
        QCOMPARE(HubSettings({.token = "from-option"}).token, "from-option");

        environment_->set("HF_HOME", std::nullopt);
        environment_->set("XDG_CACHE_HOME", home_->path());
        QCOMPARE(HubSettings({}).cache, *home_ / "huggingface/hub");
        environment_->set("HOME", home_->path());
        environment_->set("HF_HUB_CACHE", "~/models");
        QCOMPARE(HubSettings({}).cache, *home_ / "models");

        for (const auto& [text, seconds] :
             {std::pair("1500000000", 300), {"inf", 300}, {"0.2", 1}, {"45", 45}, {"-1", 10}, {"soon", 10}}) {
            environment_->set("HF_HUB_ETAG_TIMEOUT", text);
            QCOMPARE(HubSettings({}).metadataStallSeconds, seconds);
        }
    }
};

WAVTUNE_TEST_SUITE(HubTest)

}  // namespace wavtune::test

#include "hub_test.moc"
