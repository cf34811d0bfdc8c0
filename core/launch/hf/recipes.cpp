#include "core/launch/hf/recipes.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/launch/hf/demands.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::launch {
namespace {

/// For the scripts that set no limit.
constexpr int kAnyClipSeconds = 86'400;

Json mergedDefaults(std::initializer_list<Json> parts) {
    Json merged = {{"precision", "fp32"}, {"per_device_train_batch_size", config::kHfClipsPerDevice}};
    for (const Json& part : parts) {
        merged.update(part);
    }
    return merged;
}

Json encoderDropouts(double chance) {
    return {{"attention_dropout", chance},
            {"activation_dropout", chance},
            {"hidden_dropout", chance},
            {"feat_proj_dropout", chance}};
}

std::vector<Recipe> listRecipes() {
    const Json newVocabulary = {{"train_split_name", "train+validation"},
                                {"eval_split_name", "test"},
                                {"vocab", "rebuild"},
                                {"vocab_from_eval", true},
                                {"text_case", "lower"},
                                {"keep_punctuation", true},
                                {"mask_time_prob", 0.05},
                                {"layerdrop", 0}};
    const Json todaysCtc = {
        {"final_dropout", 0},        {"mask_time_length", 10},        {"mask_feature_prob", 0},
        {"mask_feature_length", 10}, {"max_duration_in_seconds", 20}, {"filter_eval_by_duration", true}};
    const Json wholeClips = {{"eval_split_name", "validation"}, {"max_duration_in_seconds", kAnyClipSeconds}};
    const Json commonVoiceMarks = {",", "?", ".", "!", "-", ";", ":", "%", "'", "\"", "\uFFFD"};
    return {
        {"common_voice",
         "run_common_voice.py",
         "A new vocabulary, dropout 0.1, trained on train and validation.",
         mergedDefaults(
             {newVocabulary,
              encoderDropouts(0.1),
              {{"chars_to_ignore", commonVoiceMarks}, {"max_duration_in_seconds", kAnyClipSeconds}}}),
         {"max_val_samples"}},
        {"asr",
         "run_asr.py",
         "The model's own vocabulary, dropout and loss.",
         mergedDefaults(
             {wholeClips,
              {{"vocab", "keep"}, {"ignore_unknown_characters", true}, {"ctc_loss_reduction", "model"}}}),
         {"orthography", "verbose_logging", "validation_split_name", "target_text_column",
          "speech_file_column", "target_feature_extractor_sampling_rate"}},
        {"ctc",
         "run_speech_recognition_ctc.py",
         "A new vocabulary, no dropout, clips of up to 20 s.",
         mergedDefaults({newVocabulary, todaysCtc, encoderDropouts(0)}),
         {"ctc_zero_infinity", "phoneme_language", "eval_metrics", "preprocessing_only"}},
        {"adapter",
         "run_speech_recognition_ctc_adapter.py",
         "Only new adapters and a new head for one language of MMS.",
         mergedDefaults({newVocabulary, todaysCtc, {{"train_adapters", true}, {"adapter_attn_dim", 16}}}),
         {"target_language", "adapter_attn_dim", "overwrite_lang_vocab"}},
        {"classification",
         "run_audio_classification.py",
         "A label for each clip, trained on crops of 20 s.",
         mergedDefaults({wholeClips, {{"task", "classification"}}}),
         {"label_column_name", "max_length_seconds", "attention_mask", "ignore_mismatched_sizes",
          "config_name", "feature_extractor_name"}},
    };
}

/// run_common_voice.py names its corpus itself.
bool namesOnlyLanguage(const config::Options& options) {
    return options.isGiven("dataset_config_name") && !options.has("dataset_name") &&
           !options.has("train_file");
}

/// --do_train, which wavtune does not need, tells the scripts' commands from those written for wavtune.
bool trainsOnCorpusAsScriptsDo(const config::Options& options) {
    return options.isGiven("dataset_name") && options.isGiven("do_train");
}

/// Whether the command has something that means nothing outside the scripts.
bool isWrittenForScript(const config::Options& options) {
    const auto isGivenAndForeign = [&options](std::string_view flag) {
        return config::findOption(flag) == nullptr && options.givenFlags().contains(flag);
    };
    return namesOnlyLanguage(options) || trainsOnCorpusAsScriptsDo(options) ||
           std::ranges::any_of(recipes(), [&](const Recipe& recipe) {
               return std::ranges::any_of(recipe.telltales, isGivenAndForeign);
           });
}

/// The given flags that point to `recipe`; empty if none does.
std::string evidenceFor(const Recipe& recipe, const config::Options& options) {
    for (const std::string_view flag : recipe.telltales) {
        if (options.givenFlags().contains(flag)) {
            return fmt::format("--{}", flag);
        }
    }
    if (recipe.name == "common_voice" && namesOnlyLanguage(options)) {
        return "--dataset_config_name without --dataset_name";
    }
    return "";
}

/// The CTC script's usual commands have no flag that is its alone, but no other script takes them whole.
std::string jointEvidenceForCtc(const config::Options& options) {
    if (!trainsOnCorpusAsScriptsDo(options)) {
        return "";
    }
    for (const auto& [flag, value] : options.givenFlags().items()) {
        const config::OptionSpec* spec = config::findOption(flag);
        if (spec != nullptr &&
            (spec->group == config::OptionGroup::Regularisation || flag == "text_column_name" ||
             flag == "chars_to_ignore" || flag == "ctc_loss_reduction")) {
            return fmt::format("--dataset_name with --do_train and --{}", flag);
        }
    }
    return "";
}

/// The defaults that depend on other options.
Json defaultsUnder(const Recipe& recipe, const config::Options& options) {
    Json defaults = recipe.defaults;
    if (options.has("tokenizer_name_or_path") && defaults.contains("vocab")) {
        defaults["vocab"] = "keep";
    }
    if (recipe.name == "asr" && options.text("orthography") == "buckwalter") {
        defaults["vocab"] = "rebuild";  // The script has a vocabulary of its own for it.
    }
    if (recipe.name == "asr" && options.isGiven("max_duration_in_seconds")) {
        defaults["filter_eval_by_duration"] = true;
    }
    if (recipe.name == "classification") {
        defaults["model_name_or_path"] = "facebook/wav2vec2-base";
    }
    if (options.flag("load_best_model_at_end")) {
        defaults["metric_for_best_model"] = "loss";
    }
    const bool evaluatesMidway = options.has("eval_steps") || options.flag("load_best_model_at_end") ||
                                 options.integer("early_stopping_patience") > 0 ||
                                 options.integer("average_best") > 0;
    if (!evaluatesMidway) {
        defaults["eval_strategy"] = "no";
    }
    const bool evaluates = evaluatesMidway || options.has("eval_file") || options.has("eval_split_name") ||
                           options.number("eval_holdout") > 0 || options.text("eval_strategy") == "steps" ||
                           options.text("eval_strategy") == "epoch";
    if (recipe.name != "asr" && options.flag("do_eval")) {
        defaults["do_train"] = false;
    } else if (options.flag("do_train") && !evaluates) {
        defaults["do_eval"] = false;
    }
    if (!options.has("dataset_name") || options.number("eval_holdout") > 0) {
        defaults.erase("eval_split_name");
    }
    if (!options.has("dataset_name")) {
        defaults.erase("train_split_name");
    }
    return defaults;
}

/// The scripts paste the characters into a regular expression, where `! - ;` is a range.
void warnOfCharacterRange(const config::Options& options, Reporter& reporter) {
    const std::string joined = fmt::to_string(fmt::join(options.list("chars_to_ignore"), ""));
    const size_t dash = joined.find('-', 1);
    if (dash != std::string::npos && dash + 1 < joined.size() && joined[dash - 1] > 0 &&
        joined[dash + 1] > joined[dash - 1] + 1) {
        reporter.info(
            fmt::format("The script reads {} in --chars_to_ignore as a range, and deletes all that lies "
                        "between. Here only the listed characters are deleted.",
                        joined.substr(dash - 1, 3)));
    }
}

}  // namespace

