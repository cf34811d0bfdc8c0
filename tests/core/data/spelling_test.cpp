#include "core/base/random.h"
#include "core/base/unicode.h"
#include "core/config/options.h"
#include "core/data/labelling/labelling.h"
#include "core/speech/text/greedy_decoder.h"
#include "tests/core/data/corpus_reading.h"

namespace wavtune::test {

class SpellingTest : public QObject {
    Q_OBJECT

    using Texts = std::vector<std::string>;

    struct Corpus : Labelling {
        explicit Corpus(const Texts& texts, const Json& flags = Json::object(),
                        const std::optional<Vocabulary>& model = english()) {
            Options options;
            for (const auto& [name, value] : flags.items()) {
                options.set(name, value);
            }
            for (const std::string& written : texts) {
                train.clips.push_back({.text = written});
            }
            std::vector<Clip> eval;
            Labelling::operator=(prepareLabels(model, train.clips, eval, RunSettings(options).labels, log));
            text = eachOf(train);
        }

        Dataset train;
        QString text;  ///< with bars between the clips
        RecordingReporter log;
    };

    static Vocabulary vocabularyOf(std::u32string_view letters, const TextRules& rules = {}) {
        Texts tokens = {"<pad>", "<unk>", "|"};
        for (const char32_t letter : letters) {
            tokens.push_back(toUtf8(letter));
        }
        return {tokens, {"<pad>", "<unk>", "|"}, false, rules};
    }

    static Vocabulary english() { return vocabularyOf(U"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"); }

    /// What a model that is always right writes.
    static std::string spokenBack(const Vocabulary& vocabulary, const std::string& text) {
        std::vector<int64_t> frames;
        for (const int64_t id : vocabulary.encode(text)) {
            frames.insert(frames.end(), {id, vocabulary.blank()});
        }
        return decodeGreedily(vocabulary, frames, std::vector<float>(frames.size(), 1), 0.02).text;
    }

private slots:
    void theVocabularyTakesTheCaseOfTheTextAndKeepsItsRows() {
        const Corpus ipa({"ɬi˧di˩", "Abe"});
        QCOMPARE(ipa.text, "ɬi˧di˩|abe");
        QCOMPARE(ipa.vocabulary.find("i"), english().find("I"));
        QCOMPARE(ipa.headRows.at(english().find("I").value()), english().find("I").value());
        QCOMPARE(spokenBack(ipa.vocabulary, "ɬi˧di˩"), "ɬi˧di˩");

        QCOMPARE(Corpus({"A CAT"}).vocabulary.tokens(), english().tokens());
        QCOMPARE(Corpus({"A CAT"}, {{"text_case", "lower"}}).text, "a cat");
        QCOMPARE(Corpus({"a cat"}, {{"text_case", "upper"}}).text, "A CAT");
        QCOMPARE(Corpus({"A CAT"}, {}, vocabularyOf(U"act")).vocabulary.token(3), "A");
    }

    void anApostropheIsOneLetterWhereverItStands() {
        QCOMPARE(Corpus({"ta' Malta", "ta’ min", "'a'ole", "k'ak' ja'", "tog‘"}).text,
                 "ta' malta|ta' min|'a'ole|k'ak' ja'|tog'");
        const Corpus mayan({"kʼakʼ jaʼ", "k'ak'", "tzʼiʼ"});
        QCOMPARE(mayan.text, "kʼakʼ jaʼ|kʼakʼ|tzʼiʼ");
        QCOMPARE(mayan.vocabulary.find("ʼ"), english().find("'"));
        QVERIFY(!mayan.vocabulary.find("'"));
    }

    void quotationMarksStillGo() {
        QCOMPARE(Corpus({"he said 'no way' twice", "‘yes’, it's \"so\"", "«oui»"}).text,
                 "he said no way twice|yes it's so|oui");
        QCOMPARE(Corpus({"ta' min", "ta' xejn", "qal 'il-ktieb ta' Pawlu' issa"}).train.clips[2].text,
                 "qal il ktieb ta' pawlu issa");
    }

    void aMarkThatWordsRegularlyHoldIsALetter() {
        const Texts mohawk = {"niá:wen, kó:wa.", "ó:nen ki' wáhi", "he said: ní:se"};
        const Corpus kept(mohawk);
        QCOMPARE(kept.train.clips[0].text, "niá:wen kó:wa");
        VERIFY_CONTAINS(kept.log.infos, "as letters (--punctuation removes one): :\n");
        QCOMPARE(kept.changes.removed, (std::map<char32_t, int64_t>{{U',', 1}, {U'.', 1}}));
        QCOMPARE(Corpus(mohawk, {{"punctuation", ":"}}).text.count(':'), 0);

        QCOMPARE(Corpus({"!nona ge!", "ti !gâi", "ge !khō"}).text, "!nona ge|ti !gâi|ge !khō");
        QCOMPARE(Corpus({"?aya ma?", "ka?a", "?ima na"}).text, "?aya ma|ka?a|?ima na");
        QCOMPARE(Corpus({"Who?Me!", "Stop!Now", "Why?Because", "So?No!"}).text,
                 "who me|stop now|why because|so no");
        QCOMPARE(Corpus({"ka?a?"}, {{"letters", "?"}}).text, "ka?a?");
    }

