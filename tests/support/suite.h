#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <QTest>

#include "core/base/error.h"
#include "tests/support/layers.h"

/// So that a failed QCOMPARE shows the text.
template <>
inline char* QTest::toString(const std::string& t) {
    return qstrdup(t.c_str());
}

namespace wavtune::test {

using SuiteFactory = std::function<std::unique_ptr<QObject>()>;

/// Files a suite under its source file's name less `_test.cpp`, which is how CTest asks for it.
bool registerSuite(const std::filesystem::path& sourceFile, SuiteFactory factory);

/// Runs the suite named by the first argument, or all but the benchmarks. Other arguments go to Qt Test.
int runSuites(int argc, char** argv);

/// Empty if `text` contains `part`.
std::string absenceOf(std::string_view part, std::string_view text);

/// The message of the InputError that `action` throws; empty if it throws none.
template <class Action>
std::string inputErrorOf(Action action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return {};
}

}  // namespace wavtune::test

#define WAVTUNE_TEST_SUITE(Suite)     \
    const bool k##Suite##Registered = \
        wavtune::test::registerSuite(__FILE__, [] { return std::make_unique<Suite>(); });

/// `fault` is a description of what is wrong, or empty.
#define VERIFY_NO_FAULT(fault)                          \
    do {                                                \
        const std::string& described = (fault);         \
        QVERIFY2(described.empty(), described.c_str()); \
    } while (false)

#define VERIFY_CONTAINS(text, part) VERIFY_NO_FAULT(wavtune::test::absenceOf(part, text))
