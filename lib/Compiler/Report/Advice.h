// What the user can change to save time, and how much the plan says it saves.

#ifndef TBE_LIB_COMPILER_REPORT_ADVICE_H
#define TBE_LIB_COMPILER_REPORT_ADVICE_H

#include "Outline.h"
#include "tbe/Compiler/Pipeline.h"

namespace tbe {

struct Advice {
  /// All are plain text. `command` is a flag or a command line, if there is
  /// one.
  std::string title, detail, command;
  /// Estimates of what it saves, and of the time before.
  double gain, baseline;
};

/// Those that apply and gain enough to matter, the best first.
std::vector<Advice> advise(const Outline &outline,
                           const PipelineOptions &options);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_ADVICE_H
