#include <QProcess>

#include "core/base/random.h"
#include "core/data/sources/read_dataset.h"
#include "core/data/sources/splits.h"
#include "tests/core/data/corpus_reading.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

class HfDatasetsTest : public QObject {
    Q_OBJECT

    void serve(const fs::path& dataset, char commit, const Json& card = nullptr) {
        folder_.write("state.json",
                      toLine({{"commit", std::string(40, commit)}, {"dataset", dataset}, {"card", card}}));
        folder_.write("requests.jsonl", "");
    }

    std::string requests() const { return readFile(folder_ / "requests.jsonl", kMiB); }

    const std::vector<std::string> slices_ = {"train[:5%]", "train[3%:7%]", "train[-25%:]", "train[10:-35]",
                                              "train[45:1_000]+train[:-97%]"};
    Json rowsOfSlices_;
    Scratch folder_;
    std::vector<fs::path> recordings_;
    QProcess server_;
    ScopedEnvironment environment_;

private slots:
    /// Noise and tones, so that Snappy's blocks have both literals and copies, and recordings span them.
    void initTestCase() {
        Random random(RandomKey(7));
        for (const char* name : {"0.wav", "1.mp3", "2.flac", "3.wav", "4.wav", "5.wav"}) {
            std::vector<float> samples = tone(500, 1.5 + 0.5 * static_cast<double>(recordings_.size()));
            std::generate_n(samples.begin(), samples.size() / 2,
                            [&random] { return random.uniform() - 0.5; });
            writeAudio(recordings_.emplace_back(folder_ / "clips" / name), samples);
        }
        recordings_.push_back(recordings_.front());  // A dictionary has it once.
        rowsOfSlices_ = askOracle(
            "hf_datasets.py", {{"folder", folder_.path()}, {"recordings", recordings_}, {"slices", slices_}});

        server_.start("python3", {"-B", (sourceFolder() / "tests/oracle/hub_server.py").c_str(),
                                  folder_.path().c_str()});
        QVERIFY2(server_.waitForReadyRead(), server_.readAllStandardError().constData());
        for (const char* name :
             {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH",
              "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}) {
            environment_.set(name, std::nullopt);
        }
        environment_.set("HF_ENDPOINT", server_.readLine().trimmed().toStdString());
        environment_.set("no_proxy", "127.0.0.1");
        environment_.set("HF_HOME", folder_ / "hf");
        environment_.set("WAVTUNE_CACHE", folder_ / "cache");
    }

    void cleanupTestCase() {
        server_.closeWriteChannel();
        QVERIFY(server_.waitForFinished());
    }

    void eachRowHasItsOwnRecording_data() {
        QTest::addColumn<QString>("split");
        for (const char* name : {"today.parquet", "snappy.parquet", "plain.parquet", "zstd.parquet",
                                 "pages.parquet", "mixed.parquet", "file.arrow"}) {
            QTest::newRow(name) << "";
        }
        QTest::newRow("saved") << "train+test";
    }

    void eachRowHasItsOwnRecording() {
        QFETCH(QString, split);
        const Dataset dataset = readCorpus({folder_ / QTest::currentDataTag(), split.toStdString()});
        QCOMPARE(eachOf(dataset), "row 0|row 1|row 2|row 3|row 4|row 5|row 6");
        for (const size_t row : {5, 0, 3, 6, 1, 4, 2}) {
            QVERIFY(decodeClip(dataset.clips[row]) == decodeAudio(recordings_[row]));
        }
        QVERIFY(decodeAudio(dataset.clips[4].audio, 2.5, 0.5) == decodeAudio(recordings_[4], 2.5, 0.5));
    }

    void aRowMayHoldItsSamples() {
        const Dataset dataset = readCorpus({folder_ / "arrays.parquet"});
        QCOMPARE(dataset.clips.size(), 4U);
        for (const size_t row : {3, 0, 1, 2}) {
            QVERIFY(decodeClip(dataset.clips[row]) == decodeAudio(recordings_[2 * row]));
        }
    }

    void classesHaveTheirNamesAndOtherColumnsAreKept() {
        const Dataset dataset = readCorpus({.path = folder_ / "today.parquet",
                                            .split = "all[:2]",
                                            .target = Target::Label,
                                            .keepsColumns = true});
        QCOMPARE(eachOf(dataset, &Clip::label), "even|odd");
        QCOMPARE(std::ranges::count(dataset.clips[1].columns, ColumnValue{"age", "21"}), 1);
        QCOMPARE(textsOf(folder_ / "classes.parquet", "all[-2:]"), "odd|even");
        QCOMPARE(textsOf(folder_ / "audiofolder"), "row 0|row 1");
        RecordingReporter log;
        const TablePreview preview = previewTable({folder_ / "today.parquet"}, log).value();
        QCOMPARE(preview.rows.at(1).at(preview.audio.value()), "today.parquet#audio:1");
    }

    void anAddressServesInAManifest() {
        const fs::path list = folder_.write(
            "list.csv", "path,text\nzstd.parquet#audio:4,a\nzstd.parquet#audio:70,b\nzstd.parquet#age:1,c\n");
        const Dataset dataset = readCorpus({list});
        QCOMPARE(timesOf(dataset), "0.00+3.50");
        VERIFY_CONTAINS(dataset.problems.at(0).reason, "fewer rows");
        VERIFY_CONTAINS(dataset.problems.at(1).reason, "no audio in a column age");
    }

    void aDamagedFileIsNamed() {
        for (const char* name : {"snappy.parquet", "file.arrow"}) {
            const std::string bytes = readFile(folder_ / name, 8 * kMiB);
            const fs::path cut = folder_.write(fs::path("cut") / name, bytes.substr(0, bytes.size() / 2));
            VERIFY_CONTAINS(refusalOf({cut}), "cannot read " + cut.string());
        }
    }

    void slicesTakeTheRowsThatHfTakes() {
        for (size_t i = 0; i < slices_.size(); ++i) {
            std::vector<int64_t> rows;
            for (const SplitTerm& term : parseSplitExpression(slices_[i])) {
                for (auto [row, end] = term.rangeOf(50); row < end; ++row) {
                    rows.push_back(row);
                }
            }
            QCOMPARE(toLine(rows), toLine(rowsOfSlices_.at(i)));
        }
    }

    void aCopyOfARepositoryHasConfigurations() {
        VERIFY_CONTAINS(refusalOf({folder_ / "repo"}), "--dataset_config_name one of: ak, tw");
        QCOMPARE(eachOf(readCorpus({.path = folder_ / "repo", .split = "train+dev", .configName = "tw"})),
                 "row 0|row 1|row 2|row 4");
    }

    void theHubSendsOnlyTheSplitAndIsThenNotNeeded() {
        serve(folder_ / "repo", 'a');
        DataSource source{.path = "owner/corpus", .split = "train", .configName = "ak", .token = "secret"};
        const Dataset train = readCorpus(source);
        QCOMPARE(eachOf(train), "row 0|row 1|row 2");
        QVERIFY(decodeClip(train.clips[2]) == decodeAudio(recordings_[2]));
        VERIFY_CONTAINS(train.clips[2].audio, "hf/hub/datasets--owner--corpus/snapshots/aaaa");
        VERIFY_CONTAINS(requests(), "Bearer secret");
        QVERIFY(requests().find("validation") == std::string::npos &&
                requests().find("/tw/") == std::string::npos);
        VERIFY_CONTAINS(refusalOf({"owner/other"}), "does not serve it as a dataset: not found");

        ScopedEnvironment offline;
        offline.set("HF_HUB_OFFLINE", "1");
        serve(folder_ / "repo", 'a');
        QCOMPARE(eachOf(readCorpus(source)), "row 0|row 1|row 2");
        source.split = "validation";
        VERIFY_CONTAINS(refusalOf(source),
                        "ak/validation-00000-of-00001.parquet of owner/corpus is not in the cache");
        QCOMPARE(requests(), "");
    }

    void aDatasetCardNamesTheFilesOfEachSplit() {
        serve(folder_ / "repo", 'b',
              Json::parse(R"({"configs": [{"config_name": "small", "data_files": "ak/train-00001*"},
            {"config_name": "both", "default": true, "data_files": [{"split": "dev.all", "path": ["**/validation-*"]}]}]})"));
        QCOMPARE(textsOf("owner/corpus", "dev.all"), "row 3|row 4");
        QCOMPARE(eachOf(readCorpus({.path = "owner/corpus@v1", .split = "train", .configName = "small"})),
                 "row 2");
        VERIFY_CONTAINS(requests(), "/revision/v1");
        VERIFY_CONTAINS(refusalOf({.path = "owner/corpus", .configName = "ak"}), "one of: small, both");
    }

