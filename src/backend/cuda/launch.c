#include "backend/cuda/launch.h"

#include "backend/cuda/interference.h"
#include "config/element_type.h"
#include "util/clock.h"

enum { VERIFY_BLOCK_SIZE = 256, VERIFY_BLOCKS_PER_SM = 4, AUXILIARY_BLOCK_SIZE = 1024 };

static const double START_BARRIER_TIMEOUT_SECONDS = 30e-6;

void Launch_runVerifyKernel(LaunchContext *context, CUfunction kernel, LaunchParams *params,
                            VerifyParams verifyParams, uint64_t itemCount,
                            uint32_t maxItemsPerLaunch) {
    for (uint64_t firstItem = 0; firstItem < itemCount; firstItem += maxItemsPerLaunch) {
        verifyParams.rangeBegin = (unsigned)firstItem;
        verifyParams.rangeEnd =
            (unsigned)(firstItem + maxItemsPerLaunch < itemCount ? firstItem + maxItemsPerLaunch
                                                                 : itemCount);
        const double gridSize = fmin(
            ceil((verifyParams.rangeEnd - verifyParams.rangeBegin) / (double)VERIFY_BLOCK_SIZE),
            context->gpu->limits.smCount * VERIFY_BLOCKS_PER_SM);
        Gpu_launchKernel(context->gpu, kernel, (uint32_t)gridSize, VERIFY_BLOCK_SIZE, 0,
                         (void *[]){params, &verifyParams});
    }
}

uint32_t Launch_getMaxVerifyElements(const LaunchContext *context) {
    return context->variant.point.space == SPACE_HOST ? 1U << 19 : 1U << 24;
}

// Sets every addressable element to the op's identity, and releases every lock.
static void clearVerifiedElements(LaunchContext *context) {
    Launch_runVerifyKernel(context, context->verifyModule.clearTable, &context->params,
                           context->verifyParams, context->verifiedElementCount,
                           Launch_getMaxVerifyElements(context));
}

// Clears every element that a launch can address at any offset, which also loads it into L2.
static void clearBenchmarkTable(LaunchContext *context) {
    if (TableLayout_isPerBlock(&context->variant.point))
        return;
    const uint32_t rangeElementCount =
        context->relocation.rangeBytes / Element_getInfo(&context->variant.point).sizeBytes;
    VerifyParams params = context->verifyParams;
    uint64_t elementCount =
        context->verifiedElementCount + (uint64_t)rangeElementCount / params.pitch * params.width;
    if (context->relocation.kind == RELOCATION_RANDOM) {
        params.offset = 0;
        params.pitch = params.width = 1;
        elementCount = (uint64_t)context->params.elementCount + rangeElementCount;
    }
    Launch_runVerifyKernel(context, context->verifyModule.clearTable, &context->params, params,
                           elementCount, Launch_getMaxVerifyElements(context));
}

// Moves the table's contents to `offsetBytes`. The source and the destination can overlap, so the
// data is copied through `context->stagingTable`.
static void moveTableContents(LaunchContext *context, uint32_t offsetBytes) {
    Driver *driver = &context->gpu->driver;
    const DevicePointer table = context->params.table;
    const size_t byteCount =
        (size_t)context->params.elementCount * Element_getInfo(&context->variant.point).sizeBytes;
    CU_CALL(driver, cuMemcpyDtoDAsync, context->stagingTable, table + context->tableOffsetBytes,
            byteCount, NULL);
    CU_CALL(driver, cuMemcpyDtoDAsync, table + offsetBytes, context->stagingTable, byteCount, NULL);
    context->tableOffsetBytes = offsetBytes;
}

// Sets the offsets of the table, the locks and the copies, and the block-to-SM mapping.
static void applyPlacement(LaunchContext *context, uint32_t placement, LaunchParams *params) {
    static const Relocation copyRelocation = {RELOCATION_RANDOM, RELOCATION_ALIGNMENT,
                                              MAX_RELOCATION_BYTES, false};
    const uint32_t seed = context->request->options->seed;
    const uint32_t offsetBytes = Relocation_getOffset(&context->relocation, seed, placement);
    if (context->relocation.copiesContents)
        moveTableContents(context, offsetBytes);
    params->blockRotation = Hash_mix32(~(Hash_mix32(seed) + placement)) % context->config.gridSize;
    params->table += offsetBytes;
    if (params->locks)
        params->locks +=
            offsetBytes / Element_getInfo(&context->variant.point).sizeBytes * sizeof(unsigned);
    if (context->config.copyCount) // each launch initializes the copies
        params->copies += Relocation_getOffset(&copyRelocation, ~seed, placement);
}

