#include "tbe/Transforms/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_SETTARGETPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace tbe;

namespace {
struct SetTargetPass : impl::SetTargetPassBase<SetTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(setTarget(getOperation(), {socVersion, *opInfo, platformConfig,
                                          backend, timeFigures})))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
