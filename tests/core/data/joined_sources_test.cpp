#include "core/commands/draft/chosen_path.h"
#include "core/launch/prepare/job_data.h"
#include "tests/core/data/corpus_reading.h"

namespace wavtune::test {

class JoinedSourcesTest : public QObject {
    Q_OBJECT

    /// A clip for each letter, which is its text.
    void writeList(const fs::path& name, std::string_view letters) {
        std::string table = "path,text\n";
        for (const char letter : letters) {
            writeAudio(folder_ / name.parent_path() / fmt::format("{}.wav", letter), tone(440, 0.1));
            table += fmt::format("{0}.wav,{0}\n", letter);
        }
        folder_.write(name, table);
    }

    Options optionsWith(const Json& values) const {
        Options options;
        for (const auto& [name, value] : values.items()) {
            options.set(name, value, folder_.path());
        }
        return options;
    }

    /// "training texts / evaluation texts"
    QString textsFor(const Options& options) {
        log_ = {};
        const JobData data = readJobData(jobSourcesFor(options, true, log_), log_);
        return eachOf(data.train).remove('|') + '/' + eachOf(data.eval).remove('|');
    }

    Scratch folder_;
    RecordingReporter log_;

private slots:
    void initTestCase() {
        writeList("c++/train.csv", "abcd");
        writeList("c++/dev.csv", "e");
        writeList("c/tw/train.csv", "fg");
        writeList("c/tw/test.csv", "h");
        writeList("extra.csv", "i");
    }

    void splitsAreSliced() {
        QCOMPARE(textsOf(folder_ / "c++", "train[:50%]+dev+train[1:3]"), "a|b|e|c");
        QCOMPARE(textsOf(folder_ / "c++/train.csv", "all[-1:]"), "d");
        VERIFY_CONTAINS(refusalOf({folder_ / "c++", "train[:1%]"}), "takes none of the 4 rows");
    }

    void datasetsAreJoinedEvenIfTheirNamesHaveAPlus() {
        QCOMPARE(textsFor(optionsWith({{"train_file", "c++/dev.csv+extra.csv"}})), "ei/");
        QCOMPARE(textsFor(optionsWith({{"dataset_name", "c+++c/tw+extra.csv"}})), "abcdfgi/e");
        QCOMPARE(textsFor(optionsWith({{"dataset_name", "c+c++"},
                                       {"dataset_config_name", "tw,"},
                                       {"train_split_name", "train[1:],train[:1]+dev"},
                                       {"eval_split_name", "test,"},
                                       {"choose_on_test_data", true}})),
                 "gae/h");
        VERIFY_CONTAINS(inputErrorOf([&] {
                            textsFor(optionsWith({{"train_file", "extra.csv+gone.csv"}}));
                        }),
                        "/gone.csv: No such file");
        VERIFY_CONTAINS(refusalOf({folder_ / "c++", "train,dev"}), "lists 2 splits for 1 dataset");
    }

    void anAddedDatasetLeavesTheOthersTheirChoices() {
        Json values = {
            {"dataset_name", "c"}, {"dataset_config_name", "tw"}, {"train_split_name", "train+test"}};
        values.update(optionsToAlsoTrainOn(folder_ / "c++", optionsWith(values)));
        QCOMPARE(textsFor(optionsWith(values)), "fghabcd/e");
    }

    void aTestSplitChoosesOnlyOnRequestAndThenWarns() {
        QCOMPARE(textsFor(optionsWith({{"dataset_name", "c++"}, {"eval_holdout", 0.5}})), "abcd/e");
        QCOMPARE(log_.warnings, "");
        QCOMPARE(textsFor(optionsWith({{"dataset_name", "c++"}, {"train_split_name", "train+dev"}})),
                 "abcde/");
        QCOMPARE(textsFor(optionsWith({{"dataset_name", "c/tw"}})), "fg/");
        QCOMPARE(textsFor(optionsWith({{"dataset_name", "c/tw"}, {"eval_strategy", "no"}})), "fg/h");
        QCOMPARE(log_.warnings, "");
        QCOMPARE(textsFor(optionsWith({{"dataset_name", "c/tw"}, {"choose_on_test_data", true}})), "fg/h");
        VERIFY_CONTAINS(log_.warnings, "chosen by its score on test data");
    }
};

WAVTUNE_TEST_SUITE(JoinedSourcesTest)

}  // namespace wavtune::test

#include "joined_sources_test.moc"
