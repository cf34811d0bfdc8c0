#pragma once

#include "core/commands/ssh/wire.h"
#include "core/config/options.h"

// How a function's arguments and result travel between machines.
namespace wavtune::commands {

/// A function that a host performs. Its parameters and its result must convert to and from JSON, but for a
/// Reporter&.
template <class Result, class... Parameters>
struct HostCall {
    std::string_view name;
    Result (*function)(Parameters...);
};
template <class Result, class... Parameters>
HostCall(const char*, Result (*)(Parameters...)) -> HostCall<Result, Parameters...>;

/// They travel after the JSON, as they are.
struct Bytes {
    std::string data;
    size_t size = 0;  ///< only on the way

    static void fields(auto& self, auto visit) { visit("size", self.size); }
};

/// The `wavtune` that starts runs. A host takes its own.
struct Trainer {
    fs::path program = siblingProgram("wavtune");

    static void fields(auto& /*self*/, auto /*visit*/) {}
};

/// Stands for a Reporter&, which each end has its own of.
struct ReporterSlot {
    ReporterSlot() = default;
    ReporterSlot(Reporter& own) : reporter(&own) {}
    operator Reporter&() const { return *reporter; }

    Reporter* reporter = nullptr;

    static void fields(auto& /*self*/, auto /*visit*/) {}
};

template <class... Parameters>
using CarriedArguments = std::tuple<
    std::conditional_t<std::is_same_v<Parameters, Reporter&>, ReporterSlot, std::decay_t<Parameters>>...>;

template <class Value>
concept TupleLike = requires {
    std::tuple_size<Value>::value;
};

/// What one end does to the parts of a value that mean something else at the other.
struct Crossing {
    std::function<void(fs::path&)> path = [](fs::path&) {};
    std::function<void(config::Options&)> options = [](config::Options&) {};
    std::function<void(ReporterSlot&)> reporter = [](ReporterSlot&) {};
    std::function<void(Bytes&)> bytes;

    template <class Value>
    void apply(Value& value) const {
        if constexpr (std::is_same_v<Value, fs::path>) {
            path(value);
        } else if constexpr (std::is_same_v<Value, config::Options>) {
            options(value);
        } else if constexpr (std::is_same_v<Value, ReporterSlot>) {
            reporter(value);
        } else if constexpr (std::is_same_v<Value, Bytes>) {
            bytes(value);
        } else if constexpr (Record<Value>) {
            Value::fields(value, [&](const char* /*key*/, auto& field) { apply(field); });
        } else if constexpr (detail::kIsOptional<Value>) {
            if (value) {
                apply(*value);
            }
        } else if constexpr (TupleLike<Value>) {
            std::apply([&](auto&... items) { (apply(items), ...); }, value);
        } else if constexpr (requires {
                                 requires std::is_same_v<Value, std::vector<typename Value::value_type>>;
                             }) {
            for (auto& item : value) {
                apply(item);
            }
        }
    }
};

template <class Value>
WireMessage packValue(Value value, Crossing crossing = {}) {
    WireMessage message;
    crossing.bytes = [&message](Bytes& bytes) {
        bytes.size = bytes.data.size();
        message.attachment += bytes.data;
    };
    crossing.apply(value);
    if constexpr (TupleLike<Value>) {
        // nlohmann-json would make null of no items, and an object of items that look like pairs.
        message.content["value"] =
            std::apply([](const auto&... items) { return Json::array_t{Json(items)...}; }, value);
    } else {
        message.content["value"] = value;
    }
    return message;
}

/// Throws Json::exception for a value of another shape.
template <class Value>
Value unpackValue(const WireMessage& message, Crossing crossing) {
    Value value;
    message.content.at("value").get_to(value);
    crossing.bytes = [rest = std::string_view(message.attachment)](Bytes& bytes) mutable {
        bytes.data = rest.substr(0, bytes.size);
        rest.remove_prefix(bytes.data.size());
    };
    crossing.apply(value);
    return value;
}

}  // namespace wavtune::commands
