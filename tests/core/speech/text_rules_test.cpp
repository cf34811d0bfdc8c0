#include "core/base/random.h"
#include "core/config/options.h"
#include "core/data/labelling/labelling.h"
#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/normalizer.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class TextRulesTest : public QObject {
    Q_OBJECT

    using Ids = std::vector<int64_t>;

    struct Trained : Labelling {
        explicit Trained(const std::string& written, const Json& flags = Json::object(),
                         const std::optional<Vocabulary>& model = {}, const std::string& evalText = "") {
            Options options;
            for (const auto& [name, value] : flags.items()) {
                options.set(name, value);
            }
            std::vector<Clip> train(written.empty() ? 0 : 1, {.text = written});
            std::vector<Clip> eval(evalText.empty() ? 0 : 1, {.text = evalText});
            Labelling::operator=(prepareLabels(model, train, eval, RunSettings(options).labels, log));
            text = (eval.empty() ? train : eval).front().text;
        }

        std::string text;  ///< of the evaluation clip, if there is one
        RecordingReporter log;
    };

    static Vocabulary capitals() { return {{"<pad>", "<unk>", "|", "A", "B", "I"}, {"<pad>", "<unk>", "|"}}; }

    static Vocabulary savedAndLoaded(const Vocabulary& vocabulary) {
        const Scratch scratch;
        vocabulary.save(scratch.path());
        return Vocabulary::load(scratch.path(), vocabulary.size()).value_or(Vocabulary());
    }