    void punctuationSeparatesWords() {
        QCOMPARE(Corpus({"yes,no", "a,b", "c,d", "Kigali(umurwa mukuru)", "1,000.5"}).text,
                 "yes no|a b|c d|kigali umurwa mukuru|10005");
        QCOMPARE(Corpus({"خوبم،تو"}).text, "خوبم تو");
        QCOMPARE(Corpus({"你好，世界。"}).text, "你好世界");
    }

    void tagsAreNotSpeech() {
        QCOMPARE(Corpus({"[noise] a <unk> b <SPOKEN_NOISE> c {breath} d (laughs) e (( )) f[Music]"}).text,
                 "a b c d e f");
        const Texts own = {"a [ruido] b", "[ruido] c (que es así)", "d [ruido] [sic]"};
        QCOMPARE(Corpus(own).text, "a b|c que es así|d sic");
        QCOMPARE(Corpus(own, {{"words_to_keep", "[RUIDO]"}}).train.clips[0].text, "a ruido b");
        VERIFY_CONTAINS(Corpus(own).log.infos, "(--words_to_keep keeps one): [ruido]\n");
        QCOMPARE(Corpus({"word(s) a", "cat(s) b", "dog(s) c"}).train.clips[0].text.starts_with("word s"),
                 true);
    }

    void aModelMayWriteALetterThatNfcSplits() {
        for (const std::u32string_view letters : {U"\u09DF\u0995", U"\u095B\u0915"}) {
            const std::string written = toUtf8(letters);
            std::vector<Clip> train;
            std::vector<Clip> eval = {{.text = written}};
            RecordingReporter log;
            const Vocabulary model = prepareLabels(vocabularyOf(letters), train, eval, {}, log).vocabulary;
            QCOMPARE(model.encode(eval[0].text), (std::vector<int64_t>{3, 4}));
            QCOMPARE(spokenBack(model, eval[0].text), eval[0].text);
            QCOMPARE(eval[0].sourceText, written);
            QCOMPARE(log.warnings, "");
        }
    }

    void theBlankIsThatOfTheLoss() {
        const Scratch model;
        model.write("vocab.json", R"({"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "|": 4, "M": 5, "O": 6})");
        model.write("config.json", R"({"pad_token_id": 0})");
        const Vocabulary fairseq = Vocabulary::load(model.path(), 7).value();
        QCOMPARE(
            decodeGreedily(fairseq, std::vector<int64_t>{0, 5, 0, 6, 0}, std::vector<float>(5, 1), 0.02).text,
            "MO");
        model.write("config.json", R"({"pad_token_id": 1})");
        QCOMPARE(Vocabulary::load(model.path(), 7).value().blank(), 1);
    }

    void aPhonemeModelRefusesWords() {
        const Vocabulary phonemes({"<pad>", "<unk>", "h", "ə", "l", "oʊ"}, {"<pad>", "<unk>"}, false,
                                  {.phonemes = true});
        const Texts words = {"hello there", "how are you"};
        VERIFY_CONTAINS(inputErrorOf([&] { return Corpus(words, {}, phonemes); }), "--text_units characters");
        QVERIFY(Corpus(words, {{"text_units", "characters"}}, phonemes).vocabulary.find("y"));
        QCOMPARE(Corpus({"h ə l oʊ ʃ"}, {}, phonemes).vocabulary.size(), 7);
    }

    void aModelOfTheFirstReleaseKeepsItsRules() {
        const Scratch folder;
        vocabularyOf(U"aeinosty").save(folder.path());
        folder.write("tokenizer_config.json",
                     R"({"wavtune_text_rules": {"format_version": 1, "case": "lower"}})");
        QCOMPARE(Normalizer(Vocabulary::load(folder.path(), {}).value()).normalize("Ta' yes,no [noise] it’s"),
                 "ta yesno noise it's");
    }

    void aRightModelScoresNoErrorOnAnyCorpus() {
        const Texts pieces = {"a", "ka", "Ɬ", "é", "\u09DF", " ", " ", " ",   "'",       "’",     "ʼ",
                              ":", "!",  "?",   ",", "(",      ")", "-", "7.5", "[noise]", " [zz] "};
        Random random(RandomKey(19));
        for (int round = 0; round < 200; ++round) {
            Texts texts(1 + random.below(8), "b");
            for (std::string& text : texts) {
                for (int64_t left = random.below(14); left > 0; --left) {
                    text += pieces[random.below(std::ssize(pieces))];
                }
            }
            const Corpus corpus(texts, {}, round % 2 == 0 ? std::optional(english()) : std::nullopt);
            const Normalizer saved(Json(corpus.vocabulary).get<Vocabulary>());
            for (size_t row = 0; row < texts.size(); ++row) {
                const std::string& trained = corpus.train.clips[row].text;
                QCOMPARE(spokenBack(corpus.vocabulary, trained), trained);
                QCOMPARE(saved.normalize(texts[row]), trained);
            }
        }
    }

    void publishedMalteseKeepsItsApostrophes() {
        SKIP_WITHOUT_SHARED_DATA();
        Texts texts;
        for (const Clip& clip : readCorpus({sharedData("languages/mt/validated.tsv")}).clips) {
            texts.push_back(clip.text);
        }
        const QRegularExpression of("(^|[ |\"“])ta['’] ", QRegularExpression::CaseInsensitiveOption);
        const auto written = QString::fromStdString(fmt::to_string(fmt::join(texts, "|"))).count(of);
        QVERIFY(written > 5);
        QCOMPARE(Corpus(texts).text.count(of), written);
    }
};

WAVTUNE_TEST_SUITE(SpellingTest)

}  // namespace wavtune::test

#include "spelling_test.moc"
