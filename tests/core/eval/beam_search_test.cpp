#include "core/config/options.h"
#include "core/eval/decoding/language_model.h"
#include "core/eval/decoding/lexicon.h"
#include "core/eval/decoding/weight_tuning.h"
#include "tests/core/eval/made_up_frames.h"
#include "tests/support/fixtures.h"
#include "tests/support/spelled_frames.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class BeamSearchTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    RecordingReporter reporter_;
    Vocabulary letters_ = lettersVocabulary();
    /// After "the", "cat" is ten times as likely as "cut".
    fs::path arpa_ =
        scratch_.write("cat.arpa",
                       "\\data\\\nngram 1=6\nngram 2=1\n\n\\1-grams:\n-3\t<unk>\n-99\t<s>\n-1\t</s>\n"
                       "-1\tthe\n-2\tcat\n-2\tcut\n\n\\2-grams:\n-1\tthe cat\n\n\\end\\\n");

    static Options optionsWith(const Json& values) {
        Options options;
        for (const auto& [name, value] : values.items()) {
            options.set(name, value);
        }
        return options;
    }

    Decoder decoderWith(const Json& values, const fs::path& modelFolder = {}) {
        return Decoder::fromSettings(RunSettings(optionsWith(values)).decoding, modelFolder, letters_,
                                     reporter_);
    }

    /// Adds up every path through the frames, by the text that it spells.
    static std::string likeliestOfAll(const LogProbs& logProbs, const Vocabulary& vocabulary) {
        std::map<std::string, double> sums;
        const auto paths = std::llround(std::pow(logProbs.classes, logProbs.frames()));
        for (int64_t path = 0; path < paths; ++path) {
            std::string text;
            double logProb = 0;
            for (int64_t frame = 0, rest = path, last = 0; frame < logProbs.frames(); ++frame) {
                const int64_t id = std::exchange(rest, rest / logProbs.classes) % logProbs.classes;
                text += std::exchange(last, id) != id && id != 0 ? vocabulary.token(id) : "";
                logProb += logProbs.frame(frame)[id];
            }
            sums[text] += std::exp(logProb);
        }
        return std::ranges::max_element(sums, {}, [](const auto& entry) { return entry.second; })->first;
    }

