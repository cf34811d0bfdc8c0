#include <fcntl.h>
#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/reporter.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_files.h"
#include "core/base/text_file.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/config/settings.h"
#include "core/data/clips/audio_fingerprint.h"
#include "core/data/labelling/labelling.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/decoding/language_model.h"
#include "core/eval/decoding/lexicon.h"
#include "core/eval/decoding/weight_tuning.h"
#include "core/eval/ngram/corpus.h"
#include "core/eval/ngram/kneser_ney.h"
#include "core/launch/options/config_file.h"
#include "core/launch/output/replacement.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/prepare/model_setup.h"
#include "core/launch/prepare/other_sets.h"
#include "core/launch/prepare/scored_clips.h"
#include "core/launch/results/trained_clips.h"
#include "core/speech/text/normalizer.h"
#include "core/train/run/event_format.h"
#include "core/train/run/run_folder.h"

namespace wavtune::commands {
namespace {

/// One use of `wavtune lm`: finds the held-out clips, builds or loads the n-grams, tunes, and saves.
class LanguageModelMaker {
public:
    explicit LanguageModelMaker(const config::CommandLine& line) : line_(line) {
        if (line.positionals().size() > 1) {
            throw InputError("lm takes one run folder; name text files with --ngram_text");
        }
        if (!line.positionals().empty()) {
            run_ = fs::absolute(line.positionals().front());
            if (!isFromRun(run_)) {
                throw InputError(
                    "{} is not a run folder; name a model with --model_name_or_path, and text with "
                    "--ngram_text",
                    run_.string());
            }
            options_ = optionsToEvaluateAgain(run_);
        }
        line.applyTo(options_);
        output_ = options_.has("output_dir")                      ? fs::path(options_.text("output_dir"))
                  : fs::exists(run_ / eval::kLanguageModelFolder) ? run_
                                                                  : train::homeOfModel(run_);
        checkRequest();
    }

    Json make() {
        findHeldOutClips();
        const speech::Vocabulary vocabulary = logits_ ? logits_->vocabulary() : vocabularyOfModel();
        std::optional<eval::TextCorpus> corpus;
        if (!options_.has("language_model")) {
            corpus = readCorpus(vocabulary);
        }
        eval::LanguageModel model = eval::LanguageModel::load(
            corpus ? build(*corpus) : fs::path(options_.text("language_model")), supervisor_);
        model.settings = eval::beamSettingsOf(config::RunSettings(options_).decoding, model.settings);
        // A language model that is named in place, with no new weights, keeps its on/off state.
        model.isOn = model.isOn && retunes() && !isGiven({"lm_alpha", "lm_beta", "lm_unk_score_offset"});
        const auto lexicon = std::make_shared<eval::Lexicon>(vocabulary, model.ngrams, model.unigrams,
                                                             std::vector<std::string>());
        std::vector<train::Prediction> tunedOn;
        if (logits_) {
            const eval::TuningClips clips = clipsToTuneOn(corpus);
            std::ranges::transform(clips.indices, std::back_inserter(tunedOn),
                                   [this](int64_t index) { return predictions_[index]; });
            if (!corpus) {
                eval::warnOfMemorisedText(*lexicon, clips.references, supervisor_);
            }
            tune(lexicon, clips, model);
        } else {
            supervisor_.info(
                "The weights are not tuned: that needs a run with an evaluation, or "
                "--model_name_or_path with --eval_file.");
        }
        fs::create_directories(output_);
        requireReplaceable();  // Again, as building and tuning take long.
        const launch::FolderContents before(output_);
        model.save(output_, vocabulary);
        const fs::path folder = output_ / eval::kLanguageModelFolder;
        if (!tunedOn.empty()) {
            launch::recordTunedClips(folder, launch::clipsOf(tunedOn));
        }
        launch::listLanguageModel(output_, before);
        results_.update(model.settings);
        results_["language_model"] = folder.string();
        results_["switched_on"] = model.isOn;
        const std::string name = printable(folder.string());
        if (!fs::exists(output_ / "config.json") && !isFromRun(output_)) {
            summary_ += fmt::format("Decode with: --language_model {}\n", name);
        } else if (model.isOn) {
            summary_ += fmt::format(
                "Wrote {}. The models there now decode with it, unless given --language_model none.\n", name);
        } else {
            summary_ += fmt::format(
                "Wrote {0}. It is not switched on, since it has not helped on held-out clips; "
                "--language_model {0} uses it anyway.\n",
                name);
        }
        return results_;
    }

