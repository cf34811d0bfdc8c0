#include <fcntl.h>

#include <QRandomGenerator>
#include <QScopeGuard>

#include "core/base/folders.h"
#include "core/commands/host/mirror.h"
#include "core/commands/host/sending.h"
#include "core/commands/host/shared_scores.h"
#include "tests/commands/workbench.h"
#include "tests/support/ssh_server.h"

namespace wavtune::test {

/// `host:path` on the command line, through a real sshd.
class HostsTest : public QObject {
    Q_OBJECT

    static bool finishes(const std::string& run) {
        return QTest::qWaitFor([&] { return jsonOf({"status", run})["state"] == "finished"; }, 120'000);
    }

    static void replaceProgram(const SshServer& server, const std::string& script) {
        fs::remove(server.program());
        writeFileAtomically(server.program(), "#!/bin/sh\n" + script + '\n');
        fs::permissions(server.program(), fs::perms::owner_all);
    }

private slots:
    void aRunIsStartedReadCorrectedAndFetchedFromHere() {
        const SshServer server;
        const Workbench bench;
        // A shell would make much of this name.
        const std::string name = "a $(touch x) `touch x`; 'run'";
        const std::string run = "box:" + name;
        const Json options = {{"eval_holdout", 0.2}};
        QVERIFY(jsonOf({"hosts", "add", "box"})["hosts"] == Json{"box"});
        jsonOf(commandLine("train", bench.run("", with(options, {{"output_dir", run}}))));
        QVERIFY(finishes(run));
        QVERIFY(!fs::exists(server.home() / "x"));

        train(bench.run("here", options));
        QCOMPARE(lossesOf(server.home() / name), lossesOf(bench / "here"));

        const std::string clip =
            fs::path(readPredictions(server.home() / name / "predictions.jsonl").at(0).audio).filename();
        jsonOf({"correct", run, clip, "note:this stays text"});
        QCOMPARE(asText(jsonOf({"correct", run})["corrections"][0]["corrected_text"]),
                 "note:this stays text");
        QVERIFY(jsonOf({"errors", run}).is_object());
        QCOMPARE(jsonOf({"compare", run, run + "/best", run})["runs"].size(), 3U);
        QCOMPARE(runWavtune({"report", run, bench / "report.html"}).status, 0);
        VERIFY_CONTAINS(readFile(bench / "report.html", 64 * kMiB), "<html");

        jsonOf({"export", run, "--output_dir", bench / "fetched"});
        QVERIFY(bench.weightsOf("fetched") == readTensors(server.home() / name / "best/model.safetensors"));
        QVERIFY(entriesIn(server.home() / ".cache/wavtune/outbox").empty());
        const auto textBy = [&](const std::string& model) {
            return runWavtune({"transcribe", "--model_name_or_path", model, bench / "corpus" / clip}).out;
        };
        QVERIFY(!textBy(bench / "fetched").empty());
        QCOMPARE(textBy(run + "/best"), textBy(bench / "fetched"));

        VERIFY_CONTAINS(runWavtune({"free", run}).out, "Freed");
        QVERIFY(RunFolder(server.home() / name).checkpointSteps().empty());

        const Outcome missing = runWavtune({"status", "box:nothing"});
        QCOMPARE(missing.status, 2);
        VERIFY_CONTAINS(missing.err, "on box: " + (server.home() / "nothing does not exist").string());
    }

    void whatWasSentStaysAsItWas() {
        const SshServer server;
        const Workbench bench;
        const Host host(SshServer::kName);
        const fs::path noise = bench / "noise";
        fs::create_directory(noise);
        fs::copy(bench.corpus.parent_path() / "clip1.wav", noise / "kept.wav");
        fs::copy(bench.corpus.parent_path() / "clip2.wav", noise / "withdrawn.wav");
        const auto send = [&] {
            config::Options options;
            options.set("train_file", bench.corpus.native());
            options.set("noise_file", noise.native());
            SilentReporter silent;
            Json changes = sendInputs(options, host, silent);
            const std::string rows = readFile(host.ownPathOf(asText(changes["train_file"])), kMiB);
            return std::pair(parseJsonLog(rows), host.ownPathOf(asText(changes["noise_file"])));
        };
        const auto [firstRows, firstNoise] = send();
        const fs::path copy = asText(firstRows.at(0)["audio_filepath"]);
        const fs::path original = bench.corpus.parent_path() / copy.filename();
        const std::string before = readFile(original, kMiB);
        writeAudio(original, speak("fish fish fish", 16'000));
        fs::remove(noise / "withdrawn.wav");

        const int64_t moved = server.bytesMoved();
        const auto [rows, laterNoise] = send();
        QVERIFY(server.bytesMoved() - moved < static_cast<int64_t>(fs::file_size(original)) + 20'000);
        QVERIFY(readFile(copy, kMiB) == before);
        QVERIFY(readFile(asText(rows.at(0)["audio_filepath"]), kMiB) == readFile(original, kMiB));
        QVERIFY(rows.at(1) == firstRows.at(1));
        QCOMPARE(namesIn(firstNoise).files, (std::vector<std::string>{"kept.wav", "withdrawn.wav"}));
        QCOMPARE(namesIn(laterNoise).files, std::vector<std::string>{"kept.wav"});
    }

    void aFetchedModelHasOnlyWhatTheServerHasNow() {
        const SshServer server;
        const Host host(SshServer::kName);
        const fs::path there = server.home() / "models/one";
        writeTinyModel(there, tinyConfig(ModelStyle::GroupNorm));
        fs::create_directory(there / "language_model");
        writeFileAtomically(there / "language_model/attrs.json", "{}");
        SilentReporter silent;
        QVERIFY(fs::exists(fetchModelFolder(host.mirrorOf(there), silent) / "language_model/attrs.json"));
        fs::remove_all(there / "language_model");
        QVERIFY(!fs::exists(fetchModelFolder(host.mirrorOf(there), silent) / "language_model"));
        QVERIFY_THROWS_EXCEPTION(InputError, fetchModelFolder(host.mirrorOf(there.parent_path()), silent));
    }

    void aConfigAndASweepNameServersAsFlagsDo() {
        const SshServer server;
        const Workbench bench;
        jsonOf({"hosts", "add", "box"});
        const Json options = bench.run("", {{"output_dir", "box:run"}, {"max_steps", 1}, {"save_steps", 1}});
        const fs::path file = bench.write("config.json", options.dump());
        QVERIFY(jsonOf({"plan", file}).contains("devices"));
        jsonOf({"train", file});
        QVERIFY(finishes("box:run") && fs::exists(server.home() / "run/model.safetensors"));

        const Arguments sweep = {"sweep",     file,     "--output_dir",
                                 "box:sweep", "--vary", "model_name_or_path=box:run," + bench.model.native()};
        jsonOf(sweep);
        const auto modelOf = [&](int trial) {
            return asText(readJsonObject(
                server.home() / "sweep/sweep.json")["trials"][trial]["values"]["model_name_or_path"]);
        };
        QCOMPARE(modelOf(0), (server.home() / "run").native());
        QVERIFY(modelOf(1).starts_with((server.home() / "wavtune-data").native()));
        QTRY_VERIFY_WITH_TIMEOUT(fs::exists(server.home() / "sweep/2_model/events.jsonl"), 120'000);
        QVERIFY(finishes("box:sweep/1_run") && finishes("box:sweep/2_model"));

        // A refusal comes before anything is sent, and leaves no mark on the run that is there.
        const int64_t moved = server.bytesMoved();
        const fs::path other = writeTinyCorpus(bench / "other", 20);
        VERIFY_CONTAINS(runWavtune({"train", file, "--train_file", other}).err, "is not empty");
        QVERIFY(server.bytesMoved() - moved < 50'000);
        QVERIFY(jsonOf({"status", "box:run"})["error"].is_null());
        const auto refusalOf = [&](const std::string& flag, const std::string& value) {
            return runWavtune({"train", file, "--output_dir", "box:next", flag, value}).err;
        };
        VERIFY_CONTAINS(refusalOf("--eval_file", "box:clips.csv"), "are on different machines");
        VERIFY_CONTAINS(refusalOf("--resume_from_checkpoint", server.home() / "run/checkpoint-1"),
                        "is on this computer");
        VERIFY_CONTAINS(refusalOf("--output_dir", "box:"), "is not empty");
    }

    void aFolderWithAColonStaysHereUnlessItsHostWasAdded() {
        const SshServer server;
        const Workbench bench;
        const fs::path before = fs::current_path();
        fs::current_path(bench.path());
        const auto goBack = qScopeGuard([&before] { fs::current_path(before); });
        train(bench.run("", {{"output_dir", "run-12:30"}, {"max_steps", 1}}));
        QCOMPARE(asText(jsonOf({"status", "run-12:30"})["state"]), "finished");
        QCOMPARE(server.bytesMoved(), 0);
    }

    void onlyWhatIsMissingIsSentAndABrokenCopyGoesOn() {
        struct Cutter : SilentReporter {
            void progress(const Progress& update) override {
                if (update.done > 0 && update.done < update.total) {
                    throw std::runtime_error("cut");
                }
            }
        };
        const SshServer server;
        const Scratch here;
        const Host host(SshServer::kName);
        std::string noise(10 * kMiB, ' ');
        QRandomGenerator(1).fillRange(reinterpret_cast<quint32*>(noise.data()), std::ssize(noise) / 4);
        here.write("big", noise);
        here.write("empty", "");
        const auto send = [&](Reporter& reporter) {
            const int64_t before = server.bytesMoved();
            copyFiles(
                Host(), stampFiles({here.path()}), host,
                [&](const fs::path& file) { return host.mirrorOf(server.home() / file.filename()); },
                reporter);
            return server.bytesMoved() - before;
        };
        Cutter cutter;
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, send(cutter));
        QVERIFY(!fs::exists(server.home() / "big"));
        SilentReporter silent;
        QVERIFY(send(silent) < 7 * kMiB);
        QVERIFY(readFile(server.home() / "big", 64 * kMiB) == noise && fs::exists(server.home() / "empty"));
        QVERIFY(send(silent) < 2000);
        here.write("empty", "no longer");
        QVERIFY(send(silent) < 2000);
        QCOMPARE(readFile(server.home() / "empty", kMiB), "no longer");
    }

    void scoresOfBothEndsAreMerged() {
        const SshServer server;
        const fs::path there = server.home() / "run";
        const fs::path mirror = Host(SshServer::kName).mirrorOf(there);
        const auto append = [](const fs::path& run, const char* line) {
            fs::create_directories(run / "review");
            writeAll(openFile(run / "review/scores.jsonl", O_WRONLY | O_CREAT | O_APPEND), line, run);
        };
        const auto shared = [&] {
            shareScores(mirror, FileStamp::of(there / "review/scores.jsonl").size);
            const std::string own = readFile(mirror / "review/scores.jsonl", kMiB);
            return own == readFile(there / "review/scores.jsonl", kMiB) ? own : "they differ";
        };
        append(there, "a\n");
        append(mirror, "b\n");
        QCOMPARE(shared(), "a\nb\n");
        append(mirror, "c\n");
        server.cut();
        QVERIFY(QTest::qWaitFor([] { return !Host(SshServer::kName).isConnected(); }));
        QVERIFY_THROWS_EXCEPTION(HostUnreachable, shared());
        server.mend();
        Host::disconnectAll();
        append(there, "d\n");
        QCOMPARE(shared(), "a\nb\nd\nc\n");
        writeFileAtomically(there / "review/scores.jsonl", "edited\n");
        append(mirror, "e\n");
        QCOMPARE(shared(), "edited\ne\n");

        // Clearing the cache loses nothing that waits to be sent.
        Host::disconnectAll();
        append(mirror, "f\n");
        secureScores(mirror);
        QCOMPARE(readFile(there / "review/scores.jsonl", kMiB), "edited\ne\n");
        fs::remove_all(cacheFolder() / "hosts");
        append(mirror, "g\n");
        QCOMPARE(shared(), "edited\ne\nf\ng\n");
        fs::remove_all(cacheFolder() / "hosts");
        QCOMPARE(shared(), "edited\ne\nf\ng\n");
    }

    void anotherVersionOrNoneGetsAClearMessage_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("message");
        QTest::addColumn<int>("status");
        QTest::newRow("none") << "exit 127"
                              << "box has no wavtune; install this one there with `wavtune hosts install box`"
                              << 2;
        QTest::newRow("0.1.0") << "echo 'error: unknown command serve' >&2; exit 2"
                               << "box has an older wavtune" << 2;
        QTest::newRow("newer") << "echo wavtune-serves 9.0.0/7; cat"
                               << "box has wavtune 9.0.0/7, and this is" << 2;
        QTest::newRow("nonsense")
            << QString("echo wavtune-serves %1; yes").arg(QString::fromUtf8(kServedVersion))
            << "the connection to box is given up" << 1;
    }

    void anotherVersionOrNoneGetsAClearMessage() {
        QFETCH(QString, script);
        QFETCH(QString, message);
        QFETCH(int, status);
        const SshServer server;
        replaceProgram(server, script.toStdString());
        const Outcome outcome = runWavtune({"status", "box:run"});
        VERIFY_CONTAINS(outcome.err, message.toStdString());
        QCOMPARE(outcome.status, status);
    }

    void aServersPathsLeadOnlyIntoItsMirror() {
        const SshServer server;
        const Scratch victim;
        // It answers the first two requests, whatever they are, with a file outside.
        const std::string escape = "/../../../../../../../.." + victim.path().string();
        const Json stamp = {{"path", escape + "/config.json"}, {"size", 1}, {"time", 1}};
        for (int64_t id = 1;
             const Json& value : {Json{{"folder", escape}, {"files", {stamp}}},
                                  Json::array({{{"file", stamp}, {"bytes", {{"size", 1}}}}})}) {
            Wire(FileDescriptor(), openFile(server.home() / std::to_string(id), O_WRONLY | O_CREAT))
                .send({{{"id", id}, {"value", value}}, "x"});
            ++id;
        }
        replaceProgram(server, fmt::format("echo wavtune-serves {}; for n in 1 2; do dd bs=1M count=1 "
                                           ">/dev/null; cat $HOME/$n; done; cat",
                                           kServedVersion));
        const Host host(SshServer::kName);
        SilentReporter silent;
        fetchModelFolder(host.mirrorOf("/m"), silent);
        QVERIFY(entriesIn(victim.path()).empty());
        QCOMPARE(readFile(host.mirrorOf(victim / "config.json"), kMiB), "x");
    }
};

WAVTUNE_TEST_SUITE(HostsTest)

}  // namespace wavtune::test

#include "hosts_test.moc"
