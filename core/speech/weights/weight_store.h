#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"

namespace wavtune::speech {

/// HF would take its bytes for the weights, so it has a name that HF does not look for.
inline constexpr std::string_view kInt8WeightsFile = "model.int8.safetensors";

/// What a model folder may call its weights, in HF's order of preference.
inline constexpr std::array<std::string_view, 5> kWeightFileNames = {
    "model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json",
    kInt8WeightsFile};

/// The first of kWeightFileNames that the folder has.
std::optional<fs::path> findWeightFile(const fs::path& modelFolder);

bool isShardIndex(const fs::path& weightFile);

/// The files that a shard index names. Throws InputError unless each lies in the index's own folder.
std::set<std::string> readShardNames(const fs::path& index);

using Shape = std::vector<int64_t>;

/// The named tensors of a weight file, read one at a time so that no second copy of a model is held.
class WeightStore {
public:
    virtual ~WeightStore() = default;

    virtual const std::map<std::string, Shape>& shapes() const = 0;

    /// Fills `values` in row-major order, whatever floating-point type and strides the file has.
    virtual void read(const std::string& name, std::span<float> values) const = 0;
};

/// Opens safetensors or a PyTorch pickle (zip or legacy), told apart by content. Reads only the index, and
/// throws InputError, naming the file, if it is truncated or malformed. Nothing in the file is executed.
std::unique_ptr<WeightStore> openWeightFile(const fs::path& file);

/// Opens the weights of a model folder, by HF's order of preference.
std::unique_ptr<WeightStore> openModelWeights(const fs::path& modelFolder);

/// Tensors of other stores, under names of the caller's choice.
class WeightView : public WeightStore {
public:
    /// A later tensor replaces an earlier one of the same name.
    void add(const std::string& name, const std::shared_ptr<const WeightStore>& store,
             const std::string& storedName);
    void addAll(const std::shared_ptr<const WeightStore>& store);

    const std::map<std::string, Shape>& shapes() const override { return shapes_; }
    void read(const std::string& name, std::span<float> values) const override;

private:
    std::map<std::string, Shape> shapes_;
    std::map<std::string, std::pair<std::shared_ptr<const WeightStore>, std::string>> sources_;
};

/// The mean of stores that all have the first one's tensors.
class WeightMean : public WeightStore {
public:
    explicit WeightMean(std::vector<std::unique_ptr<WeightStore>> stores) : stores_(std::move(stores)) {}

    const std::map<std::string, Shape>& shapes() const override { return stores_.front()->shapes(); }
    void read(const std::string& name, std::span<float> values) const override;

private:
    std::vector<std::unique_ptr<WeightStore>> stores_;
};

}  // namespace wavtune::speech
