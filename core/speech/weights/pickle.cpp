#include "core/speech/weights/pickle.h"

#include <cstring>

#include <fmt/core.h>

namespace wavtune::speech {
namespace {

constexpr size_t kMaxPickleNameBytes = 128;

/// Named as in Python's pickle module.
enum class PickleOpcode : uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    BinBytes = 'B',
    ShortBinBytes = 'C',
    BinFloat = 'G',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    None = 'N',
    BinPersId = 'Q',
    Reduce = 'R',
    BinString = 'T',
    ShortBinString = 'U',
    BinUnicode = 'X',
    EmptyList = ']',
    Append = 'a',
    Build = 'b',
    Global = 'c',
    Appends = 'e',
    BinGet = 'h',
    LongBinGet = 'j',
    BinPut = 'q',
    LongBinPut = 'r',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDict = '}',
    Proto = 0x80,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    NewTrue = 0x88,
    NewFalse = 0x89,
    Long1 = 0x8A,
    ShortBinUnicode = 0x8C,
    StackGlobal = 0x93,
    Memoize = 0x94,
    Frame = 0x95,
};

}  // namespace

int64_t PickleValue::asInteger() const {
    if (kind != Kind::Integer) {
        throw PickleError("its pickle lacks a number where one belongs");
    }
    return integer;
}

const std::string& PickleValue::asText(Kind expected) const {
    if (kind != expected) {
        throw PickleError("its pickle lacks a name where one belongs");
    }
    return text;
}

const PickleValue& PickleValue::at(size_t index) const {
    if (index >= items.size()) {
        throw PickleError("its pickle has a list that is too short");
    }
    return *items[index];
}

const PickleValue& PickleReader::next() {
    stack_.clear();
    marks_.clear();
    memo_.clear();
    while (++operations_ <= kMaxPickleOperations) {
        const auto opcode = static_cast<uint8_t>(takeUnsigned(1));
        if (PickleOpcode{opcode} == PickleOpcode::Stop) {
            return top();
        }
        apply(opcode);
    }
    throw PickleError(fmt::format("its pickle passes the limit of {} operations", kMaxPickleOperations));
}

void PickleReader::apply(uint8_t opcode) {
    using Op = PickleOpcode;
    switch (Op{opcode}) {
    case Op::Proto:
        take(1);
        return;
    case Op::Frame:
        take(8);
        return;
    case Op::Mark:
        return marks_.push_back(stack_.size());

    case Op::None:
        return push({});
    case Op::BinFloat:
        take(8);
        return push({});
    case Op::NewFalse:
        return pushInteger(0);
    case Op::NewTrue:
        return pushInteger(1);
    case Op::BinInt1:
        return pushInteger(static_cast<int64_t>(takeUnsigned(1)));
    case Op::BinInt2:
        return pushInteger(static_cast<int64_t>(takeUnsigned(2)));
    case Op::BinInt:
        return pushInteger(static_cast<int32_t>(takeUnsigned(4)));
    case Op::Long1:
        return pushLong();
    case Op::ShortBinBytes:
    case Op::ShortBinString:
    case Op::ShortBinUnicode:
        return pushText(1);
    case Op::BinBytes:
    case Op::BinString:
    case Op::BinUnicode:
        return pushText(4);

    case Op::EmptyList:
    case Op::EmptyTuple:
        return push({.kind = Kind::Sequence});
    case Op::Tuple1:
    case Op::Tuple2:
    case Op::Tuple3:
        return push({.kind = Kind::Sequence, .items = pop(opcode - static_cast<size_t>(Op::Tuple1) + 1)});
    case Op::Tuple:
        return push({.kind = Kind::Sequence, .items = popToMark()});
    case Op::Append:
        return extend(Kind::Sequence, pop(1));
    case Op::Appends:
        return extend(Kind::Sequence, popToMark());
    case Op::EmptyDict:
        return push({.kind = Kind::Dict});
    case Op::SetItem:
        return extend(Kind::Dict, pop(2));
    case Op::SetItems:
        return extend(Kind::Dict, popToMark());

    case Op::BinPut:
    case Op::LongBinPut:
        memo_.insert_or_assign(takeUnsigned(Op{opcode} == Op::BinPut ? 1 : 4), &top());
        return;
    case Op::Memoize:
        memo_.insert_or_assign(memo_.size(), &top());
        return;
    case Op::BinGet:
        return pushRemembered(takeUnsigned(1));
    case Op::LongBinGet:
        return pushRemembered(takeUnsigned(4));

    case Op::Global: {
        const std::string module = takeLine();
        return pushGlobal(module, takeLine());
    }
    case Op::StackGlobal: {
        const Items names = pop(2);
        return pushGlobal(names[0]->asText(), names[1]->asText());
    }
    case Op::Reduce:
        return pushCall();
    case Op::BinPersId:
        push({.kind = Kind::PersistentId, .items = pop(1)});
        return persistentIds_.push_back(&top());
    case Op::Build:  // attributes, such as a state dict's _metadata
        pop(1);
        return;
    default:
        throw PickleError(fmt::format("its pickle has the unexpected opcode {:#04x}", opcode));
    }
}

