#include "core/data/dataset.h"

#include "core/data/lengths/measure_clips.h"
#include "core/data/sources/listed_clips.h"

namespace wavtune {

Dataset readDataset(const DataSource& source, Reporter& reporter) {
    Dataset dataset = listClips(source, reporter);
    measureClips(dataset, source, reporter);
    return dataset;
}

}  // namespace wavtune
