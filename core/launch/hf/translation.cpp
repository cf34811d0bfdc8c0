#include "core/launch/hf/translation.h"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/config/hf_flags.h"
#include "core/config/settings.h"
#include "core/launch/hf/settings_tree.h"

namespace wavtune::launch {
namespace {

Json givenValue(const config::Options& options, const char* flag) {
    return options.givenFlags().value(flag, Json());
}

/// In lower case. HF takes them as a list, or as one text with spaces.
std::vector<std::string> wordsOfFlag(const Json& value) {
    std::vector<std::string> words;
    for (const Json& item : value) {
        std::istringstream text(config::lowerCasedAscii(asText(item)));
        for (std::string word; text >> word;) {
            words.push_back(word);
        }
    }
    return words;
}

/// HF's defaults, as a dump of its arguments has them.
bool asksForNothing(const Json& value) {
    return std::ranges::all_of(wordsOfFlag(value), [](const std::string& word) {
        return config::parseBoolean(word) == false || word == "-1" || word == "none" || word == "null";
    });
}

void demandCpuOffload(Demands& demands, const std::string& source) {
    demands.demand("offload_optimizer", "cpu", source);
    if (demands.options().text("zero_stage") == "3") {
        demands.demand("offload_param", "cpu", source);
    }
}

/// `stages` has each word that picks a ZeRO stage; "true" stands for the flag alone.
void translateSharding(Demands& demands, const char* flag, const std::map<std::string, int>& stages) {
    const Json value = givenValue(demands.options(), flag);
    const std::string source = spelledFlag(flag, value);
    const std::vector<std::string> words = wordsOfFlag(value);
    bool hasStage = false;
    for (const std::string& word : words) {
        if (const auto stage = stages.find(config::parseBoolean(word) == true ? "true" : word);
            stage != stages.end()) {
            demands.demand("zero_stage", stage->second, source);
            hasStage = true;
        } else if (word != "offload" && word != "auto_wrap") {
            throw InputError("{}: {:.80} is not one of its words: {}", source, word,
                             config::requireFlag(flag).help);
        }
    }
    if (!hasStage) {
        throw InputError("{} needs a kind of sharding too: {}", source, config::requireFlag(flag).help);
    }
    if (std::ranges::count(words, "offload") > 0) {
        demandCpuOffload(demands, source);
    }
}

void translateFsdp(Demands& demands, Reporter& reporter) {
    std::map<std::string, int> stages = {{"true", 3},          {"full_shard", 3},         {"hybrid_shard", 3},
                                         {"shard_grad_op", 2}, {"hybrid_shard_zero2", 2}, {"no_shard", 0}};
    const Json given = givenValue(demands.options(), "fsdp_config");
    SettingsTree config("fsdp_config", given.is_null() ? Json::object() : given);
    const auto keyOf = [&config](const std::string& name) {
        return config.has(name) ? name : "fsdp_" + name;
    };
    if (const std::string key = keyOf("reshard_after_forward"); const auto text = config.takeText(key)) {
        const std::string word = config::lowerCasedAscii(*text);
        if (!config::parseBoolean(word) && !stages.contains(word)) {
            config.refuse(key, "it must be true, false or a word of --fsdp");
        }
        stages["true"] =
            config::parseBoolean(word) ? (config::parseBoolean(word) == true ? 3 : 2) : stages.at(word);
    }
    translateSharding(demands, "fsdp", stages);
    if (const std::string key = keyOf("cpu_offload"); config.takeFlag(key) == true) {
        demandCpuOffload(demands, config.cite(key));
    }
    if (const std::string key = keyOf("activation_checkpointing"); config.takeFlag(key) == true) {
        demands.release("gradient_checkpointing");  // HF asks that only one of the two be on.
        demands.demand("gradient_checkpointing", true, config.cite(key));
    }
    if (const std::vector<std::string> keys = config.untakenKeys(); !keys.empty()) {
        reporter.info(
            fmt::format("FSDP: not needed, as each layer is sharded as a whole: {}.", fmt::join(keys, ", ")));
    }
}

void refuseOrNote(const config::Options& options, Reporter& reporter) {
    std::map<std::string_view, std::vector<std::string>> needlessByReason;
    for (const auto& [name, value] : options.givenFlags().items()) {
        const config::HfFlag* flag = config::findHfFlag(name);
        if (flag == nullptr || flag->fate == config::FlagFate::Translated) {
            continue;
        }
        if (flag->fate == config::FlagFate::NotNeeded) {
            needlessByReason[flag->spec.help].push_back("--" + name);
        } else if (const std::vector<std::string> words = wordsOfFlag(value);
                   words.size() == 1 && std::ranges::count(flag->harmless, words.front()) > 0) {
            needlessByReason["that is what wavtune does anyway"].push_back(spelledFlag(name, value));
        } else if (!asksForNothing(value)) {
            throw InputError("{} is not supported: {}", spelledFlag(name, value), flag->spec.help);
        }
    }
    for (const auto& [reason, names] : needlessByReason) {
        reporter.info(fmt::format("{} {} not needed: {}.", fmt::join(names, ", "),
                                  names.size() == 1 ? "is" : "are", reason));
    }
}

void translateToken(Demands& demands) {
    const Json old = givenValue(demands.options(), "use_auth_token");
    if (const Json word = old.is_array() && old.size() == 1 ? old.front() : old; word.is_string()) {
        demands.suggest("token", word);
    }
    // With true, HF takes the stored token, as we do with none.
    if (config::parseBoolean(demands.options().text("token"))) {
        demands.release("token");
        demands.suggest("token", nullptr);
    }
    demands.takeAccount();  // It would show the token.
}

}  // namespace

void translateHfFlags(Demands& demands, Reporter& reporter) {
    const config::Options& options = demands.options();
    const auto asks = [&options](const char* flag) { return !asksForNothing(givenValue(options, flag)); };
    const auto account = [&](const char* flag) {
        reporter.info(fmt::format("{} is taken to mean {}", spelledFlag(flag, givenValue(options, flag)),
                                  demands.takeAccount()));
    };
    refuseOrNote(options, reporter);
    translateToken(demands);
    if (asks("sharded_ddp")) {
        translateSharding(demands, "sharded_ddp",
                          {{"true", 1}, {"simple", 1}, {"zero_dp_2", 2}, {"zero_dp_3", 3}});
        account("sharded_ddp");
    }
    if (asks("fsdp")) {
        translateFsdp(demands, reporter);
        account("fsdp");
    } else if (asks("fsdp_config")) {
        reporter.info("--fsdp_config is not needed: it has no effect without --fsdp.");
    }
    for (const char* flag : {"use_cpu", "no_cuda"}) {
        if (asks(flag) && !options.text("devices").starts_with("cpu")) {
            demands.demand("devices", "cpu", spelledFlag(flag, true));
            account(flag);
        }
    }
    if (asks("evaluate_during_training")) {
        demands.demand("eval_strategy", "steps", "--evaluate_during_training");
        account("evaluate_during_training");
    }
}

void checkEchoingHfFlags(const config::Options& options, Reporter& reporter) {
    if (const Json seed = givenValue(options, "data_seed");
        !seed.is_null() && wordsOfFlag(seed) != wordsOfFlag(options.value("seed"))) {
        throw InputError(
            "{} differs from --seed {}, which also decides the order of the clips; give only --seed",
            spelledFlag("data_seed", seed), options.integer("seed"));
    }
    for (const char* flag : {"config_name", "feature_extractor_name"}) {
        const Json name = givenValue(options, flag);
        const Json& model = options.value("model_name_or_path");
        std::error_code missing;
        if (!name.is_null() && name != model &&
            !(name.is_string() &&
              fs::equivalent(name.get<std::string>(), options.text("model_name_or_path"), missing))) {
            throw InputError(
                "{} is not supported: put that config.json or preprocessor_config.json in a copy of "
                "the model's folder, and give it as --model_name_or_path",
                spelledFlag(flag, name));
        }
    }
    const std::string metric = options.has("metric_for_best_model")
                                   ? options.text("metric_for_best_model")
                                   : std::string(config::taskOf(options).metrics.front().name);
    const bool risesWithQuality = metric.ends_with("accuracy") || metric.ends_with("f1");
    if (const Json claim = givenValue(options, "greater_is_better");
        !claim.is_null() && claim != risesWithQuality) {
        reporter.warning(
            fmt::format("--greater_is_better {} would keep the worst model. The one with the {} {} is kept.",
                        toLine(claim), risesWithQuality ? "highest" : "lowest", metric));
    }
}

}  // namespace wavtune::launch