std::string_view PickleReader::take(uint64_t count) {
    if (count > bytes_.size() - position_) {
        throw PickleError("its pickle ends early", PickleError::Cause::EndsEarly);
    }
    position_ += count;
    return bytes_.substr(position_ - count, count);
}

uint64_t PickleReader::takeUnsigned(size_t width) {
    uint64_t value = 0;
    std::memcpy(&value, take(width).data(), width);
    return value;
}

std::string PickleReader::takeLine() {
    std::string line(take(bytes_.find('\n', position_) - position_));
    take(1);
    return line;
}

void PickleReader::push(PickleValue value) {
    stack_.push_back(&values_.emplace_back(std::move(value)));
}

void PickleReader::pushText(size_t lengthWidth) {
    push({.kind = Kind::Text, .text = std::string(take(takeUnsigned(lengthWidth)))});
}

void PickleReader::pushLong() {
    const uint64_t width = takeUnsigned(1);
    if (width > 8) {
        take(width);
        push({});
    } else if (width == 0) {
        pushInteger(0);
    } else {
        const uint64_t unusedBits = 64 - 8 * width;  // shifted out and back, to extend the sign
        pushInteger(static_cast<int64_t>(takeUnsigned(width) << unusedBits) >> unusedBits);
    }
}

void PickleReader::pushGlobal(const std::string& module, const std::string& name) {
    std::string fullName = module.substr(0, kMaxPickleNameBytes) + '.' + name.substr(0, kMaxPickleNameBytes);
    if (!isAllowed_(fullName)) {
        throw PickleError(fullName, PickleError::Cause::ForbiddenName);
    }
    push({.kind = Kind::Global, .text = std::move(fullName)});
}

void PickleReader::pushCall() {
    Items call = pop(2);
    if (call[0]->asText(Kind::Global) == "collections.OrderedDict") {
        push({.kind = Kind::Dict});  // its items follow, as a plain dict's do
    } else {
        push({.kind = Kind::Call, .items = std::move(call)});
    }
}

void PickleReader::pushRemembered(uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) {
        throw PickleError("its pickle refers to a value that it never stored");
    }
    stack_.push_back(found->second);
}

PickleValue& PickleReader::top() {
    if (stack_.empty()) {
        throw PickleError("its pickle lacks a value");
    }
    return *stack_.back();
}

PickleReader::Items PickleReader::pop(size_t count) {
    if (count > stack_.size()) {
        throw PickleError("its pickle lacks a value");
    }
    Items items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
}

PickleReader::Items PickleReader::popToMark() {
    if (marks_.empty() || marks_.back() > stack_.size()) {
        throw PickleError("its pickle ends a list that it never began");
    }
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
}

void PickleReader::extend(Kind container, const Items& items) {
    PickleValue& target = top();
    if (target.kind != container || (container == Kind::Dict && items.size() % 2 != 0)) {
        throw PickleError("its pickle adds items to a value that cannot hold them");
    }
    target.items.insert(target.items.end(), items.begin(), items.end());
}

}  // namespace wavtune::speech
