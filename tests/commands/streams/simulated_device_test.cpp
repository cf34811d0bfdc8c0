#include "core/base/files.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

/// The simulated accelerator's own rules, on programs of a few lines of PyTorch. Each starts with `x`, which
/// is [100, 8] ones that the stream `main` is still writing, and with an idle stream `side`.
class SimulatedDeviceTest : public QObject {
    Q_OBJECT

    struct Race {
        const char* name;
        const char* code;
        const char* message;  ///< empty if there is none
    };

    static constexpr std::array<Race, 13> kRaces = {{
        {"read after write", "with side: x.neg()",
         "neg reads on stream 2 what fill_ writes on the default stream"},
        {"write after write", "with side: x.zero_()",
         "zero_ writes on stream 2 what fill_ writes on the default stream"},
        {"write after read", "side.wait_stream(main)\nwith side: x.neg()\nx.zero_()",
         "zero_ writes on the default stream what neg reads on stream 2"},
        {"two reads", "side.wait_stream(main)\nwith side: x.neg()\nx.abs()", ""},
        {"ranges that touch", "side.wait_stream(main)\nwith side: x[:50].zero_()\nx[50:].neg_()", ""},
        {"one value in common", "side.wait_stream(main)\nwith side: x.view(-1)[:401].zero_()\nx[50:].neg()",
         "neg reads on the default stream what zero_ writes"},
        {"the rest of an older write", "x[10:20].zero_()\nwith side: x[20:].neg()",
         "neg reads on stream 2 what fill_ writes"},
        {"work after the event", "side.wait_stream(main)\nx.zero_()\nwith side: x.neg()",
         "neg reads on stream 2 what zero_ writes"},
        {"the host has waited", "x[0, 0].item()\nwith side: x.neg()", ""},
        {"a download that does not block", "x.to('cpu', non_blocking=True)\nwith side: x.neg()",
         "neg reads on stream 2 what fill_ writes"},
        {"freed on its own stream", "del x\nwith side: torch.zeros(100, 8, device=device)", ""},
        {"freed while another stream reads", "side.wait_stream(main)\nwith side: x.neg()\ndel x",
         "freed memory writes on the default stream what neg reads on stream 2"},
        {"freed after record_stream",
         "side.wait_stream(main)\nwith side: x.neg()\nx.record_stream(side)\ndel x", ""},
    }};

    struct Count {
        const char* code;
        int kernels;
        int bytes;
        int waits;
    };

    static constexpr int kX = 100 * 8 * 4;
    static constexpr int kRow = 8 * 4;
    static constexpr std::array<Count, 14> kCounts = {{
        {"x.t()[1:].unsqueeze(0); torch.empty_like(x)", 0, 0, 0},
        {"x.zero_()", 1, kX, 0},
        {"x.neg_()", 1, 2 * kX, 0},
        {"x + x[0].expand(100, 8)", 1, 2 * kX + kRow, 0},
        {"x.bfloat16()", 1, kX + kX / 2, 0},
        {"x.t() @ x", 1, 0, 0},
        {"x.cpu()", 1, kX, 1},
        {"torch.ones(8).to(device)", 1, kRow, 1},
        // The upload writes two indices, and the selection reads them.
        {"x.index_select(0, torch.tensor([3, 5]).to(device, non_blocking=True))", 2, 2 * 16 + 4 * kRow, 0},
        // Also a mask of one byte a value.
        {"torch.dropout(x, 0.1, True)", 1, 2 * kX + kX / 4, 0},
        // Also each row's mean and deviation.
        {"torch.layer_norm(x, [8], x[0], x[1])", 1, 2 * kX + 2 * kRow + 2 * 100 * 4, 0},
        // A kernel takes up to 110 tensors.
        {"torch._foreach_mul_(x.unbind(), 2)", 1, 2 * kX, 0},
        {"torch._foreach_mul_(x.view(200, 4).unbind(), 2)", 2, 2 * kX, 0},
        // Columns have gaps, so each takes a kernel of its own.
        {"torch._foreach_mul_(x.unbind(1), 2)", 8, 2 * kX, 0},
    }};

    static constexpr const char* kLateDownload = R"(
y = x.to('cpu', non_blocking=True)
assert y.isnan().all()
x.zero_()
main.synchronize()
assert y.eq(1).all())";

    // 257 is no bf16 number, so it shows whether the sum is rounded.
    static constexpr const char* kHalfProducts = R"(
ones = torch.ones(2, 257, dtype=torch.bfloat16, device=device)
assert (ones @ ones.t()).cpu().eq(256).all()
total = torch.empty(2, 2, device=device)
torch.addmm(total, ones, ones.t(), out_dtype=torch.float32, beta=0, out=total)
assert total.cpu().eq(257).all()
torch.addmm(total, ones, ones.t(), out_dtype=torch.float32, alpha=2, out=total)
assert total.cpu().eq(3 * 257).all())";

    Json outcomes_;

    std::string errorsOf(const char* program) const {
        const Json& outcome = outcomes_.at(program);
        return outcome.at("counts").is_null() ? "it failed: " + outcome.at("errors").get<std::string>() : "";
    }

private slots:
    void initTestCase() {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("Python cannot load a module that is built with ASan");
#endif
        Json programs = {{"late download", kLateDownload}, {"half products", kHalfProducts}};
        for (const Race& race : kRaces) {
            programs[race.name] = race.code;
        }
        for (const Count& count : kCounts) {
            programs[count.code] = count.code;
        }
        outcomes_ = askOracle(
            "simulated_device.py",
            {{"module", siblingProgram("stand_ins/libstand_in_accelerator.so")}, {"programs", programs}});
    }

    void itNamesBothSidesOfARace() {
        for (const Race& race : kRaces) {
            if (*race.message != '\0') {
                VERIFY_CONTAINS(race.name + (": " + errorsOf(race.name)), race.message);
            } else {
                VERIFY_NO_FAULT(errorsOf(race.name));
            }
        }
    }

    void itCountsAsAGpuWouldLaunch() {
        for (const Count& count : kCounts) {
            VERIFY_NO_FAULT(errorsOf(count.code));
            const Json expected = {
                {"kernels", count.kernels}, {"bytes", count.bytes}, {"waits", count.waits}};
            const Json& actual = outcomes_.at(count.code).at("counts");
            QVERIFY2(actual == expected, (count.code + (": " + actual.dump())).c_str());
        }
    }

    void aDownloadIsWholeOnlyAfterAWait() {
        VERIFY_NO_FAULT(errorsOf("late download"));
    }

    void halfProductsRoundOnlyToTheirResult() {
        VERIFY_NO_FAULT(errorsOf("half products"));
    }
};

WAVTUNE_TEST_SUITE(SimulatedDeviceTest)

}  // namespace wavtune::test

#include "simulated_device_test.moc"