private slots:
    void caseFollowsTheLanguage() {
        QCOMPARE(Trained("ISPARTA İzmir ılık su").text, "ısparta izmir ılık su");
        QCOMPARE(Trained("Isparta", {{"text_language", "tr"}}).text, "ısparta");
        QCOMPARE(Trained("I saw İzmir", {{"text_language", "en"}}).text, "i saw izmir");
        QCOMPARE(Trained("bir ılık", {}, capitals()).text, "bir ılık");
        QCOMPARE(Trained("ΣΟΦΟΣ, ΟΔΟΣ.", {{"text_case", "lower"}}).text, "σοφος οδος");
        QCOMPARE(Trained("Ab", {{"text_case", "keep"}}).text, "Ab");
        QCOMPARE(Trained("Ab", {{"text_case", "upper"}}).text, "AB");
        QCOMPARE(Trained("Ab", {{"text_case", "lower"}}, capitals()).text, "ab");
    }

    void marksThatSpellAreKept() {
        QCOMPARE(Trained("हिन्दी। ɔ\u0303 col·legi · བོད་སྐད།").text, "हिन्दी ɔ\u0303 col·legi བོད་སྐད");
    }

    void scriptsWithoutSpacesAreRecognised() {
        QVERIFY(Trained("今日は、いい天気。ok").isWrittenWithoutSpaces &&
                Trained("สวัสดีครับ").isWrittenWithoutSpaces);
        QVERIFY(!Trained("안녕 하세요").isWrittenWithoutSpaces &&
                !Trained("tofu is 豆腐").isWrittenWithoutSpaces);
        QCOMPARE(Trained("你 好。", {{"chars_to_ignore", " "}}).text, "你好");
    }

    void wordsAreIgnoredAndTextReplaced() {
        const Json flags = {{"words_to_ignore", {"uh", "[*]"}},
                            {"text_replacements", {"&= and ", "ß=ss", "SS=z", "==", ".*=x"}}};
        QCOMPARE(Trained("Uh, R&B [door slams] huh Straße a=b [open", flags).text,
                 "r and b huh straze ab open");
        VERIFY_CONTAINS(inputErrorOf([] { return Trained("a", {{"text_replacements", "ab"}}); }), "not 'ab'");
        VERIFY_CONTAINS(inputErrorOf([] {
                            return Trained("a", {{"text_replacements",
                                                  std::vector<std::string>(9, "a=aaaaaaaaaaaaaaaa")}});
                        }),
                        "limit of 4 MiB");
    }

    void hfsOrthographiesAndTokensAreKnown() {
        const Trained arabic(">aHomad sil |xar-^ $ay'", {{"orthography", "buckwalter"}}, capitals());
        QCOMPARE(arabic.text, ">aHomad |xar v $ay'");
        QCOMPARE(arabic.vocabulary.special().delimiter, "/");
        QCOMPARE(arabic.vocabulary.uncovered(arabic.text), U"");
        QCOMPARE(Trained("So-so", {{"orthography", "timit"}, {"keep_punctuation", true}}).text, "so so");
        QCOMPARE(Trained("a", {{"pad_token", "_"}, {"unk_token", "?"}, {"vocab_from_eval", true}}, {}, "b")
                     .vocabulary.tokens(),
                 (std::vector<std::string>{"|", "a", "b", "?", "_"}));
        QCOMPARE(
            Trained("a 7 cab", {{"vocab", "keep"}, {"ignore_unknown_characters", true}}, capitals()).text,
            "A AB");
    }

    void aSavedModelScoresAsItWasTrained() {
        const std::vector<std::string> pieces = {"a", "I", "ı",    "Σ",   "'", "’", "-",
                                                 ".", " ", " uh ", "[x]", "ß", "|", "\u0301"};
        const std::vector<Json> flags = {
            Json::object(),
            {{"keep_punctuation", true}, {"text_case", "keep"}},
            {{"words_to_ignore", {"uh", "[*]"}}, {"text_replacements", "ß=ss"}, {"chars_to_ignore", "σ"}},
            {{"text_units", "phonemes"}}};
        Random random(RandomKey(9));
        const auto draw = [&] {
            std::string text = "b";
            for (int64_t left = random.below(12); left > 0; --left) {
                text += pieces[random.below(std::ssize(pieces))];
            }
            return text;
        };
        for (int round = 0; round < 60; ++round) {
            const std::string evalText = draw();
            const Trained trained(draw(), flags[round % 4],
                                  round % 3 == 0 ? std::optional(capitals()) : std::nullopt, evalText);
            const Vocabulary model = savedAndLoaded(trained.vocabulary);
            const Json units = model.hasPhonemes() ? flags.back() : Json::object();
            QCOMPARE(Trained("", units, model, evalText).text, trained.text);
            QCOMPARE(Normalizer(Json(model).get<Vocabulary>()).normalize(evalText), trained.text);
        }
        const Vocabulary model = savedAndLoaded(Trained("ab", {{"chars_to_ignore", "b"}}).vocabulary);
        QCOMPARE(Trained("", {{"chars_to_ignore", ""}}, model, "ab").text, "ab");
    }

    void rulesFromANewerVersionAreRefused() {
        const Scratch scratch;
        capitals().save(scratch.path());
        for (const auto& [rules, reason] : {std::pair(R"({"format_version": 3})", "install a newer one"),
                                            {R"({"replacements": 1})", "damaged"}}) {
            scratch.write("tokenizer_config.json", fmt::format(R"({{"wavtune_text_rules": {}}})", rules));
            VERIFY_CONTAINS(inputErrorOf([&] { Vocabulary::load(scratch.path(), {}); }), reason);
        }
    }

    void phonemesAreWholeLabelsAsInHf() {
        const Json flags = {
            {"text_units", "phonemes"}, {"text_replacements", {"ax=a:", "h#="}}, {"chars_to_ignore", "1"}};
        const Trained trained("h# tS  ax1 ax S [PAD] t", flags, capitals());
        QCOMPARE(trained.text, "tS ax a: S t");
        const Vocabulary& vocabulary = trained.vocabulary;
        QCOMPARE(vocabulary.tokens(),
                 (std::vector<std::string>{"S", "a:", "ax", "t", "tS", "[UNK]", "[PAD]"}));
        QCOMPARE(Trained("t zh", {}, savedAndLoaded(vocabulary)).vocabulary.token(7), "zh");

        const Ids frames = {3, 3, 0, 6, 0, 4, 6};
        const Transcript heard = decodeGreedily(vocabulary, frames, std::vector<float>(7, 1), 0.02);
        QCOMPARE(heard.text, "t S S tS");
        QCOMPARE(heard.words.size(), 4U);
        const Scratch scratch;
        vocabulary.save(scratch.path());
        const Json hf =
            askOracle("ctc_tokenizer.py",
                      {{{"folder", scratch.path()}, {"texts", {"t S tS q"}}, {"frames", {frames}}}})[0];
        QCOMPARE(vocabulary.encode("t S tS q"), hf["labels"][0].get<Ids>());
        QCOMPARE(heard.text, hf["decoded"][0].get<std::string>());
    }
};

WAVTUNE_TEST_SUITE(TextRulesTest)

}  // namespace wavtune::test

#include "text_rules_test.moc"