    void aCardPicksLooseRecordingsAsHfDoesAndWorksOffline() {
        const std::vector<std::string> patterns = {"ak/*", "ak/**", "*/1.wav", "**/2.wav", "[t]w/*.wav"};
        const std::vector<std::string> names = {"ak/1.wav", "ak/2.wav", "ak/old/2.wav", "tw/1.wav"};
        std::string table = "file_name,text\n";
        for (const std::string& name : names) {
            writeTones(folder_ / "languages", {name.c_str()});
            table += fmt::format("{0},{0}\n", name);
        }
        folder_.write("languages/metadata.csv", table);
        Json card;
        std::string matter = "---\nconfigs:\n";
        for (size_t i = 0; i < patterns.size(); ++i) {
            card["configs"].push_back({{"config_name", std::to_string(i)}, {"data_files", patterns[i]}});
            matter += fmt::format("- config_name: '{}'\n  data_files: '{}'\n", i, patterns[i]);
        }
        folder_.write("languages/README.md", matter + "---\n# Corpus\n");
        serve(folder_ / "languages", 'e', card);
        QCOMPARE(eachOf(readCorpus({.path = "owner/corpus", .configName = "0"})), "ak/1.wav|ak/2.wav");
        QVERIFY(requests().find("tw/") == std::string::npos && requests().find("old/") == std::string::npos);

        // From here on, only HF's own tool has filled the caches.
        ScopedEnvironment fresh;
        fresh.set("HF_HOME", folder_ / "hf alone");
        fresh.set("WAVTUNE_CACHE", folder_ / "empty");
        const Json matched = askOracle("hub_download.py", {{"repo", "owner/corpus"}, {"patterns", patterns}});
        fresh.set("HF_HUB_OFFLINE", "1");
        for (size_t i = 0; i < patterns.size(); ++i) {
            QCOMPARE(
                eachOf(readCorpus({.path = "owner/corpus", .configName = std::to_string(i)})).toStdString(),
                fmt::to_string(fmt::join(matched.at(i).get<std::vector<std::string>>(), "|")));
        }
    }

