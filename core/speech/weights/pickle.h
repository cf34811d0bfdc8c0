#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace wavtune::speech {

/// A model takes about 30 operations a tensor. The limit bounds the memory that a pickle can claim.
inline constexpr int64_t kMaxPickleOperations = 1'000'000;

class PickleError : public std::runtime_error {
public:
    enum class Cause {
        Malformed,
        EndsEarly,
        ForbiddenName,  ///< what() is the name
    };

    explicit PickleError(const std::string& what, Cause cause = Cause::Malformed)
        : std::runtime_error(what), cause_(cause) {}
    Cause cause() const { return cause_; }

private:
    Cause cause_;
};

/// A Python object as inert data. The accessors throw PickleError if it is not what they expect.
struct PickleValue {
    enum class Kind {
        Opaque,  ///< None, a float or a huge integer
        Integer,
        Text,
        Sequence,
        Dict,          ///< `items` alternates keys and values
        Global,        ///< `text` is "module.name"
        Call,          ///< never executed; `items` holds the Global and its arguments' Sequence
        PersistentId,  ///< `items` holds the id
    };

    int64_t asInteger() const;
    const std::string& asText(Kind expected = Kind::Text) const;
    const PickleValue& at(size_t index) const;

    Kind kind = Kind::Opaque;
    int64_t integer = 0;
    std::string text;
    std::vector<const PickleValue*> items;
};

/// Reads Python's pickle format, protocols 2 to 5, as far as a PyTorch state dict needs. It executes nothing.
class PickleReader {
public:
    using NameFilter = bool (*)(std::string_view name);

    /// `bytes` must outlive the reader. A global that `isAllowed` rejects ends the reading.
    PickleReader(std::string_view bytes, NameFilter isAllowed) : bytes_(bytes), isAllowed_(isAllowed) {}

    /// The next pickle's value, which lives as long as the reader.
    const PickleValue& next();

    /// How many bytes have been read.
    int64_t position() const { return static_cast<int64_t>(position_); }

    /// Every persistent id read so far: the references to data that lies outside the pickle.
    const std::vector<const PickleValue*>& persistentIds() const { return persistentIds_; }

private:
    using Kind = PickleValue::Kind;
    using Items = std::vector<const PickleValue*>;

    void apply(uint8_t opcode);

    std::string_view take(uint64_t count);
    uint64_t takeUnsigned(size_t width);
    std::string takeLine();

    void push(PickleValue value);
    void pushInteger(int64_t integer) { push({.kind = Kind::Integer, .integer = integer}); }
    void pushText(size_t lengthWidth);
    void pushLong();
    void pushGlobal(const std::string& module, const std::string& name);
    void pushCall();
    void pushRemembered(uint64_t key);

    PickleValue& top();
    Items pop(size_t count);
    Items popToMark();
    void extend(Kind container, const Items& items);

    std::string_view bytes_;
    NameFilter isAllowed_;
    size_t position_ = 0;
    int64_t operations_ = 0;
    std::deque<PickleValue> values_;  ///< owns them all, so cycles and deep nesting need no care
    std::vector<PickleValue*> stack_;
    std::vector<size_t> marks_;
    std::map<uint64_t, PickleValue*> memo_;
    Items persistentIds_;
};

}  // namespace wavtune::speech
