#pragma once

#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

namespace wavtune::simulated {

/// Joins the other ranks in a group that offers NCCL's collectives, and carries them out over Gloo.
c10::intrusive_ptr<c10d::Backend> connectGroup(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                               int worldSize, std::chrono::milliseconds timeout);

}  // namespace wavtune::simulated
