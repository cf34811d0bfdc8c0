#include <QRegularExpression>

#include "core/eval/decoding/language_model.h"
#include "core/eval/decoding/lexicon.h"
#include "core/eval/ngram/kneser_ney.h"
#include "core/speech/scoring/error_rate.h"
#include "tests/core/eval/kenlm_binary.h"
#include "tests/core/eval/made_up_frames.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class NgramTest : public QObject {
    Q_OBJECT

    static constexpr const char* kArpa =
        "\\data\\\nngram 1=5\nngram 2=3\nngram 3=1\n\n"
        "\\1-grams:\n-2\t<unk>\n-99\t<s>\t-0.5\n-1\t</s>\n-0.7\tthe\t-0.3\n-0.9\tcafé\t-0.2\n\n"
        "\\2-grams:\n-0.1\t<s> the\t-0.05\n-0.4\tthe café\t-0.6\n-0.25\tcafé </s>\n\n"
        "\\3-grams:\n-0.15\t<s> the café\n\n\\end\\\n";

    Scratch scratch_;
    RecordingReporter reporter_;

    static double scoreOf(const NgramModel& model, std::string_view sentence) {
        std::vector<NgramModel::WordId> ids;
        for (const std::string& word : splitIntoWords(sentence)) {
            ids.push_back(model.find(word));
        }
        return model.scoreSentence(ids);
    }

    /// Empty if the model scores as kArpa says, with its backoffs added by hand.
    static std::string differenceFromArpa(const NgramModel& model) {
        const std::map<std::string, double> expected = {
            {"the café", -0.1 - 0.15 + (-0.6 - 0.25)},
            {"café the", (-0.5 - 0.9) + (-0.2 - 0.7) + (-0.3 - 1)},
            {"the dog", -0.1 + (-0.05 - 0.3 - 2) - 1}};
        for (const auto& [sentence, score] : expected) {
            if (std::abs(scoreOf(model, sentence) - score) > 1e-5) {
                return fmt::format("{}: {} instead of {}", sentence, scoreOf(model, sentence), score);
            }
        }
        return {};
    }

    static std::string arpaWith(const char* pattern, const char* replacement) {
        return QString(kArpa).replace(QRegularExpression(pattern), replacement).toStdString();
    }

    static std::string gzipped(const QByteArray& text) {
        const QByteArray zlib = qCompress(text);  // a length and a header, the deflated text, a checksum
        std::array<uint32_t, 2> trailer = {~0U, static_cast<uint32_t>(text.size())};
        for (const char byte : text) {
            trailer[0] ^= static_cast<uint8_t>(byte);
            for (int bit = 0; bit < 8; ++bit) {
                trailer[0] = (trailer[0] >> 1) ^ (0xEDB88320 * (trailer[0] & 1));
            }
        }
        trailer[0] = ~trailer[0];
        return std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10) + zlib.mid(6, zlib.size() - 10).toStdString() +
               std::string(reinterpret_cast<const char*>(trailer.data()), sizeof trailer);
    }

    std::string faultOf(std::string_view content) {
        return inputErrorOf([&] { const NgramModel model(scratch_.write("bad.arpa", content), reporter_); });
    }

    std::shared_ptr<NgramModel> estimate(const std::vector<std::string>& sentences, int order) {
        TextCorpus corpus;
        for (const std::string& sentence : sentences) {
            corpus.add(sentence);
        }
        writeKneserNeyModel(corpus, order, scratch_ / "built.arpa");
        return std::make_shared<NgramModel>(scratch_ / "built.arpa", reporter_);
    }