    void aPartIsNeverTakenForTheWhole() {
        const std::string shard = readFile(folder_ / "repo/ak/train-00001-of-00002.parquet", kMiB);
        folder_.write("converted/default/partial-train/0000.parquet", shard);
        serve(folder_ / "converted", 'f');
        VERIFY_CONTAINS(refusalOf({"owner/corpus", "train"}), "its splits are partial-train");
        VERIFY_CONTAINS(refusalOf({"owner/corpus"}), "has only the start of its data");
        QCOMPARE(textsOf("owner/corpus", "partial-train"), "row 2");

        for (const int number : {0, 1, 3}) {
            folder_.write(fmt::format("gap/data/train-0000{}-of-00004.parquet", number), shard);
        }
        serve(folder_ / "gap", '1');
        for (const fs::path& source : {fs::path("owner/corpus"), folder_ / "gap"}) {
            VERIFY_CONTAINS(refusalOf({source, "train"}), "has only 3 of the 4 shards");
        }
    }

    void theHubMayHoldLooseRecordingsButNoScript() {
        folder_.write("loose/corpus.py", "raise SystemExit");
        serve(folder_ / "loose", 'c');
        VERIFY_CONTAINS(refusalOf({"owner/corpus"}), "runs no loading script");
        writeTones(folder_ / "loose", {"train/take 1.wav"});
        folder_.write("loose/train/metadata.csv", "file_name,text\ntake 1.wav,loose\n");
        serve(folder_ / "loose", 'd');
        QCOMPARE(textsOf("owner/corpus", "train"), "loose");
    }
};

WAVTUNE_TEST_SUITE(HfDatasetsTest)

}  // namespace wavtune::test

#include "hf_datasets_test.moc"
