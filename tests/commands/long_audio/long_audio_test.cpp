#include "core/data/clips/dataset.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/logits/stored_logits.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class LongAudioTest : public QObject {
    Q_OBJECT

    Outcome run(const char* command, const Json& options, const Arguments& rest) const {
        Arguments arguments = commandLine(
            command,
            with({{"model_name_or_path", model_}, {"devices", "cpu"}, {"chunk_length_s", 3}}, options));
        arguments.insert(arguments.end(), rest.begin(), rest.end());
        return runWavtune(arguments);
    }

    Scratch scratch_;
    fs::path model_ = scratch_ / "model";
    fs::path talk_ = scratch_ / "audio/talk.wav";

private slots:
    void initTestCase() {
        // Without attention or loudness normalisation, a frame depends only on its close neighbours. Chunks
        // must then give just what the whole recording gives.
        writeTinyModel(model_, tinyConfig(ModelStyle::LayerNorm));
        Tensors tensors = readTensors(model_ / "model.safetensors");
        for (auto& [name, tensor] : tensors) {
            if (name.ends_with("out_proj.weight")) {
                std::ranges::fill(tensor.values, 0.0F);
            }
        }
        writeTensors(model_ / "model.safetensors", tensors);
        writeJson(model_ / "preprocessor_config.json", {{"do_normalize", false}});
        writeAudio(talk_,
                   speak("THE QUICK BROWN FOX JUMPS OVER THE LAZY DOG AND RUNS", 11 * kSampleRate + 123));
        writeAudio(scratch_ / "audio/more/short.flac", speak("CAT", kSampleRate));
    }

    void chunksOnTwoRanksGiveWhatTheWholeRecordingGives() {
        const fs::path manifest = writeManifest(
            scratch_ / "long.jsonl",
            {{scratch_ / "audio/more/short.flac", "cat"}, {talk_, "the quick fox"}, {talk_, "again"}});
        const Json whole = {
            {"eval_file", manifest}, {"output_dir", scratch_ / "whole"}, {"chunk_length_s", 0}};
        QCOMPARE(run("eval", whole, {}).status, 0);
        const Outcome outcome = run("eval",
                                    with(whole, {{"output_dir", scratch_ / "cut"},
                                                 {"chunk_length_s", 3},
                                                 {"stride_length_s", 0.8},
                                                 {"per_device_eval_batch_size", 2},
                                                 {"devices", "cpu:2"}}),
                                    {});
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const std::vector<Prediction> expected = readPredictions(scratch_ / "whole/predictions.jsonl");
        const std::vector<Prediction> actual = readPredictions(scratch_ / "cut/predictions.jsonl");
        QCOMPARE(actual.size(), size_t{3});
        QVERIFY(expected[1].predictedText.size() > 20 && expected[1].loss && !actual[1].loss);
        for (int64_t clip = 0; clip < 3; ++clip) {
            QCOMPARE(actual[clip].text, expected[clip].text);
            QCOMPARE(actual[clip].predictedText, expected[clip].predictedText);
            QCOMPARE(actual[clip].words.back().end, expected[clip].words.back().end);
            VERIFY_NO_FAULT(
                normMismatch(StoredLogits(scratch_ / "cut/predictions.logits").read(clip).values,
                             StoredLogits(scratch_ / "whole/predictions.logits").read(clip).values));
        }
    }

    void aFolderIsWrittenInEachFormatAroundADamagedFile() {
        writeAudio(scratch_ / "audio/cut-off.flac", speak("ABCDEFG", int64_t{9} * kSampleRate));
        fs::resize_file(scratch_ / "audio/cut-off.flac", fs::file_size(scratch_ / "audio/cut-off.flac") / 2);
        const Outcome outcome =
            run("transcribe", {{"output_format", "srt,json"}, {"output_dir", scratch_ / "out"}},
                {scratch_ / "audio"});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "cut-off.flac");
        VERIFY_CONTAINS(outcome.err, "1 file could not be decoded");
        QVERIFY(!fs::exists(scratch_ / "out/transcripts/cut-off.srt"));
        QCOMPARE(readJsonObject(scratch_ / "out/transcripts/more/short.json")["duration"].get<double>(), 1.0);
        const Json talk = readJsonObject(scratch_ / "out/transcripts/talk.json");
        QVERIFY(talk["words"].back()["end"] > 10 && !talk["segments"].empty());

        QCOMPARE(run("transcribe", {{"output_format", "srt"}}, {talk_}).out,
                 readFile(scratch_ / "out/transcripts/talk.srt", kMiB));
        VERIFY_CONTAINS(run("transcribe", {{"output_format", "srt,vtt"}}, {talk_}).err, "--output_dir");
    }

    void alignCutsClipsThatCanBeTrainedOn() {
        const std::string said = "The quick brown fox, jumps over the lazy dog.";
        const fs::path text = scratch_.write("said.txt", "\xEF\xBB\xBF" + said + "\r\n");
        const Outcome outcome =
            run("align",
                {{"output_dir", scratch_ / "aligned"}, {"max_clip_seconds", 5}, {"output_format", "txt"}},
                {"--cut_audio", "--json", talk_, text});
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        VERIFY_CONTAINS(outcome.err, "the cuts may be wrong");  // The weights are random.
        std::string lines = readFile(scratch_ / "aligned/transcripts/talk.txt", kMiB);
        std::ranges::replace(lines, '\n', ' ');
        QCOMPARE(lines, said + ' ');
        RecordingReporter reporter;
        const Dataset clips = readDataset({.path = scratch_ / "aligned/clips.jsonl"}, reporter);
        QVERIFY(!clips.clips.empty() && clips.problems.empty());
        QCOMPARE(clips.clips.size(), Json::parse(outcome.out)["clips"].get<size_t>());

        const Json elsewhere = {{"output_dir", scratch_ / "unaligned"}};
        VERIFY_CONTAINS(run("align", elsewhere, {talk_}).err, "talk.txt");
        VERIFY_CONTAINS(run("align", elsewhere, {talk_, scratch_.write("blank.txt", "...\n")}).err,
                        "no words");
    }
};

WAVTUNE_TEST_SUITE(LongAudioTest)

}  // namespace wavtune::test

#include "long_audio_test.moc"
