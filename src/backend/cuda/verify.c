#include "backend/cuda/verify.h"

#include "backend/verify_result.h"

enum { MAX_CHUNKS_PER_LAUNCH = (1 << 24) / LAUNCH_VERIFY_CHUNK_STEPS };

static void clearTotals(LaunchContext *context) {
    CU_CALL(&context->gpu->driver, cuMemsetD8Async, context->verifyParams.totals, 0,
            sizeof(VerifyTotals), NULL);
}

// Runs verifyTable on `window`, which accumulates into the VerifyTotals on the device, and copies
// the accumulated values to `totals`.
static bool verifyWindow(LaunchContext *context, LaunchParams *params, VerifyParams window,
                         VerifyTotals *totals) {
    Launch_runVerifyKernel(context, context->verifyModule.verifyTable, params, window,
                           window.windowLength, Launch_getMaxVerifyElements(context));
    return CU_CALL(&context->gpu->driver, cuMemcpyDtoH, totals, window.totals, sizeof *totals);
}

static void computeExpected(LaunchContext *context, LaunchParams *params, VerifyParams window,
                            uint32_t maxUpdatesPerThread) {
    const uint64_t chunksPerThread =
        (maxUpdatesPerThread + LAUNCH_VERIFY_CHUNK_STEPS - 1) / LAUNCH_VERIFY_CHUNK_STEPS;
    CU_CALL(&context->gpu->driver, cuMemsetD8Async, window.expectedValues, 0,
            window.windowLength * sizeof(ExpectedValue), NULL);
    Launch_runVerifyKernel(
        context, context->verifyModule.computeExpected, params, window,
        chunksPerThread * window.gridThreadCount,
        (uint32_t)fmax(MAX_CHUNKS_PER_LAUNCH, (1 << 24) / fmax(1, maxUpdatesPerThread)));
}

// Stops after the current window if the request is cancelled.
static bool verifyAllWindows(LaunchContext *context, LaunchParams *params,
                             VerifyResult *verifyResult) {
    clearTotals(context);
    VerifyParams window = context->verifyParams;
    do {
        window.windowLength =
            (unsigned)fmin(window.windowLength, context->verifiedElementCount - window.windowBegin);
        computeExpected(context, params, window, verifyResult->run.maxUpdatesPerThread);
        if (!verifyWindow(context, params, window, &verifyResult->totals))
            return false;
        window.windowBegin += window.windowLength;
    } while (window.windowBegin < context->verifiedElementCount &&
             MeasureRequest_heartbeatAndCheckActive(context->request));
    return true;
}

// Computes `totals->checksum`. This needs no expected values, so one window spans the whole table.
static bool computeTableChecksum(LaunchContext *context, LaunchParams *params,
                                 VerifyTotals *totals) {
    VerifyParams window = context->verifyParams;
    window.windowLength = context->verifiedElementCount;
    window.expectedValues = 0;
    clearTotals(context);
    return verifyWindow(context, params, window, totals);
}

// Repeats the verification run and compares the checksums. Skips the run if all operands are 1 and
// the sums were exact, because such sums are exact in any order.
static bool checkDeterminism(LaunchContext *context, LaunchBudget budget,
                             VerifyResult *verifyResult) {
    const Point *point = &context->variant.point;
    if (!Verify_isOrderDependent(point) ||
        StoppingRule_isPreliminary(context->request->stoppingRule))
        return true;
    if (point->operand == OPERAND_ONE && !verifyResult->totals.mismatchCount &&
        !verifyResult->totals.roundedCount) {
        verifyResult->determinism = DETERMINISM_REPRODUCIBLE;
        return true;
    }
    if (verifyResult->run.deadlineExceeded) // the update count varies between such runs
        return true;
    LaunchResult run;
    LaunchParams params;
    VerifyTotals repeatTotals = {0};
    if (!Launch_runForVerification(context, budget, &run, &params) ||
        !computeTableChecksum(context, &params, &repeatTotals))
        return false;
    if (!run.deadlineExceeded)
        verifyResult->determinism = repeatTotals.checksum == verifyResult->totals.checksum
                                        ? DETERMINISM_REPRODUCIBLE
                                        : DETERMINISM_NONREPRODUCIBLE;
    return true;
}

// Verifies OPERAND_SIGNED again with operands of one sign, and adds the mismatches to
// `mixedResult`.
static bool verifySingleSign(LaunchContext *context, LaunchBudget budget,
                             VerifyResult *mixedResult) {
    if (!Verify_hasMixedSigns(context->verifyParams.operation))
        return true;
    LaunchContext singleSignContext = *context;
    singleSignContext.params.operandSign = singleSignContext.verifyParams.operation.sign =
        Verify_getSingleSign(context->verifyParams.operation);
    VerifyResult result = {0};
    LaunchParams params;
    if (!Launch_runForVerification(&singleSignContext, budget, &result.run, &params) ||
        !verifyAllWindows(&singleSignContext, &params, &result))
        return false;
    context->maxLaunchSeconds = singleSignContext.maxLaunchSeconds;
    mixedResult->totals.mismatchCount += result.totals.mismatchCount;
    mixedResult->run.retryAborted |= result.run.retryAborted;
    return true;
}

bool Verify_runKernel(LaunchContext *context, LaunchBudget budget, VerifyResult *verifyResult) {
    *verifyResult = (VerifyResult){.budget = budget};
    LaunchParams params;
    return Launch_runForVerification(context, budget, &verifyResult->run, &params) &&
           verifyAllWindows(context, &params, verifyResult) &&
           checkDeterminism(context, budget, verifyResult) &&
           verifySingleSign(context, budget, verifyResult);
}

// Return values cannot be verified with TRAIT_RACES or TRAIT_SKIPS, where they may be stale, or if
// the instruction flushes subnormals, where the stored sum differs from the result of combine().
static bool shouldCheckReturnValues(const MeasureRequest *request, const KernelVariant *variant) {
    return Variant_hasAnyTrait(variant, TRAIT_RETURNS) &&
           !Variant_hasAnyTrait(variant, TRAIT_RACES | TRAIT_SKIPS) &&
           !Variant_flushesSubnormals(variant) &&
           !StoppingRule_isPreliminary(request->stoppingRule);
}

bool Verify_prefetchHashingVariant(const Gpu *gpu, const MeasureRequest *request,
                                   const KernelVariant *variant) {
    KernelVariant hashingVariant = *variant;
    hashingVariant.hashesReturns = true;
    return !shouldCheckReturnValues(request, variant) ||
           ModuleCache_prefetchBenchmark(gpu, &hashingVariant);
}

bool Verify_checkReturnValues(LaunchContext *context, LaunchBudget budget, Result *result,
                              Error *error) {
    if (result->status != STATUS_OK ||
        !shouldCheckReturnValues(context->request, &context->variant))
        return true;
    LaunchContext hashingContext = *context;
    hashingContext.variant.hashesReturns = true;
    LaunchResult run;
    LaunchParams params;
    VerifyTotals totals;
    if (!ModuleCache_loadBenchmark(context->gpu, context->request, &hashingContext.variant,
                                   &hashingContext.benchmarkModule, error) ||
        !LaunchContext_setDynamicSharedBytes(&hashingContext, context->sharedBytes) ||
        !Launch_runForVerification(&hashingContext, budget, &run, &params) ||
        !computeTableChecksum(&hashingContext, &params, &totals))
        return false;
    context->maxLaunchSeconds = hashingContext.maxLaunchSeconds;
    Verify_applyReturnChecksum(result, context->variant.kernel.traits, &totals, run.returnChecksum,
                               run.retryAborted);
    return true;
}