private slots:
    void anArpaFileScoresTheSameHoweverItWasSaved() {
        const QString wide = QChar(0xFEFF) + QString(kArpa);
        const std::vector<std::string> forms = {
            kArpa,
            arpaWith("\n", "\r\n"),
            arpaWith("\t", "  "),
            arpaWith("\n", " \n"),
            std::string("\xEF\xBB\xBF") + kArpa,
            std::string("Made by another tool\n\n") + kArpa,
            {reinterpret_cast<const char*>(wide.utf16()), 2 * static_cast<size_t>(wide.size())},
            gzipped(kArpa),
            gzipped(arpaWith("\t", " ").c_str())};
        for (const std::string& form : forms) {
            const LanguageModel model = LanguageModel::load(scratch_.write("form.lm", form), reporter_);
            VERIFY_NO_FAULT(differenceFromArpa(*model.ngrams));
            // HF gets a file that KenLM takes as it is.
            model.save(scratch_ / "saved", {});
            VERIFY_NO_FAULT(
                differenceFromArpa(NgramModel(scratch_ / "saved/language_model/3gram.bin", reporter_)));
        }
    }

    void binaryFilesScoreAsTheirArpa() {
        const fs::path arpa = scratch_.write("plain.arpa", kArpa);
        const fs::path binary = scratch_ / "model.bin";
        for (const KenLmStructure structure : {KenLmStructure::Probing, KenLmStructure::Trie}) {
            writeKenLmBinary(arpa, binary, structure);
            const NgramModel model(binary, reporter_);
            VERIFY_NO_FAULT(differenceFromArpa(model));
            QCOMPARE(std::set(model.words().begin(), model.words().end()),
                     (std::set<std::string>{"café", "the"}));
            VERIFY_CONTAINS(faultOf(readFile(binary, kMiB).substr(0, 200)), "build or download it again");
        }
        writeKenLmBinary(arpa, binary, KenLmStructure::Probing, /*withWords=*/false);
        const auto wordless = std::make_shared<NgramModel>(binary, reporter_);
        VERIFY_CONTAINS(inputErrorOf([&] { const Lexicon lexicon(lettersVocabulary(), wordless, {}, {}); }),
                        "unigrams.txt");
        QCOMPARE(Lexicon(lettersVocabulary(), wordless, {"the", "dog"}, {}).known().all().size(), 1U);
    }

    void aBadFileIsRefusedWithItsLine() {
        VERIFY_CONTAINS(faultOf(""), "bad.arpa has no line \\data\\");
        VERIFY_CONTAINS(faultOf("the cat sat\n"), "wavtune lm");
        VERIFY_CONTAINS(faultOf(std::string(kArpa).substr(0, 96)), "bad.arpa");
        VERIFY_CONTAINS(faultOf(arpaWith("\\\\end\\\\", "")), "build or download it again");
        VERIFY_CONTAINS(faultOf(arpaWith("ngram 2=3", "ngram 2=3000000000")),
                        "counts in its header are wrong");
        VERIFY_CONTAINS(faultOf(arpaWith("ngram 2=3", "ngram 2=2")), "near line 17");
        VERIFY_CONTAINS(faultOf(arpaWith("-0.4", "much")),
                        "bad.arpa is not a sound language model near line 15");
        VERIFY_CONTAINS(faultOf(arpaWith("2-grams", "4-grams")), "expecting n-gram header \\2-grams:");
        VERIFY_CONTAINS(faultOf(arpaWith("café </s>", "tea </s>")), "Word tea was not seen in the unigrams");
        VERIFY_CONTAINS(faultOf(gzipped(kArpa).substr(0, 60)), "cannot unpack");
        VERIFY_CONTAINS(inputErrorOf([&] { LanguageModel::load(scratch_ / "none", reporter_); }),
                        "cannot read");

        // Anything but an InputError ends the test.
        Random random(RandomKey(1));
        int refused = 0;
        for (int round = 0; round < 150; ++round) {
            std::string text = kArpa;
            text[random.below(std::ssize(text))] = "\n\t -\\9e\0\xff"[random.below(9)];
            refused += faultOf(text).empty() ? 0 : 1;
        }
        QVERIFY(refused > 30);
    }

    void kneserNeyFollowsTheArithmetic() {
        const auto model = estimate(splitIntoWords("a b c d e e f f g g g h h h h"), 2);
        // Bigrams: 8, 4, 2 and 2 occur once to four times, so the discounts are 0.5, 1.25 and 1.
        // Unigrams: each word follows one other and </s> eight; the fallback discounts take 5.5 of those 16,
        // for ten words with <unk>.
        const double word = (1 - 0.5 + 0.55) / 16;
        const double end = (8 - 1.5 + 0.55) / 16;
        const double takenFromStart = 4 * 0.5 + 2 * 1.25 + 2 * 1;
        const std::map<std::string, double> expected = {
            {"e", (2 - 1.25 + takenFromStart * word) / 15 * (2 - 1.25 + 1.25 * end) / 2},
            {"h a", (4 - 1 + takenFromStart * word) / 15 * (word / 4) * (1 - 0.5 + 0.5 * end)},
            {"z", takenFromStart / 15 * (0.55 / 16) * end}};
        for (const auto& [sentence, probability] : expected) {
            QVERIFY2(std::abs(scoreOf(*model, sentence) - std::log10(probability)) < 1e-5, sentence.c_str());
        }
        QCOMPARE(estimate({"one", "two <s>"}, 5)->order(), 3);
    }

    void afterAnyWordsTheNextOnesAddUpToOne() {
        Random random(RandomKey(2));
        for (int order = 2; order <= kMaxNgramOrder; ++order) {
            std::vector<std::string> sentences(order % 2 == 0 ? 300 : 4);
            std::ranges::generate(sentences,
                                  [&] { return randomText(random, 1 + random.below(8), "abc", 3); });
            const auto model = estimate(sentences, order);
            NgramModel::Context context = model->sentenceStart();
            for (const std::string& next : splitIntoWords(sentences[0] + " unseen " + sentences[1])) {
                double sum = std::pow(10, model->scoreSentenceEnd(context)) +
                             std::pow(10, model->score(context, NgramModel::kUnknown).log10Probability);
                for (const std::string& word : model->words()) {
                    sum += std::pow(10, model->score(context, model->find(word)).log10Probability);
                }
                QVERIFY2(std::abs(sum - 1) < 1e-5, fmt::format("order {}: {}", order, sum).c_str());
                context = model->score(context, model->find(next)).context;
            }
        }
    }

    void evaluationTextInTheCorpusIsFound() {
        const std::string line = "so it was that all of us went home at last";
        TextCorpus corpus;
        corpus.add(line);
        corpus.add("yes");
        const std::vector<std::string> texts = {
            "yes", "all of us went home", "went home", "all of us went away", "", line, "yes"};
        QCOMPARE(corpus.holds(texts), (std::vector{true, true, false, false, false, true, true}));

        const Lexicon lexicon(lettersVocabulary(), estimate({line, "we went home"}, 3), {}, {});
        RecordingReporter told;
        warnOfMemorisedText(lexicon, std::vector<std::string>{"so it was that we went home at last"}, told);
        QCOMPARE(told.warnings, "");
        warnOfMemorisedText(lexicon, texts, told);
        VERIFY_CONTAINS(told.warnings, "every 3-gram of 1 of the 1 longer");
    }

    void perplexityCountsSentenceEndsAndUnknownWords() {
        const auto ngrams = std::make_shared<NgramModel>(scratch_.write("plain.arpa", kArpa), reporter_);
        const TextFit fit = measureTextFit({lettersVocabulary(), ngrams, {}, {}},
                                           std::vector<std::string>{"the café", "the dog"});
        QVERIFY(std::abs(fit.perplexity - std::pow(10, (1.1 + 3.45) / 6)) < 1e-4);
        QCOMPARE(fit.unknownShare, 0.25);
    }
};

WAVTUNE_TEST_SUITE(NgramTest)

}  // namespace wavtune::test

#include "ngram_test.moc"
