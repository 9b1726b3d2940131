// Loads the dialect and its passes into a stock mlir-opt.

#include "tbe/Compiler/Pipeline.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tbe", TBE_VERSION,
          [](mlir::DialectRegistry *registry) {
            tbe::registerDialects(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tbe", TBE_VERSION, tbe::registerPasses};
}
