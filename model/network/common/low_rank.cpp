#include <ATen/ATen.h>

#include "model/network/common/block.h"

namespace wavtune {
namespace {

class LowRank : public Block {
public:
    LowRank(const BlockSetup& setup, const std::vector<std::string>& linears) : Block(setup) {
        for (const std::string& name : linears) {
            downs_.push_back(parameter(name + speech::kLowRankDown));
            ups_.push_back(parameter(name + speech::kLowRankUp));
        }
    }

    // All are copies: by the time that the layer runs, this block's buffer may be bound to another.
    Boundary forward(const Boundary& input, const MicroBatch& /*microBatch*/) const override {
        Boundary output = input;
        output.push_back(at::cat(at::TensorList(downs_).slice(0, kQkvCount)));
        output.push_back(at::block_diag(at::TensorList(ups_).slice(0, kQkvCount)) * config().lowRankScale);
        for (size_t i = kQkvCount; i < downs_.size(); ++i) {
            output.push_back(downs_[i].clone());
            output.push_back(ups_[i] * config().lowRankScale);
        }
        return output;
    }

private:
    std::vector<at::Tensor> downs_;
    std::vector<at::Tensor> ups_;
};

}  // namespace

std::unique_ptr<Block> makeLowRank(const BlockSetup& setup, const std::vector<std::string>& linears) {
    return std::make_unique<LowRank>(setup, linears);
}

}  // namespace wavtune
