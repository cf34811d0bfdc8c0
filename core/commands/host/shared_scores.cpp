#include "core/commands/host/shared_scores.h"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/format.h"
#include "core/base/random.h"
#include "core/commands/host/mirror.h"

namespace wavtune::commands {
namespace {

/// The scores in a run's mirror, and how much of them the server has. It holds their lock.
class MirroredScores {
public:
    /// The cache may be cleared at any time, so what the server lacks gets a copy outside it.
    explicit MirroredScores(const fs::path& runFolder)
        : runFolder_(runFolder),
          file_(train::ReviewFolder(runFolder).scores()),
          mark_(file_.parent_path() / ".shared"),
          copy_(stateFolder() / "unsent" /
                fmt::format("{:016x}.jsonl", RandomKey().named(shownPath(runFolder).c_str()).bits())),
          lock_(lockMirrored(mark_)) {
        const int64_t size = std::max<int64_t>(0, FileStamp::of(file_).size);
        shared_ =
            std::min(size, fs::exists(mark_) ? parseNumber<int64_t>(readFile(mark_, kMiB)).value_or(0) : 0);
        if (size > shared_) {
            unsent_ = readAt(open(), shared_, size - shared_);
            unsent_.resize(unsent_.rfind('\n') + 1);
        }
        const std::string copied = fs::exists(copy_) ? readFile(copy_, INT32_MAX) : "";
        if (!unsent_.starts_with(copied)) {
            replace(shared_, copied + unsent_);
            unsent_ = copied + unsent_;
        }
        if (unsent_ != copied) {
            fs::create_directories(copy_.parent_path());
            writeFileAtomically(copy_, unsent_);
        }
    }

    void exchange(std::optional<int64_t> sizeThere) const {
        if (unsent_.empty() && sizeThere.value_or(shared_) == shared_) {
            return;
        }
        // If the reply is lost they are sent again, which does no harm: the later line stands.
        const LogTail tail =
            Host::of(runFolder_)
                .call(kExchangeScores, runFolder_, LogPlace::in(file_, shared_), Bytes{unsent_});
        fs::remove(copy_);
        const int64_t start = tail.start == shared_ ? shared_ : 0;
        if (start != shared_ || tail.lines.data != unsent_) {
            replace(start, tail.lines.data);
        }
        if (const int64_t now = start + std::ssize(tail.lines.data); now != shared_) {
            writeFileAtomically(mark_, std::to_string(now));
        }
    }

private:
    FileDescriptor open() const {
        fs::create_directories(file_.parent_path());
        return openFile(file_, O_RDWR | O_CREAT);
    }

    /// Puts `lines` in the place of all from `start` to the end of the unsent ones.
    void replace(int64_t start, const std::string& lines) const {
        const FileDescriptor scores = open();
        flock(scores.get(), LOCK_EX);  // As ScoreStore does, which may have added more meanwhile.
        const int64_t end = shared_ + std::ssize(unsent_);
        const std::string merged = lines + readAt(scores, end, lseek(scores.get(), 0, SEEK_END) - end);
        lseek(scores.get(), start, SEEK_SET);
        writeAll(scores, merged, file_);
        fs::resize_file(file_, start + merged.size());
    }

    fs::path runFolder_;
    fs::path file_;
    fs::path mark_;  ///< holds `shared_`
    fs::path copy_;
    FileDescriptor lock_;
    int64_t shared_ = 0;  ///< the bytes that are the same at both ends
    std::string unsent_;
};

}  // namespace

void shareScores(const fs::path& runFolder, int64_t sizeThere) {
    MirroredScores(runFolder).exchange(sizeThere);
}

void secureScores(const fs::path& runFolder) noexcept {
    try {
        if (const Host host = Host::of(runFolder); !host.isLocal()) {
            if (const MirroredScores scores(runFolder); host.isConnected()) {
                scores.exchange(std::nullopt);
            }
        }
    } catch (const std::exception&) {  // They are sent when the run is next opened.
    }
}

}  // namespace wavtune::commands
