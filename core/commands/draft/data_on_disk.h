#pragma once

#include "core/data/clips/choice_needed.h"
#include "core/launch/prepare/job_data.h"

namespace wavtune::commands {

/// A draft's data as it is on disk. Whatever could be found is there, even if reading then failed.
struct DataOnDisk {
    std::vector<std::string> splits;  ///< if the training data is a corpus
    std::optional<data::TablePreview> table;
    std::vector<std::string> tiers;
    std::optional<std::string> evalSplit;  ///< empty if the options and the corpus name no evaluation data
    std::vector<Note> notes;
    std::string problem;
    std::vector<data::Choice> choices;  ///< if the problem is that there are several ways to read it

    bool isRead = false;
    std::shared_ptr<const launch::JobData> clips;  ///< they stay on the machine that has read them

    static void fields(auto& self, auto visit) {
        visit("splits", self.splits);
        visit("table", self.table);
        visit("tiers", self.tiers);
        visit("eval_split", self.evalSplit);
        visit("notes", self.notes);
        visit("problem", self.problem);
        visit("choices", self.choices);
        visit("is_read", self.isRead);
    }
};

/// Returns `earlier` if the options still name the same sources.
DataOnDisk readFromDisk(const config::Options& options, const DataOnDisk& earlier, Reporter& reporter);

}  // namespace wavtune::commands
