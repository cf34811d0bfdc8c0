#include "core/data/labelling/labelling.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/base/unicode.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class LabellingTest : public QObject {
    Q_OBJECT

    using Ids = std::vector<int64_t>;

    /// Ids: 0 blank, 1 unknown, 2 delimiter, then `letters`.
    static Vocabulary vocabularyWith(std::u32string_view letters, bool lowerCaseText = false) {
        std::vector<std::string> tokens = {"<pad>", "<unk>", "|"};
        for (const char32_t letter : letters) {
            tokens.push_back(toUtf8(letter));
        }
        return {tokens, {"<pad>", "<unk>", "|"}, lowerCaseText};
    }

    static Vocabulary english() { return vocabularyWith(U"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"); }

    /// Prepares one training and one evaluation transcript; an empty one stands for no clips.
    struct Prepared : Labelling {
        Prepared(const std::optional<Vocabulary>& model, const std::string& trainText,
                 const LabelSettings& settings = {}, const std::string& evalText = "")
            : train(trainText.empty() ? 0 : 1, {.text = trainText}),
              eval(evalText.empty() ? 0 : 1, {.text = evalText}) {
            Labelling::operator=(prepareLabels(model, train, eval, settings, log));
        }

        std::vector<Clip> train;
        std::vector<Clip> eval;
        RecordingReporter log;
    };

    static std::string normalized(const std::string& text, LabelSettings settings = {}) {
        settings.letterCase = "upper";
        return Prepared(english(), text, settings).train[0].text;
    }

