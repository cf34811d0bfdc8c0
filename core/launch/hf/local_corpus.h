#pragma once

#include "core/base/reporter.h"
#include "core/config/options.h"

namespace wavtune::launch {

/// HF's scripts name a corpus that `datasets` once fetched for them. This points `dataset_name` at the copy
/// on this machine: `data_dir`, or for Common Voice the language's newest release under it, $WAVTUNE_DATA or
/// the current folder. Throws InputError, saying how to get one, if there is none.
void locateCorpus(config::Options& options, Reporter& reporter);

}  // namespace wavtune::launch
