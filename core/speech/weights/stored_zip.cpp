#include "core/speech/weights/stored_zip.h"

#include <zip.h>

namespace wavtune::speech {

StoredZip::StoredZip(const TensorFile& file) : file_(file), archive_(nullptr, zip_discard) {
    zip_error_t error;
    zip_error_init(&error);
    source_ = zip_source_file_create(file.path().c_str(), 0, -1, &error);
    if (source_ != nullptr) {
        archive_.reset(zip_open_from_source(source_, ZIP_RDONLY, &error));
    }
    if (!archive_) {
        zip_source_free(source_);
        // A zip archive's directory comes last, so a truncated file lacks it.
        const bool lacksDirectory = zip_error_code_zip(&error) == ZIP_ER_NOZIP;
        const std::string reason = zip_error_strerror(&error);
        zip_error_fini(&error);
        throw lacksDirectory ? file.truncated() : file.damaged(reason);
    }
    if (const char* first = zip_get_name(archive_.get(), 0, ZIP_FL_ENC_RAW)) {
        topFolder_ = first;
        topFolder_.erase(topFolder_.find('/') + 1);
    }
}

std::optional<ByteRange> StoredZip::find(const std::string& name) const {
    zip_stat_t entry;
    if (zip_stat(archive_.get(), (topFolder_ + name).c_str(), ZIP_FL_ENC_RAW, &entry) != 0) {
        return std::nullopt;
    }
    if (entry.comp_method != ZIP_CM_STORE || entry.encryption_method != ZIP_EM_NONE) {
        throw InputError("{} is a compressed archive; use the file as torch.save wrote it",
                         file_.path().string());
    }
    if (entry.size == 0) {
        return ByteRange{};
    }
    // libzip has no call for an entry's offset, but reading one byte leaves the source just past it.
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> reader(
        zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
    char byte = 0;
    const int64_t begin =
        reader && zip_fread(reader.get(), &byte, 1) == 1 ? zip_source_tell(source_) - 1 : -1;
    if (begin < 0 || begin > file_.size() || entry.size > static_cast<uint64_t>(file_.size() - begin)) {
        throw file_.damaged("its entry " + name + " cannot be read");
    }
    return ByteRange{begin, begin + static_cast<int64_t>(entry.size)};
}

}  // namespace wavtune::speech