    const std::string& summary() const { return summary_; }

private:
    bool isGiven(std::initializer_list<std::string_view> names) const {
        return std::ranges::any_of(line_.assignments(), [&](const auto& assignment) {
            return std::ranges::count(names, assignment.spec->name) > 0;
        });
    }

    /// The text files replace a run's training text, but not one that is named beside them.
    bool takesTrainingText() const {
        return options_.list("ngram_text").empty() || isGiven({"train_file", "train_split_name"});
    }

    bool retunes() const {
        std::error_code missing;
        return fs::equivalent(options_.text("language_model"), output_ / eval::kLanguageModelFolder,
                              missing) ||
               fs::equivalent(options_.text("language_model"), output_, missing);
    }

    void checkRequest() const {
        if (options_.has("language_model") && isGiven({"ngram_text", "ngram_order"})) {
            throw InputError(
                "give --language_model to tune one, or --ngram_text and --ngram_order to build one");
        }
        if (!options_.has("language_model") && takesTrainingText() && !options_.has("train_file") &&
            !options_.has("dataset_name")) {
            throw InputError(
                "there is no text to build a language model from; name a run that was trained, or give "
                "--ngram_text, --train_file or --dataset_name");
        }
        for (const std::string& file : options_.list("ngram_text")) {
            openFile(file, O_RDONLY | O_NONBLOCK);
        }
        if (output_.empty()) {
            throw InputError(
                "--output_dir is required without a run folder; language_model/ is written into it");
        }
        if (const std::string reason = whyUnwritable(output_ / eval::kLanguageModelFolder); !reason.empty()) {
            throw InputError("cannot write to {}: {}; choose another --output_dir", output_.string(), reason);
        }
        requireReplaceable();
    }

    /// Tuning a language model in place changes only its weights.
    void requireReplaceable() const {
        if (!retunes()) {
            launch::OutputRequest request = launch::OutputRequest::of(options_, train::Writer::LanguageModel);
            request.folder = output_;
            const launch::Replacement decided(std::move(request));
        }
    }

    /// With the run's further sets, whose clips it has kept out of training.
    config::Options withOtherSets() const {
        config::Options options = options_;
        if (!run_.empty()) {
            config::Options saved;
            launch::applyConfigFile(train::RunFolder(train::homeOfModel(run_)).config(), saved);
            for (const char* name : {"eval_sets", "test_file", "test_split_name"}) {
                options.set(name, (isGiven({name}) ? options_ : saved).value(name));
            }
        }
        return options;
    }

    /// Uses the run's stored logits, or evaluates if there are none for these clips.
    void findHeldOutClips() {
        SilentReporter toldByTheJob;
        const std::optional<data::DataSource> source =
            launch::dataSourceFor(launch::DataRole::Evaluation, options_, toldByTheJob);
        if (source && !options_.flag("choose_on_test_data") && launch::isTestData(*source, withOtherSets())) {
            supervisor_.info("Nothing is tuned on test data; give other clips as --eval_file.");
            return;
        }
        const auto open = [this](const fs::path& file) {
            predictions_ = train::readPredictions(file);
            logits_ = eval::StoredLogits::beside(file, predictions_);
        };
        if (const fs::path file = train::RunFolder(run_).predictions();
            !run_.empty() && fs::exists(file) &&
            !isGiven(
                {"model_name_or_path", "eval_file", "dataset_name", "eval_split_name", "eval_holdout"})) {
            open(file);
        }
        const bool hasClips = options_.number("eval_holdout") > 0 || source;
        if (!logits_ && hasClips && options_.has("model_name_or_path")) {
            config::Options evaluation = options_;
            evaluation.set("output_dir", (fs::path(scratch_.path()) / "evaluation").string());
            evaluation.set("save_logits", true);
            open(evaluateGreedily(evaluation, supervisor_));
            leaveOutTestClips();
        }
        if (std::ranges::all_of(predictions_,
                                [](const train::Prediction& clip) { return clip.text.empty(); })) {
            logits_.reset();
        }
    }

