// A plugin that keeps clang-tidy's checks to the declarations of this project.
//
// Findings in system headers are dropped anyway, but some checks walk all of
// MLIR's first, which takes several times as long as the rest.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
struct ScopeSetter : ASTConsumer {
  /// Reads nothing from the precompiled header, which has only system headers.
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (SourceLocation place = decl->getLocation();
          place.isValid() &&
          !context.getSourceManager().isInSystemHeader(place))
        own.push_back(decl);
    context.setTraversalScope(own);
  }
};

struct OwnCodeAction : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

static FrontendPluginRegistry::Add<OwnCodeAction>
    registration("own-code", "Leaves system headers out of every traversal");
