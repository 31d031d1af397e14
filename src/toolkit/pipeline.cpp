#include "toolkit/pipeline.h"

#include "toolkit/errors.h"
#include "toolkit/reference_pruning.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassTimingInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Transforms/Scalar/JumpThreading.h>

namespace jitney::toolkit {
namespace {

struct ReferencePruningPass : llvm::PassInfoMixin<ReferencePruningPass> {
  unsigned subpasses = 0;
  size_t block_limit = 0;

  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager&) const {
    if (!prune_references(function, subpasses, block_limit)) return llvm::PreservedAnalyses::all();
    return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
  }
};

/// The level in a text such as "optimize<2>".
std::optional<llvm::OptimizationLevel> level_of(llvm::StringRef text) {
  using Level = llvm::OptimizationLevel;
  return llvm::StringSwitch<std::optional<Level>>(text)
      .Case("optimize<0>", Level::O0)
      .Case("optimize<1>", Level::O1)
      .Case("optimize<2>", Level::O2)
      .Case("optimize<3>", Level::O3)
      .Default(std::nullopt);
}

bool add_own_pass(llvm::PassBuilder& builder, llvm::StringRef text, llvm::ModulePassManager& passes) {
  const auto level = level_of(text);
  if (level) passes.addPass(builder.buildPerModuleDefaultPipeline(*level));
  return level.has_value();
}

bool add_own_pass(llvm::PassBuilder& builder, llvm::StringRef text, llvm::FunctionPassManager& passes) {
  if (const auto level = level_of(text)) {
    if (*level != llvm::OptimizationLevel::O0)
      passes.addPass(builder.buildFunctionSimplificationPipeline(*level, llvm::ThinOrFullLTOPhase::None));
    return true;
  }
  auto [name, arguments] = text.split('<');
  if (!arguments.consume_back(">")) return false;
  const auto [first_text, second_text] = arguments.split(';');
  int first = 0;
  if (first_text.getAsInteger(10, first)) return false;
  if (name == "jump-threading") {
    passes.addPass(llvm::JumpThreadingPass(first));
  } else if (size_t limit = 0; name == "refprune" && !second_text.getAsInteger(10, limit)) {
    passes.addPass(ReferencePruningPass{.subpasses = static_cast<unsigned>(first), .block_limit = limit});
  } else {
    return false;
  }
  return true;
}

llvm::PipelineTuningOptions to_llvm(const Tuning& tuning) {
  llvm::PipelineTuningOptions options;
  options.LoopInterleaving = tuning.loop_interleaving;
  options.LoopVectorization = tuning.loop_vectorization;
  options.SLPVectorization = tuning.slp_vectorization;
  options.LoopUnrolling = tuning.loop_unrolling;
  options.InlinerThreshold = std::max(tuning.inlining_threshold, -1);
  return options;
}

/// The state of one run. Nothing is kept between runs, so no analysis goes stale and threads share nothing.
class PipelineRun {
public:
  PipelineRun(llvm::TargetMachine& machine, const Tuning& tuning, PassTimer* timer, Context& context)
      : context_(context), instrumentation_(context.get(), false),
        builder_(&machine, to_llvm(tuning), std::nullopt, &callbacks_) {
    instrumentation_.registerCallbacks(callbacks_, &modules_);
    if (timer) timer->handler().registerCallbacks(callbacks_);
    builder_.registerModuleAnalyses(modules_);
    builder_.registerCGSCCAnalyses(call_graphs_);
    builder_.registerFunctionAnalyses(functions_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, functions_, call_graphs_, modules_);
    accept_own_passes<llvm::ModulePassManager>();
    accept_own_passes<llvm::FunctionPassManager>();
  }

  void run(const std::string& pipeline, llvm::Module& module) { run(pipeline, module_passes_, module, modules_); }
  void run(const std::string& pipeline, llvm::Function& function) {
    run(pipeline, function_passes_, function, functions_);
  }

private:
  template <class Passes>
  void accept_own_passes() {
    using Nested = llvm::ArrayRef<llvm::PassBuilder::PipelineElement>;
    builder_.registerPipelineParsingCallback(
        [this](llvm::StringRef text, Passes& passes, Nested) { return add_own_pass(builder_, text, passes); });
  }

  template <class Passes, class Unit, class Analyses>
  void run(const std::string& pipeline, Passes& passes, Unit& unit, Analyses& analyses) {
    if (llvm::Error error = builder_.parsePassPipeline(passes, pipeline))
      return context_.report(llvm::toString(std::move(error)));
    passes.run(unit, analyses);
  }

  Context& context_;
  llvm::PassInstrumentationCallbacks callbacks_;
  llvm::StandardInstrumentations instrumentation_;
  llvm::PassBuilder builder_;
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::CGSCCAnalysisManager call_graphs_;
  llvm::ModuleAnalysisManager modules_;
  llvm::FunctionPassManager function_passes_;
  llvm::ModulePassManager module_passes_;
};

} // namespace

PassTimer::PassTimer() : handler_(std::make_unique<llvm::TimePassesHandler>(true)) {}

// LLVM prints the times that nobody has read.
PassTimer::~PassTimer() { report(); }

std::string PassTimer::report() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  handler_->setOutStream(stream);
  handler_->print();
  handler_->setOutStream(llvm::nulls());
  return text;
}

void run_pipeline(const std::string& pipeline, const Tuning& tuning, TargetMachine& machine, PassTimer* timer,
                  Module& module, const TrackedValue* function) {
  const std::lock_guard lock(module.context());
  if (function && !function->value) throw ClosedError("the function was deleted");
  auto* only = function ? llvm::dyn_cast<llvm::Function>(function->value) : nullptr;
  if (function && !only) throw std::invalid_argument("expected a function");
  if (pipeline.empty() || (only && only->isDeclaration())) return;
  module.verify();
  module.transform([&](llvm::Module& whole) {
    machine.lend([&](llvm::TargetMachine& lent) {
      const Fragile<PipelineRun> run(new PipelineRun(lent, tuning, timer, module.context()));
      if (only)
        run->run(pipeline, *only);
      else
        run->run(pipeline, whole);
    });
  });
}

} // namespace jitney::toolkit