    /// Clears their references, as clips without one are not tuned on.
    void leaveOutTestClips() {
        const std::optional<data::DataSource> source = launch::testSourceFor(withOtherSets());
        if (!source || options_.flag("choose_on_test_data")) {
            return;
        }
        std::vector<data::Clip> scored = launch::clipsOf(predictions_);
        std::vector<data::Clip> test = data::readDataset(*source, supervisor_).clips;
        // Only one side's texts are normalised, so copies are looked for by length alone.
        for (std::vector<data::Clip>* clips : {&scored, &test}) {
            for (data::Clip& clip : *clips) {
                clip.text = clip.label = "";
            }
        }
        const std::vector<bool> isTest = data::findSharedSound(scored, test).inFirst;
        for (size_t index = 0; index < isTest.size(); ++index) {
            if (isTest[index]) {
                predictions_[index].text.clear();
            }
        }
        if (const int64_t count = std::ranges::count(isTest, true); count > 0) {
            supervisor_.info(
                fmt::format("Nothing is tuned on test data, which leaves out {}.", countOf(count, "clip")));
        }
    }

    /// Empty if no model is named.
    speech::Vocabulary vocabularyOfModel() {
        if (!options_.has("model_name_or_path")) {
            return {};
        }
        const fs::path folder = data::fetchModel(launch::modelSourceOf(options_), supervisor_);
        return launch::startingVocabularyOf(folder, folder, options_).value_or(speech::Vocabulary());
    }

    eval::TextCorpus readCorpus(const speech::Vocabulary& vocabulary) {
        const speech::TextRules rules =
            vocabulary.size() > 0 ? vocabulary.rules() : speech::TextRules{.letterCase = "lower"};
        const speech::Normalizer normalizer(
            vocabulary,
            speech::settledRules(data::textRulesOf(config::RunSettings(options_).labels, rules), vocabulary));
        eval::TextCorpus corpus;
        if (takesTrainingText()) {
            SilentReporter toldByTheRun;
            launch::JobData data =
                launch::readJobData(launch::jobSourcesFor(withOtherSets(), true, toldByTheRun), supervisor_);
            launch::selectClips(data, options_, toldByTheRun);
            for (const data::Clip& clip : data.train.clips) {
                corpus.add(normalizer.normalize(clip.text));
            }
        }
        for (const std::string& file : options_.list("ngram_text")) {
            const std::string text = eval::readPackedText(file, supervisor_, options_.text("text_encoding"));
            for (LineReader lines(text, file); lines.next();) {
                throwIfStopped();
                corpus.add(normalizer.normalize(lines.line()));
                supervisor_.progress(
                    {"Reading the text", lines.line().data() - text.data(), std::ssize(text), "bytes"});
            }
        }
        if (corpus.sentences() == 0) {
            throw InputError("the text has no words; give --ngram_text files with a sentence a line");
        }
        return corpus;
    }

    fs::path build(const eval::TextCorpus& corpus) {
        fs::path file = fs::path(scratch_.path()) / "built.arpa";
        const std::vector<int64_t> counts =
            eval::writeKneserNeyModel(corpus, static_cast<int>(options_.integer("ngram_order")), file);
        results_.update(
            {{"sentences", corpus.sentences()}, {"words", corpus.wordCount()}, {"ngrams", counts}});
        summary_ += fmt::format("Built a {}-gram from {} of {}: {} n-grams.\n", counts.size(),
                                countOf(corpus.sentences(), "sentence"), countOf(corpus.wordCount(), "word"),
                                fmt::join(counts, " + "));
        return file;
    }