static LaunchParams makeLaunchParams(const LaunchContext *context, LaunchBudget budget,
                                     uint32_t launchIndex, uint32_t statsIndex) {
    const Gpu *gpu = context->gpu;
    LaunchParams params = context->params;
    const uint32_t addressesPerThread = PATTERN_HAS_FEATURE(&params.pattern, PATTERN_REUSE_ADDRESS)
                                            ? budget.updatesPerThread / PATTERN_ADDRESS_REUSE_COUNT
                                            : budget.updatesPerThread;
    params.pattern.seed = Hash_mix32(context->request->options->seed) + launchIndex;
    params.pattern.firstPass = launchIndex * addressesPerThread;
    params.partition.stepsPerThread = budget.updatesPerThread;
    params.stats = gpu->buffers[BUFFER_LAUNCH_STATS].address + statsIndex * sizeof(LaunchStats);
    params.cyclesPerNs = (float)(gpu->clockMhz / 1e3);
    params.warmupCycles = (unsigned)(budget.warmupSeconds * gpu->clockMhz * 1e6);
    params.deadlineCycles = (unsigned)(budget.deadlineSeconds * gpu->clockMhz * 1e6);
    if (context->config.warpsPerSm && !params.partition.totalUpdates)
        params.startBarrierTimeoutCycles =
            (unsigned)(START_BARRIER_TIMEOUT_SECONDS * gpu->clockMhz * 1e6);
    return params;
}

static void enqueueAuxiliaryPass(LaunchContext *context, LaunchParams *params, bool isPostPass) {
    if (context->benchmarkModule.runAuxiliaryPass)
        Gpu_launchKernel(context->gpu, context->benchmarkModule.runAuxiliaryPass,
                         context->gpu->limits.smCount, AUXILIARY_BLOCK_SIZE, 0,
                         (void *[]){params, &isPostPass});
}

static void enqueueBenchmark(LaunchContext *context, LaunchParams *params) {
    enqueueAuxiliaryPass(context, params, false);
    Gpu_launchKernel(context->gpu, context->benchmarkModule.runBenchmark, context->config.gridSize,
                     context->config.partition.blockSize, context->sharedBytes, (void *[]){params});
    enqueueAuxiliaryPass(context, params, true);
}

// A fixed workload may finish before the last block starts, so its occupancy is not checked.
static bool hasExpectedOccupancy(const LaunchContext *context, const LaunchStats *stats) {
    uint32_t matchingSmCount = 0;
    for (size_t sm = 0; sm < LAUNCH_MAX_SM_IDS; sm++)
        matchingSmCount += stats->warpsOnSm[sm] == context->config.warpsPerSm;
    return !context->config.warpsPerSm || context->config.partition.totalUpdates ||
           matchingSmCount == context->gpu->limits.smCount;
}

static LaunchResult makeLaunchResult(LaunchContext *context, const LaunchStats *stats,
                                     const LaunchParams *params) {
    Gpu *gpu = context->gpu;
    LaunchResult run = {
        .elapsedSeconds =
            fmax((double)(stats->endNs - ~stats->invertedStartNs) * 1e-9, gpu->tickSeconds / 2),
        .updateCount = (double)stats->updateCount,
        .retryCount = (double)stats->retryCount,
        .clockMhz = NAN,
        .maxUpdatesPerThread = stats->maxSteps,
        .deadlineExceeded = stats->deadlineExceeded,
        .retryAborted = stats->retryAborted,
        .occupancyMatches = hasExpectedOccupancy(context, stats),
        .isAligned = stats->alignmentGap.count > 0,
        .returnChecksum = stats->returnChecksum,
        .latencyCount =
            stats->latencyCount < LAUNCH_MAX_LATENCIES ? stats->latencyCount : LAUNCH_MAX_LATENCIES,
    };
    for (uint32_t i = 0; i < run.latencyCount; i++)
        run.latencyCycles[i] = (float)stats->latencyCycles[i];
    if (run.isAligned)
        run.sliceOffsetSeconds =
            (double)(~stats->invertedStartNs - stats->alignmentGap.endNs[0]) * 1e-9;
    const double blockSeconds = (double)stats->totalNs * 1e-9 / context->config.gridSize;
    if (blockSeconds > fmax(20e-6, 100 * gpu->tickSeconds))
        run.clockMhz = 1e3 * (double)stats->totalCycles / (double)stats->totalNs;
    // Convert the interval from warmupCycles to deadlineCycles to microseconds, with the SM clock
    // measured in this launch if it is known.
    const double windowMicroseconds = (params->deadlineCycles - params->warmupCycles) /
                                      (isnan(run.clockMhz) ? gpu->clockMhz : run.clockMhz);
    run.measuredSeconds = params->warmupCycles && run.deadlineExceeded ? windowMicroseconds * 1e-6
                                                                       : run.elapsedSeconds;
    context->maxLaunchSeconds = fmax(context->maxLaunchSeconds, run.elapsedSeconds);
    return run;
}