const std::vector<Recipe>& recipes() {
    static const std::vector<Recipe> kRecipes = listRecipes();
    return kRecipes;
}

const Recipe* findRecipe(std::string_view name) {
    const auto found = std::ranges::find(recipes(), name, &Recipe::name);
    return found == recipes().end() ? nullptr : &*found;
}

void inferRecipe(config::Options& options, Reporter& reporter) {
    if (options.text("recipe") != "auto" || !isWrittenForScript(options)) {
        return;
    }
    // No script has these, and they say what a recipe would.
    if (options.isGiven("task") || options.isGiven("train_adapters")) {
        return;
    }
    std::map<std::string_view, std::string> evidence;
    for (const Recipe& recipe : recipes()) {
        if (std::string flags = evidenceFor(recipe, options); !flags.empty()) {
            evidence[recipe.name] = std::move(flags);
        }
    }
    if (evidence.contains("adapter")) {
        evidence.erase("ctc");  // It has most of that script's flags too.
    }
    if (std::string flags = jointEvidenceForCtc(options); evidence.empty() && !flags.empty()) {
        evidence["ctc"] = std::move(flags);
    }
    if (evidence.size() == 1) {
        const auto& [name, flags] = *evidence.begin();
        options.set("recipe", name);
        reporter.info(fmt::format("Recipe: {}, as only {} takes {}. --recipe chooses another, or none.", name,
                                  findRecipe(name)->script, flags));
    } else if (!evidence.empty()) {
        std::vector<std::string> claims;
        claims.reserve(evidence.size());
        for (const auto& [name, flags] : evidence) {
            claims.push_back(fmt::format("{} belongs to {}", flags, findRecipe(name)->script));
        }
        reporter.warning(fmt::format("No script's defaults are taken, as {}. Choose with --recipe.",
                                     fmt::join(claims, ", and ")));
    }
}

void applyRecipe(config::Options& options, Reporter& reporter) {
    const Recipe* recipe = findRecipe(options.text("recipe"));
    if (recipe == nullptr) {
        return;
    }
    const Json defaults = defaultsUnder(*recipe, options);
    std::vector<std::string> flags;
    for (const auto& [name, value] : defaults.items()) {
        if (options.isUntouched(name)) {
            options.set(name, value);
            flags.push_back(spelledFlag(name, options.value(name)));
        }
    }
    if (!flags.empty()) {
        reporter.info(fmt::format("The recipe {} adds the defaults of {}: {}", recipe->name, recipe->script,
                                  fmt::join(flags, " ")));
        warnOfCharacterRange(options, reporter);
    }
}

Json changesForRecipe(const config::Options& options, std::string_view name) {
    Json changes = {{"recipe", name}};
    if (const Recipe* former = findRecipe(options.text("recipe"))) {
        for (const auto& [option, value] : former->defaults.items()) {
            if (options.value(option) == value) {
                changes[option] = nullptr;
            }
        }
    }
    if (const Recipe* recipe = findRecipe(name)) {
        changes.update(recipe->defaults);
    }
    return changes;
}

}  // namespace wavtune::launch