private slots:
    void caseIsFoldedAndTheLogSaysSo() {
        const Prepared lower(english(), "Hello");
        QCOMPARE(lower.vocabulary.encode(lower.train[0].text), (Ids{10, 7, 14, 14, 17}));
        VERIFY_CONTAINS(lower.log.infos, "to lower case");
        QCOMPARE(Prepared(english(), "HELLO").log.infos, "");
        QCOMPARE(Prepared(vocabularyWith(U"ab"), "Ab").train[0].text, "ab");
        QCOMPARE(Prepared(vocabularyWith(U"Aab"), "Ab").train[0].text, "Ab");
        QCOMPARE(Prepared(std::nullopt, "ΟΔΟΣ Ɛ", {.letterCase = "lower"}).train[0].text, "οδος ɛ");
    }

    void doLowerCaseMeansLowerCaseTextForUpperCaseTokens() {
        const Prepared prepared(vocabularyWith(U"ABÉ", true), "Abé", {.vocab = "keep"});
        QCOMPARE(prepared.train[0].text, "abé");
        QCOMPARE(prepared.vocabulary.encode("abé"), (Ids{3, 4, 5}));
        QCOMPARE(Prepared(vocabularyWith(U"AB", true), "Abé").vocabulary.encode("abé"), (Ids{3, 4, 5}));
        QCOMPARE(vocabularyWith(U"ab", true).encode("ab"), (Ids{3, 4}));
    }

    void textIsNormalised() {
        QCOMPARE(normalized(" \uFEFFcafe\u0301\t\u00A0au\nla\u00ADit "), "CAFÉ AU LAIT");
        QCOMPARE(normalized("“Well—it’s so-so,” he said…"), "WELL IT'S SO SO HE SAID");
        QCOMPARE(normalized("'tis ‘quoted’ a|b straße 5$"), "'TIS QUOTED A B STRAßE 5$");
        QCOMPARE(normalized("It’s so-so!", {.keepPunctuation = true}), "IT’S SO-SO!");
        QCOMPARE(Prepared(std::nullopt, "'l’eau' می\u200Cروم").train[0].text, "l'eau می\u200Cروم");
        QCOMPARE(Prepared(vocabularyWith(U"ab-"), "a-b.").train[0].text, "a-b");
        VERIFY_CONTAINS(Prepared(english(), "A, B?").log.infos, "keeps a mark): , ?\n");
    }

    void ignoredCharactersAreNeverAPattern() {
        const LabelSettings settings{.charsToIgnore = {"!", "-", ";", "^]\\", "é, x"},
                                     .keepPunctuation = true};
        QCOMPARE(normalized("it's 4-2! ^\\] Éx; y.", settings), "IT'S 42 Y.");
        QCOMPARE(normalized("it’s", {.charsToIgnore = {"'"}}), "ITS");
    }

    void autoExtendsAndKeepsTheModelsIds() {
        const Prepared prepared(vocabularyWith(U"BA"), "bàɛ ab", {}, "abz");
        QCOMPARE(prepared.vocabulary.tokens(), vocabularyWith(U"baàɛ").tokens());
        QCOMPARE(prepared.headRows, (Ids{0, 1, 2, 3, 4, -1, -1}));
        VERIFY_CONTAINS(prepared.log.infos, "2 new characters: à ɛ\n");
        QCOMPARE(prepared.eval[0].text, "abz");
        VERIFY_CONTAINS(prepared.log.warnings, "count as errors: z\n");
    }

    void autoRebuildsForAnotherScriptAndKeepsSharedRows() {
        const Prepared prepared(english(), "Да, да b");
        QCOMPARE(prepared.vocabulary.tokens(),
                 (std::vector<std::string>{"|", "b", "а", "д", "[UNK]", "[PAD]"}));
        QCOMPARE(prepared.vocabulary.blank(), 5);
        QCOMPARE(prepared.headRows, (Ids{2, 4, -1, -1, 1, 0}));
        VERIFY_CONTAINS(prepared.log.infos, "2 new characters: а д\n");
        QCOMPARE(Prepared(english(), "да", {.vocab = "extend"}).vocabulary.size(), english().size() + 2);
        QCOMPARE(Prepared(english(), "ab", {.vocab = "rebuild"}).headRows, (Ids{2, 3, 4, 1, 0}));
        QCOMPARE(Prepared(std::nullopt, "ab").headRows, Ids(5, -1));
    }

    void keepMapsTheRestToUnknownWithAWarning() {
        const Prepared prepared(english(), "aé", {.vocab = "keep"});
        QCOMPARE(prepared.vocabulary.encode(prepared.train[0].text), (Ids{3, 1}));
        VERIFY_CONTAINS(prepared.log.warnings, "unknown token (--vocab extend adds them): É\n");
    }

    void evaluationAloneKeepsTheModelsVocabulary() {
        const Prepared prepared(english(), "", {.vocab = "rebuild"}, "да!");
        QCOMPARE(prepared.vocabulary.tokens(), english().tokens());
        QCOMPARE(prepared.eval[0].text, "ДА");
    }

    void impossibleRequestsAreRefused() {
        VERIFY_CONTAINS(inputErrorOf([] { return Prepared(std::nullopt, "", {}, "a"); }),
                        "has no vocabulary");
        VERIFY_CONTAINS(inputErrorOf([] { return Prepared(std::nullopt, "a", {.vocab = "keep"}); }),
                        "--vocab auto");
        VERIFY_CONTAINS(inputErrorOf([] { return Prepared(std::nullopt, "?!"); }), "transcript is empty");
    }

    void anyTrainingTextIsSpeltExactlyByItsLabels() {
        const std::vector<std::string> pieces = {"a",     "É",     "ß",     "İ",      "Σ",    "\u0301", "д",
                                                 "語",    " ",     "\t",    "|",      "'",    "’",      "-",
                                                 "<pad>", "[PAD]", "[UNK]", "\u200B", "\xFF", "7"};
        const std::vector<std::optional<Vocabulary>> models = {english(), vocabularyWith(U"aB"), std::nullopt,
                                                               Vocabulary({"_", "a"}, {"_"})};
        Random random(RandomKey(3));
        for (int round = 0; round < 400; ++round) {
            std::string text = "a";
            for (int64_t left = random.below(12); left > 0; --left) {
                text += pieces[random.below(std::ssize(pieces))];
            }
            const Prepared prepared(models[round % 4], text, {.keepPunctuation = random.below(2) == 0});
            const Vocabulary& vocabulary = prepared.vocabulary;
            std::string spelt;
            for (const int64_t id : vocabulary.encode(prepared.train[0].text)) {
                QVERIFY(id != vocabulary.blank());
                spelt += vocabulary.token(id) == "|" ? " " : vocabulary.token(id);
            }
            QCOMPARE(spelt, prepared.train[0].text);
            QCOMPARE(std::ssize(prepared.headRows), vocabulary.size());
        }
    }
};

WAVTUNE_TEST_SUITE(LabellingTest)

}  // namespace wavtune::test

#include "labelling_test.moc"