static bool collectResults(LaunchContext *context, const LaunchParams *params, LaunchResult *runs,
                           uint32_t launchCount, double enqueueTime) {
    Gpu *gpu = context->gpu;
    LaunchStats launchStats[MAX_QUEUED_LAUNCHES];
    if (gpu->driver.hasFailed ||
        !CU_CALL(&gpu->driver, cuMemcpyDtoH, launchStats, gpu->buffers[BUFFER_LAUNCH_STATS].address,
                 launchCount * sizeof(LaunchStats)))
        return false;
    const double initialDelaySeconds =
        Clock_getSeconds() - enqueueTime -
        (double)(launchStats[launchCount - 1].endNs - ~launchStats[0].invertedStartNs) * 1e-9;
    for (uint32_t i = 0; i < launchCount; i++) {
        runs[i] = makeLaunchResult(context, &launchStats[i], params);
        runs[i].queueDelaySeconds =
            i ? (double)(int64_t)(~launchStats[i].invertedStartNs - launchStats[i - 1].endNs) * 1e-9
              : initialDelaySeconds;
    }
    if (runs[launchCount - 1].clockMhz > 0)
        gpu->clockMhz = fmin(runs[launchCount - 1].clockMhz, 1.2 * gpu->nominalClockMhz);
    return true;
}

static void clearLaunchStats(Gpu *gpu, uint32_t launchCount) {
    CU_CALL(&gpu->driver, cuMemsetD8Async, gpu->buffers[BUFFER_LAUNCH_STATS].address, 0,
            launchCount * sizeof(LaunchStats), NULL);
}

bool Launch_runBenchmark(LaunchContext *context, LaunchBudget budget, uint32_t firstPlacement,
                         LaunchResult *runs, uint32_t launchCount) {
    const bool needsClearedTable = Point_needsClearedTable(&context->variant.point);
    const double enqueueTime = Clock_getSeconds();
    LaunchParams params = {0};
    clearLaunchStats(context->gpu, launchCount);
    for (uint32_t i = 0; i < launchCount; i++) {
        if (needsClearedTable || !context->launchCount)
            clearBenchmarkTable(context);
        params = makeLaunchParams(context, budget, ++context->launchCount, i);
        if (firstPlacement != FIXED_PLACEMENT)
            applyPlacement(context, firstPlacement + i, &params);
        if (context->config.partition.totalUpdates)
            params.sumResetThreshold = NAN;
        if (budget.alignmentTimeoutSeconds > 0)
            Interference_enqueueAlignment(context->gpu, &context->timerModule,
                                          params.stats + offsetof(LaunchStats, alignmentGap),
                                          budget.alignmentTimeoutSeconds);
        enqueueBenchmark(context, &params);
    }
    return collectResults(context, &params, runs, launchCount, enqueueTime);
}

bool Launch_runForVerification(LaunchContext *context, LaunchBudget budget, LaunchResult *run,
                               LaunchParams *params) {
    *params = makeLaunchParams(context, budget, 0, 0);
    params->threadUpdateCounts = context->gpu->buffers[BUFFER_UPDATE_COUNTS].address;
    params->sumResetThreshold = NAN; // disables the reset of saturated 16-bit sums
    clearLaunchStats(context->gpu, 1);
    clearVerifiedElements(context);
    enqueueBenchmark(context, params);
    return collectResults(context, params, run, 1, Clock_getSeconds());
}
