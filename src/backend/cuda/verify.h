// Verification: runs the timed kernel once more, and compares its table with expected values that a
// separate kernel computes from the same updates.
#pragma once

#include "backend/cuda/launch.h"
#include "kernels/harness/verify.h"

typedef struct {
    LaunchBudget budget;
    LaunchResult run;
    VerifyTotals totals;
    Determinism determinism;
} VerifyResult;

// Returns false if a driver call failed.
bool Verify_runKernel(LaunchContext *context, LaunchBudget budget, VerifyResult *verifyResult);

// Verifies the values that Kernel::update returns, and applies the outcome to `result`. Hashing
// them would slow the timed loop, so this launches a separately compiled variant. Does nothing for
// a preview, a failed `result`, or a kernel without verifiable return values.
bool Verify_checkReturnValues(LaunchContext *context, LaunchBudget budget, Result *result,
                              Error *error);

// Starts compiling the variant for Verify_checkReturnValues in the background, if the point needs
// it. Returns false if the compile thread limit is reached.
bool Verify_prefetchHashingVariant(const Gpu *gpu, const MeasureRequest *request,
                                   const KernelVariant *variant);
