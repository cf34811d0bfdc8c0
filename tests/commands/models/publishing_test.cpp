#include "core/base/unicode.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class PublishingTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    fs::path exported_ = bench_ / "exported";
    QProcess server_;
    std::string endpoint_;
    std::multiset<Json> ofLibrary_;

    /// Those since the last call.
    std::multiset<Json> takeRequests() const {
        std::multiset<Json> requests;
        const std::string log = readFile(bench_ / "hub/requests.jsonl", 64 * kMiB);
        for (const std::string_view line : cutAt(trimmed(log), '\n')) {
            requests.insert(line.empty() ? Json() : Json::parse(line));
        }
        bench_.write("hub/requests.jsonl", "");
        return requests;
    }

    Outcome run(const Arguments& arguments, const std::string& token = "secret") const {
        return runWavtune(arguments,
                          {"env", "HF_ENDPOINT=" + endpoint_, "HF_TOKEN=" + token, "HF_HUB_OFFLINE=0",
                           "no_proxy=127.0.0.1", "HF_HOME=" + bench_.path().native(),
                           "WAVTUNE_CACHE=" + bench_.path().native(), wavtuneProgram().front()});
    }

    Outcome publish(const std::string& repo, const Arguments& more = {}) const {
        Arguments arguments = {"export", exported_, "--push_to_hub", "--hub_model_id", repo};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return run(arguments);
    }

private slots:
    void initTestCase() {
        train(bench_.run("run", {{"max_steps", 1}}));
        QCOMPARE(runWavtune({"export", bench_ / "run", "--output_dir", exported_}).status, 0);
        bench_.write("exported/notes.txt", "added later");
        bench_.write("hub/requests.jsonl", "");
        server_.start("env", {"no_proxy=127.0.0.1", oraclePython(), "-B",
                              (sourceFolder() / "tests/oracle/upload_server.py").c_str(),
                              (bench_ / "hub").c_str(), exported_.c_str(), "me/model"});
        QVERIFY2(server_.waitForReadyRead(120'000), server_.readAllStandardError().constData());
        endpoint_ = server_.readLine().trimmed().toStdString();
        ofLibrary_ = takeRequests();
        fs::remove_all(bench_ / "hub/me");
    }

    void cleanupTestCase() {
        server_.closeWriteChannel();
        QVERIFY(server_.waitForFinished());
    }

    void theRequestsAreThoseOfHuggingfaceHub() {
        const Outcome outcome = publish("me/model");
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        VERIFY_CONTAINS(outcome.err, "model.safetensors (");
        QVERIFY(bench_.weightsOf("hub/me/model") == bench_.weightsOf("run"));
        QVERIFY(!fs::exists(bench_ / "hub/me/model/notes.txt"));
        // The library also has the card checked, and says that it knows Xet. We ask whether the repository is
        // private.
        const auto comparable = [](const std::multiset<Json>& requests) {
            std::set<std::string> kept;
            for (Json request : requests) {
                if (asText(request["path"]).ends_with("preupload/main")) {
                    request["body"][0].erase("supportsXetUploadMode");
                }
                if (request["method"] != "GET" && request["path"] != "/api/validate-yaml") {
                    kept.insert(request.dump());
                }
            }
            return kept;
        };
        const std::set<std::string> ours = comparable(takeRequests());
        for (const std::string& request : comparable(ofLibrary_)) {
            QVERIFY2(ours.contains(request), request.substr(0, 400).c_str());
        }
        QCOMPARE(ours.size(), comparable(ofLibrary_).size());
    }

    void aPublicRepositoryNeedsConsent() {
        VERIFY_CONTAINS(publish("me/public").err, "--hub_private_repo false");
        QVERIFY(std::ranges::none_of(takeRequests(), [](const Json& request) {
            return request.dump().find("safetensors") != std::string::npos;
        }));
        QCOMPARE(publish("me/public", {"--hub_private_repo", "false"}).status, 0);
        QVERIFY(fs::exists(bench_ / "hub/me/public/README.md"));
    }

    void theSameCommandGoesOnWhereItEnded() {
        const Arguments arguments = {
            "export",         bench_ / "run",  "--output_dir",          bench_ / "half",
            "--weights=fp16", "--push_to_hub", "--hub_model_id=me/half"};
        const fs::path fault = bench_.write("hub/refuse", "");
        QCOMPARE(run(arguments).status, 2);
        QVERIFY(!fs::exists(bench_ / "hub/me/half"));
        fs::remove(fault);
        takeRequests();
        QCOMPARE(run(arguments).status, 0);
        QVERIFY(bench_.weightsOf("hub/me/half") == bench_.weightsOf("half"));
        QVERIFY(std::ranges::none_of(
            takeRequests(), [](const Json& request) { return asText(request["path"]).ends_with("/1"); }));
    }

    void weightsThatWouldHideTheNewOnesAreNamed() {
        VERIFY_CONTAINS(run({"export", bench_ / "run", "--output_dir", bench_ / "small", "--weights=int8",
                             "--push_to_hub", "--hub_model_id=me/model"})
                            .err,
                        "has model.safetensors of another model");
    }

    void faultsNameTheirFix() {
        const Arguments arguments = {"export", exported_, "--push_to_hub", "--hub_model_id=me/model"};
        VERIFY_CONTAINS(run(arguments, "").err, "HF_TOKEN");
        VERIFY_CONTAINS(run(arguments, "expired").err, "check that the token may write");
        VERIFY_CONTAINS(publish("../model").err, "OWNER/NAME");
        VERIFY_CONTAINS(run({"export", bench_ / "run", "--push_to_hub", "--hub_model_id=me/run"}).err,
                        "--output_dir");
        for (const std::string& outside :
             {std::string("../run/run.json"), (bench_ / "run/run.json").native()}) {
            bench_.write("forged/export.json", toLine({{"files", {outside}}}));
            VERIFY_CONTAINS(
                run({"export", bench_ / "forged", "--push_to_hub", "--hub_model_id=me/model"}).err,
                "its own folder");
        }
    }

    void trainingUploadsNothing() {
        takeRequests();
        QCOMPARE(run(commandLine("train", bench_.run("again", {{"max_steps", 1},
                                                               {"push_to_hub", true},
                                                               {"hub_model_id", "me/model"}})))
                     .status,
                 0);
        QVERIFY(fs::is_empty(bench_ / "hub/requests.jsonl"));
    }
};

WAVTUNE_TEST_SUITE(PublishingTest)

}  // namespace wavtune::test

#include "publishing_test.moc"
