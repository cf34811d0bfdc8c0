#include <QCoreApplication>

#include "tests/support/suite.h"

// For the test programs that define no main of their own.
int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return wavtune::test::runSuites(argc, argv);
}