private slots:
    void aModelOfLettersSettlesWhatTheSoundLeavesOpen() {
        const Vocabulary vocabulary = spellingVocabulary();
        LogProbs frames = framesSpelling("s_t_r_o_n_k_|");
        frames.values[10 * frames.classes + vocabulary.find("g").value()] = -0.5;
        const std::vector<std::string> texts = {"a long song", "wrong gong", "so long"};
        const auto lexicon = std::make_shared<Lexicon>(vocabulary, LetterModel(vocabulary, texts));
        QCOMPARE(Decoder(vocabulary).decode(frames).text, "stronk");
        QCOMPARE(Decoder(vocabulary, lexicon, {}).decode(frames).text, "strong");
    }

    void aWideBeamFindsTheLikeliestText() {
        const Vocabulary two({"_", "a", "b"}, {.blank = "_"});
        const Decoder beam = Decoder::fromSettings(RunSettings(optionsWith({{"beam_width", 500}})).decoding,
                                                   {}, two, reporter_);
        Random random(RandomKey(1));
        int greedyMisses = 0;
        for (int round = 0; round < 60; ++round) {
            const LogProbs logProbs = randomFrames(random, 1 + random.below(6), two.size(), 2);
            const std::string expected = likeliestOfAll(logProbs, two);
            QCOMPARE(beam.decode(logProbs).text, expected);
            greedyMisses += Decoder(two).decode(logProbs).text == expected ? 0 : 1;
        }
        QVERIFY(greedyMisses > 5);
    }

    void theLanguageModelCountsByAlpha() {
        // The sound favours "cut" by ln 4, and the model "cat" by alpha ln 10: they tie at 0.602.
        const LogProbs logProbs = framesSaying("_the|c?t|_", {{'u', 0.8}, {'a', 0.2}});
        QCOMPARE(decoderWith({{"language_model", arpa_}, {"lm_alpha", 0.59}}).decode(logProbs).text,
                 "the cut");
        const Transcript changed =
            decoderWith({{"language_model", arpa_}, {"lm_alpha", 0.61}}).decode(logProbs);
        QCOMPARE(changed.text, "the cat");
        QCOMPARE(frameAt(changed.words.at(1).start), 5);
        QCOMPARE(frameAt(changed.words.at(1).end), 8);
        QVERIFY(std::abs(changed.words.at(1).confidence - 2.2 / 3) < 1e-6);
    }

    void betaPaysForEachWordAndUnknownOnesCostTheirOffset() {
        const auto read = [this](std::string_view tokens, const std::map<char, double>& unsure, Json values) {
            values["language_model"] = arpa_;
            return decoderWith(values).decode(framesSaying(tokens, unsure)).text;
        };
        // Two words cost ln 3 in sound.
        const std::map<char, double> gap = {{'_', 0.75}, {'|', 0.25}};
        QCOMPARE(read("the?cat", gap, {{"lm_beta", 1.05}, {"lm_alpha", 0}, {"lm_unk_score_offset", 0}}),
                 "thecat");
        QCOMPARE(read("the?cat", gap, {{"lm_beta", 1.15}, {"lm_alpha", 0}, {"lm_unk_score_offset", 0}}),
                 "the cat");
        // "cot" gains ln 99 = 4.6 in sound, and loses (1 - offset) ln 10.
        const std::map<char, double> vowel = {{'o', 0.99}, {'u', 0.01}};
        QCOMPARE(read("c?t", vowel, {{"lm_alpha", 1}, {"lm_unk_score_offset", -0.95}}), "cot");
        QCOMPARE(read("c?t", vowel, {{"lm_alpha", 1}, {"lm_unk_score_offset", -1.05}}), "cut");
    }

    void aHotWordWinsWithOrWithoutALanguageModel() {
        const LogProbs logProbs = framesSaying("the|c?t", {{'a', 0.95}, {'o', 0.05}});
        QCOMPARE(decoderWith({{"hotwords", {"Baby COT"}}}).decode(logProbs).text, "the cot");
        QCOMPARE(decoderWith({{"hotwords", {"cot"}}, {"hotword_weight", 2.9}}).decode(logProbs).text,
                 "the cat");
        QCOMPARE(decoderWith({{"hotwords", {"cots"}}}).decode(logProbs).text, "the cat");
        QCOMPARE(decoderWith({{"hotwords", {"cot"}}, {"hotword_weight", 20}, {"language_model", arpa_}})
                     .decode(logProbs)
                     .text,
                 "the cot");
        decoderWith({{"hotwords", {"r2d2"}}});
        VERIFY_CONTAINS(reporter_.warnings, "r2d2 can never be written, as the model has no \"2\"");
    }

    void aLowerCaseLanguageModelServesAnUpperCaseVocabulary() {
        const Vocabulary upper = lettersVocabulary("ACEHTU");
        const Decoder decoder = Decoder::fromSettings(
            RunSettings(optionsWith({{"language_model", arpa_}})).decoding, {}, upper, reporter_);
        QCOMPARE(decoder.decode(framesSaying("THE|C?T", {{'U', 0.6}, {'A', 0.4}}, upper)).text, "THE CAT");
    }

    void eachPhonemeIsAWord() {
        const Vocabulary phonemes({"_", "a", "b"}, {.blank = "_"}, false, {.phonemes = true});
        const Decoder decoder = Decoder::fromSettings(
            RunSettings(optionsWith({{"hotwords", {"b"}}})).decoding, {}, phonemes, reporter_);
        QCOMPARE(decoder.decode(framesSaying("aa_ab_a", {}, phonemes)).text, "a a b a");
    }

    void piecesReadAsTheWholeAndBrokenFramesDoNoHarm() {
        Random random(RandomKey(2));
        LogProbs logProbs = randomFrames(random, 120, letters_.size(), 40);
        std::fill_n(logProbs.values.begin() + 20 * letters_.size(), letters_.size(), NAN);
        for (const Decoder& decoder :
             {Decoder(letters_), decoderWith({{"language_model", arpa_}, {"beam_width", 8}})}) {
            const std::unique_ptr<Reading> reading = decoder.beginReading();
            for (int64_t first = 0; first < logProbs.frames(); first += 8) {
                reading->add(logProbs.slice(first, 8));
            }
            const Transcript whole = decoder.decode(logProbs);
            QVERIFY(whole.words.size() > 1);
            QCOMPARE(toLine(reading->finish().words), toLine(whole.words));
            QCOMPARE(decoder.decode(framesSaying("")).text, "");
        }
    }

    void aModelsOwnFolderIsUsedUnlessItIsRefusedOrStale() {
        const fs::path folder = scratch_ / "model";
        LanguageModel model = LanguageModel::load(arpa_, reporter_);
        model.settings.alpha = 0.7;
        model.save(folder, letters_);
        QCOMPARE(toLine(readJsonObject(folder / "language_model/attrs.json")),
                 R"({"alpha":0.7,"beta":1.5,"score_boundary":true,"unk_score_offset":-10.0})");
        QCOMPARE(readFile(folder / "language_model/unigrams.txt", kMiB), "the\ncat\ncut\n");
        VERIFY_CONTAINS(toLine(readJsonObject(folder / "alphabet.json")),
                        R"({"is_bpe":false,"labels":[""," ","a",)");

        const LogProbs logProbs = framesSaying("the|c?t", {{'u', 0.8}, {'a', 0.2}});
        QCOMPARE(decoderWith(Json::object(), folder).decode(logProbs).text, "the cat");
        QCOMPARE(decoderWith({{"lm_alpha", 0.5}}, folder).decode(logProbs).text, "the cut");
        QVERIFY(decoderWith({{"language_model", "none"}}, folder).isGreedy());
        QVERIFY(decoderWith({{"beam_width", 1}}, folder).isGreedy());
        QVERIFY(Decoder::fromSettings({}, folder, lettersVocabulary("xyz"), reporter_).isGreedy());
        VERIFY_CONTAINS(reporter_.warnings, "made for another vocabulary");

        scratch_.write("model/language_model/attrs.json", R"({"alpha": "high"})");
        VERIFY_CONTAINS(inputErrorOf([&] { decoderWith(Json::object(), folder); }),
                        "\"alpha\" must be a number");
    }

    void tuningFindsWeightsThatMendBothKindsOfError() {
        // The first needs an alpha above 0.602, and the second, a name, a mild offset.
        const std::vector<LogProbs> heard = {framesSaying("the|c?t", {{'u', 0.8}, {'a', 0.2}}),
                                             framesSaying("c?t", {{'o', 0.99}, {'u', 0.01}})};
        writeLogits(scratch_ / "tuning.logits", std::vector<Prediction>(2), letters_, kMadeUpFrameSeconds,
                    [&](int64_t clip) { return framesOf(heard[clip]); });
        const StoredLogits logits(scratch_ / "tuning.logits");
        const TuningClips clips{logits, {0, 1}, {"the cat", "cot"}};
        const auto lexicon =
            std::make_shared<Lexicon>(letters_, LanguageModel::load(arpa_, reporter_).ngrams,
                                      std::vector<std::string>(), std::vector<std::string>());
        const TunedWeights tuned = tuneWeights(lexicon, {}, {}, clips, reporter_);
        QCOMPARE(tuned.errorsAtStart.words.errors(), 2);
        QCOMPARE(tuned.errors.words.errors(), 0);
        const TunedWeights bound = tuneWeights(lexicon, {}, {.alpha = 0.5}, clips, reporter_);
        QCOMPARE(bound.settings.alpha, 0.5);
        QCOMPARE(bound.errors.words.errors(), 1);
    }
};

WAVTUNE_TEST_SUITE(BeamSearchTest)

}  // namespace wavtune::test

#include "beam_search_test.moc"