    /// Sentences that the language model was built from, and clips that the acoustic model was trained on,
    /// would mislead the tuning. If they are the majority, all clips are used, and the language model
    /// stays off.
    eval::TuningClips clipsToTuneOn(const std::optional<eval::TextCorpus>& corpus) {
        if (options_.has("max_eval_samples")) {
            predictions_.resize(std::min<size_t>(predictions_.size(), options_.integer("max_eval_samples")));
        }
        std::vector<std::string> texts(predictions_.size());
        std::ranges::transform(predictions_, texts.begin(), &train::Prediction::text);
        const std::vector<bool> isInText = corpus ? corpus->holds(texts) : std::vector<bool>(texts.size());
        eval::TuningClips all{*logits_};
        eval::TuningClips heldOut{*logits_};
        for (int64_t index = 0; index < std::ssize(texts); ++index) {
            for (eval::TuningClips* clips : {&all, &heldOut}) {
                if (!texts[index].empty() &&
                    (clips == &all || (!isInText[index] && !predictions_[index].isTrainedOn))) {
                    clips->indices.push_back(index);
                    clips->references.push_back(texts[index]);
                }
            }
        }
        tunesOnHeldOutClips_ = !heldOut.indices.empty() && 2 * heldOut.indices.size() >= all.indices.size();
        if (const int64_t known = std::ssize(all.indices) - std::ssize(heldOut.indices); known > 0) {
            supervisor_.warning(
                fmt::format("The text has the sentences, or the training data the audio, of {} of the {}, so "
                            "scores on them are too good, "
                            "unless new speech repeats its sentences as often. {}",
                            known, countOf(std::ssize(all.indices), "evaluation clip"),
                            tunesOnHeldOutClips_ ? "The weights are tuned on the others."
                                                 : "Tune on other clips with --eval_file."));
        }
        if (corpus) {
            results_["clips_in_text"] = std::ranges::count(isInText, true);
        }
        return tunesOnHeldOutClips_ ? heldOut : all;
    }

    void tune(const std::shared_ptr<const eval::Lexicon>& lexicon, const eval::TuningClips& clips,
              eval::LanguageModel& model) {
        const eval::BeamSettings start = model.settings;
        const eval::TextFit fit = eval::measureTextFit(*lexicon, clips.references);
        const eval::DecodingErrors greedy =
            eval::countDecodingErrors(eval::Decoder(clips.logits.vocabulary()), clips);
        const eval::TunedWeights tuned =
            eval::tuneWeights(lexicon, start, config::RunSettings(options_).decoding, clips, supervisor_);
        results_.update({{"clips", clips.indices.size()},
                         {"perplexity", fit.perplexity},
                         {"unknown_words", fit.unknownShare},
                         {"trials", tuned.trials}});
        summary_ += fmt::format("On {}: perplexity {:.4g}, and {} of the words are unknown.\n",
                                countOf(std::ssize(clips.indices), "evaluation clip"), fit.perplexity,
                                formatPercent(fit.unknownShare));
        const auto add = [this](const std::string& key, std::string_view title,
                                const eval::DecodingErrors& errors, const std::string& weights) {
            results_[key + "wer"] = errors.words.rate();
            results_[key + "cer"] = errors.characters.rate();
            summary_ += fmt::format(
                "  {:<8} {}{}\n", title,
                train::describeScores({.wer = errors.words.rate(), .cer = errors.characters.rate()}),
                weights);
        };
        add("greedy_", "greedy", greedy, "");
        add("untuned_", "untuned", tuned.errorsAtStart, " with " + eval::describeWeights(start));
        add("", "tuned", tuned.errors, " with " + eval::describeWeights(tuned.settings));
        const bool helps = tuned.errors.rank() < greedy.rank();
        if (!helps) {
            summary_ +=
                "It does not help on these clips; it needs more text, or text that is more like them.\n";
        } else if (tuned.trials > 1) {
            summary_ += "The weights were chosen on these clips, so expect a smaller gain on others.\n";
        }
        model.settings = tuned.settings;
        model.isOn = helps && tunesOnHeldOutClips_;
    }

    const config::CommandLine& line_;
    fs::path run_;  ///< empty if none is named
    fs::path output_;
    config::Options options_;
    RunSupervisor supervisor_;
    TemporaryFolder scratch_;
    std::vector<train::Prediction> predictions_;
    std::optional<eval::StoredLogits> logits_;
    bool tunesOnHeldOutClips_ = false;
    Json results_ = Json::object();
    std::string summary_;
};

std::string reportOfLanguageModel(const config::CommandLine& line) {
    LanguageModelMaker maker(line);
    const Json results = maker.make();
    return line.hasSwitch("json") ? toLine(results) + '\n' : maker.summary();
}

}  // namespace

void lmCommand(const config::CommandLine& line) {
    try {
        fmt::print("{}", reportOfLanguageModel(line));
    } catch (const std::bad_alloc&) {
        throw std::runtime_error(
            "there is not enough memory for this language model; give less text or a lower --ngram_order, or "
            "build and prune it with KenLM's lmplz, and give that as --language_model");
    }
}

}  // namespace wavtune::commands
