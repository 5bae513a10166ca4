// The compiled passes of a scatter call, and their launch.
#pragma once

#include "backend/cuda/module_cache.h"
#include "kernels/harness/scatter/call_plan.h"

typedef struct {
    CallPlan plan;
    CUfunction functions[CALL_MAX_PASSES]; // NULL for a pass that the plan skips
    uint32_t launchCount, maxSharedBytes;
} CallProgram;

// Compiles the source that `atomscope code` prints for `variant`. Fails with ERROR_UNSUPPORTED if
// the device cannot run it, and otherwise as ModuleCache_loadBenchmark does.
bool CallProgram_load(CallProgram *program, Gpu *gpu, const MeasureRequest *request,
                      const KernelVariant *variant, Error *error);

// Enqueues one call on the default stream, as the exported host code does.
void CallProgram_launch(const CallProgram *program, Gpu *gpu, CallArguments arguments);
