#include "core/speech/text/vocabulary.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/speech/text/greedy_decoder.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class VocabularyTest : public QObject {
    Q_OBJECT

    using Ids = std::vector<int64_t>;

    static Vocabulary smallVocabulary() {
        return {{"<pad>", "<unk>", "|", "a", "d", "p"}, {"<pad>", "<unk>", "|"}};
    }

    static Vocabulary loaded(const fs::path& folder, std::optional<int64_t> headRows = {}) {
        return Vocabulary::load(folder, headRows).value_or(Vocabulary());
    }

    /// 26 letters, the apostrophe, the delimiter, unknown and blank, as HF's scripts leave them.
    static void writeScriptTokenizer(const Scratch& scratch, const fs::path& folder) {
        Json ids = {{"|", 0}, {"'", 1}, {"[UNK]", 28}, {"[PAD]", 29}};
        for (char letter = 'a'; letter <= 'z'; ++letter) {
            ids[std::string(1, letter)] = 2 + letter - 'a';
        }
        scratch.write(folder / "vocab.json", ids.dump());
        scratch.write(folder / "added_tokens.json", R"({"<s>": 30, "</s>": 31})");
        scratch.write(
            folder / "tokenizer_config.json",
            R"({"tokenizer_class": "Wav2Vec2CTCTokenizer", "unk_token": "[UNK]", "pad_token": "[PAD]"})");
    }

    static std::vector<Ids> randomFrames(const Vocabulary& vocabulary) {
        Random random(RandomKey(vocabulary.size()));
        const int64_t delimiter = vocabulary.find(vocabulary.special().delimiter).value_or(0);
        std::vector<Ids> clips(40);
        for (Ids& frames : clips) {
            for (int64_t left = random.below(30); left > 0; --left) {
                const Ids choices = {vocabulary.blank(), delimiter, random.below(vocabulary.size())};
                frames.insert(frames.end(), 1 + random.below(2), choices[random.below(3)]);
            }
        }
        return clips;
    }

