#pragma once

#include <functional>

#include <arrow/record_batch.h>

namespace wavtune::speech {

/// Whether it is a struct of `array` and `sampling_rate`, as HF datasets saves audio that it has decoded.
bool holdsSamples(const arrow::Field& field);

using BatchTaker = std::function<bool(const arrow::RecordBatch&)>;

/// Such lists cannot be read at random, so `column` of the batches that `walk` gives is written once to
/// `target`, as an Arrow stream with a WAV in each row. Does nothing if another process has done that.
void writeSamplesAsWav(const std::function<void(const BatchTaker&)>& walk, const std::string& column,
                       const std::string& target);

}  // namespace wavtune::speech