private slots:
    void hfAgreesOnWhatIsLoadedAndOnWhatIsSaved() {
        const Scratch scratch;
        writeScriptTokenizer(scratch, "script");
        const auto write = [&](const fs::path& folder, const char* ids, Json config) {
            config["tokenizer_class"] = "Wav2Vec2CTCTokenizer";
            scratch.write(folder / "vocab.json", ids);
            scratch.write(folder / "tokenizer_config.json", config.dump());
        };
        const char* upper =
            R"({"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3, "|": 4, "A": 5, "B": 6, "\u0027": 7, "Ɛ": 8})";
        write("upper", upper, {});
        write("folding", upper, {{"do_lower_case", true}});
        write("unlisted", R"({"a": 0, "b": 1, "|": 2, "<unk>": 3})", {});
        write("digraphs", R"({"a": 0, "b": 1, "ab": 2, "abb": 3, "|": 4, "<unk>": 5, "<pad>": 6})", {});
        write("nested", R"({"eng": {"<pad>": 0}, "twi": {"<pad>": 0, "<unk>": 1, "|": 2, "ɛ": 3}})",
              {{"target_lang", "twi"}});
        write("decoder", R"({"a": 0, "|": 1, "<unk>": 2, "<pad>": 3})",
              {{"added_tokens_decoder", {{"4", {{"content", "</s>"}}}, {"5", {{"content", "<s>"}}}}}});

        std::vector<std::pair<fs::path, Vocabulary>> cases;
        for (const char* name : {"script", "upper", "folding", "unlisted", "digraphs", "nested", "decoder"}) {
            cases.emplace_back(scratch / name, loaded(scratch / name));
        }
        std::vector<Vocabulary> toSave = {loaded(scratch / "script", 30), loaded(scratch / "script", 34),
                                          smallVocabulary()};
        for (const auto& [folder, vocabulary] : cases) {
            toSave.push_back(vocabulary);
        }
        for (const Vocabulary& vocabulary : toSave) {
            const fs::path folder = scratch / std::to_string(cases.size());
            writeScriptTokenizer(scratch, folder);  // An earlier model's files must leave no trace.
            vocabulary.save(folder);
            QCOMPARE(Json(loaded(folder)).dump(), Json(vocabulary).dump());
            cases.emplace_back(folder, Json(vocabulary).get<Vocabulary>());
        }

        const std::vector<std::string> texts = {"a b", "AB'A Ɛ", "babbaba", "ɛ ? a'b", ""};
        Json questions;
        for (const auto& [folder, vocabulary] : cases) {
            questions.push_back(
                {{"folder", folder.string()}, {"texts", texts}, {"frames", randomFrames(vocabulary)}});
        }
        const Json answers = askOracle("ctc_tokenizer.py", questions);
        for (size_t i = 0; i < cases.size(); ++i) {
            const auto& [folder, vocabulary] = cases[i];
            Json ours = {{"class", "Wav2Vec2CTCTokenizer"},
                         {"tokens", vocabulary.tokens()},
                         {"blank", vocabulary.blank()}};
            for (const std::string& text : texts) {
                ours["labels"].push_back(vocabulary.encode(text));
            }
            for (const Ids& frames : randomFrames(vocabulary)) {
                ours["decoded"].push_back(
                    decodeGreedily(vocabulary, frames, std::vector(frames.size(), 1.0F), 0.02).text);
            }
            QVERIFY2(ours == answers[i],
                     (folder.filename().string() + Json::diff(ours, answers[i]).dump()).c_str());
        }
    }

    void theHeadDecidesHowManyClassesThereAre() {
        const Scratch scratch;
        QVERIFY(!Vocabulary::load(scratch.path(), 32));
        writeScriptTokenizer(scratch, "");
        const Vocabulary narrow = loaded(scratch.path(), 30);
        QCOMPARE(narrow.size(), 30);
        QCOMPARE(decodeGreedily(narrow, Ids{9, 29, 10, 28}, std::vector(4, 1.0F), 0.02).text, "hi[UNK]");
        QCOMPARE(loaded(scratch.path(), 32).token(31), "</s>");
        QCOMPARE(loaded(scratch.path(), 40).size(), 40);
        VERIFY_CONTAINS(inputErrorOf([&] { loaded(scratch.path(), 29); }), "no pad token '[PAD]'");
    }

    // Not compared with HF, which forgets any delimiter but "|" when it loads a folder.
    void anotherDelimiterOrNoneIsKept() {
        const Scratch scratch;
        Vocabulary({"<pad>", "/", "|"}, {.blank = "<pad>", .delimiter = "/"}).save(scratch.path());
        QCOMPARE(loaded(scratch.path()).encode("| |"), (Ids{2, 1, 2}));
        Vocabulary({"<pad>", "<unk>", "語"}, {"<pad>", "<unk>"}).save(scratch.path());
        QCOMPARE(loaded(scratch.path()).encode("語 語"), (Ids{2, 1, 2}));
    }

    void damagedFilesAreNamed() {
        const Scratch scratch;
        for (const char* ids :
             {"", "[]", "{}", R"({"a": -1})", R"({"a": "1"})", R"({"a": 1e12})", R"({"a": 99999999999})",
              R"({"a": 18446744073709551615})", R"({"eng": {"a": 0}})"}) {
            scratch.write("vocab.json", ids);
            VERIFY_CONTAINS(inputErrorOf([&] { loaded(scratch.path()); }), "vocab.json");
        }
    }

    void noTextEncodesToTheBlank() {
        QCOMPARE(smallVocabulary().encode("<pad> |"), (Ids{1, 5, 3, 4, 1, 2, 1}));
        for (const std::string blank : {"|", "_", " "}) {
            const Vocabulary vocabulary({blank, "a"}, {blank, blank, "|"});
            QCOMPARE(vocabulary.encode("a|_ ?a"), (Ids{1, 1}));
        }
    }

    void aRepeatedLabelNeedsABlankBetween() {
        QCOMPARE(framesNeeded(Ids{}), 0);
        QCOMPARE(framesNeeded(Ids{1, 2, 3, 4}), 4);
        QCOMPARE(framesNeeded(Ids{2, 15, 15, 11}), 5);
        QCOMPARE(framesNeeded(Ids{1, 1, 1}), 5);
    }

    void wordsHaveTimesAndConfidence() {
        const Ids frames = {0, 3, 3, 0, 4, 2, 0, 5, 0};
        const std::vector<float> probabilities = {0, 1, 0.5F, 0, 0.75F, 0, 0, 0.25F, 0};
        const Transcript transcript = decodeGreedily(smallVocabulary(), frames, probabilities, 0.5);
        QCOMPARE(transcript.text, "ad p");
        QCOMPARE(Json(transcript.words).dump(),
                 Json(std::vector<Word>{{"ad", 0.5, 2.5, 0.75}, {"p", 3.5, 4, 0.25}}).dump());
        QCOMPARE(transcript.confidence, 0.5);
    }
};

WAVTUNE_TEST_SUITE(VocabularyTest)

}  // namespace wavtune::test

#include "vocabulary_test.moc"
