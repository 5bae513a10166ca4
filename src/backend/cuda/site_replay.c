#include "backend/cuda/site_replay.h"

#include <inttypes.h>
#include <string.h>

#include "backend/cuda/interference.h"
#include "backend/cuda/relocation.h"
#include "backend/sampling/sampler.h"
#include "config/element_type.h"
#include "kernels/harness/site_replay_params.h"
#include "results/stats.h"
#include "trace/launch_occupancy.h"
#include "trace/replay_stream.h"

enum {
    TIMEOUT_NS = 50000000,
    MAX_GRID_REQUESTS = 1 << 24, // bounds the time that a launch takes to drain after the timeout

    OVERHEAD_LAUNCH_COUNT = 3,
    RELOCATION_RANGE_BYTES = 31 * REPLAY_PAGE_BYTES,
};

// A note gives the range of the samples if it is wider than this factor plus the noise.
static const double MAX_PLACEMENT_SPREAD = 1.15, REPLAY_NOISE_US = 2;

typedef struct {
    Gpu *gpu;
    const MeasureRequest *request;
    const ReplayStream *stream;
    KernelVariant variant;
    SiteReplayModule module;
    TimerModule timerModule;
    ReplayParams params;
    uint32_t gridSize, blockSize, sharedBytes, blocksPerSm;
    size_t tableBytes;  // in global memory
    double updateCount; // in one launch, without repetitions
} Replay;

static bool initVariant(KernelVariant *variant, const Gpu *gpu, const Point *point, Error *error) {
    if (point->space != SPACE_GLOBAL && point->space != SPACE_SHARED)
        return FAIL(error, ERROR_UNSUPPORTED, "the addresses are in %s memory",
                    Knob_getChoiceName(KNOB_SPACE, point->space));
    if (!Variant_init(variant, point, gpu->device.arch, error))
        return false;
    variant->replaysSite = true;
    return true;
}

bool SiteReplay_prefetch(const Gpu *gpu, const Point *point) {
    KernelVariant variant;
    if (!initVariant(&variant, gpu, point, &(Error){0}))
        return true;
    const bool isStarted = ModuleCache_prefetchBenchmark(gpu, &variant);
    Variant_free(&variant);
    return isStarted;
}

// The stream is cached, because consecutive jobs replay one site in several modes.
static const ReplayStream *getStream(const TraceSite *site, Error *error) {
    static ReplayStream stream;
    static const TraceSite *packedSite;
    if (site != packedSite) {
        ReplayStream_free(&stream);
        packedSite = ReplayStream_create(&stream, site, REPLAY_MAX_REQUESTS, error) ? site : NULL;
    }
    return packedSite ? &stream : NULL;
}

// A stream that lacks some of the launch's blocks is repeated until it has as many updates.
static void setGrid(Replay *replay) {
    const SiteReplayJob *job = replay->request->siteReplay;
    const ReplayStream *stream = replay->stream;
    const double copyCount =
        fmax(1, fmin((double)job->site->updateCount / (double)stream->updateCount,
                     (double)MAX_GRID_REQUESTS / stream->requestCount));
    replay->gridSize = (uint32_t)round(
        fmin(stream->blockCount * copyCount, (double)TraceLaunch_getBlockCount(job->launch)));
    replay->blockSize = stream->warpsPerBlock * WARP_SIZE;
    replay->params.streamBlockCount = stream->blockCount;
    const uint32_t blocksPerCycle =
        job->mode == REPLAY_ADJACENT_COPIES ? replay->gridSize : stream->blockCount;
    replay->params.blockStep = UINT64_MAX / blocksPerCycle + 1;
    replay->params.firstRotatedBlock = blocksPerCycle;
}

// Sets the table's range and size. It starts at a cache line, so each element keeps its bank.
static bool setTable(Replay *replay, Error *error) {
    const ReplayStream *stream = replay->stream;
    ReplayParams *params = &replay->params;
    const uint32_t elementBytes = Element_getInfo(&replay->variant.point).sizeBytes;
    const bool isShared = replay->variant.point.space == SPACE_SHARED;
    if (elementBytes != replay->request->siteReplay->site->accessBytes)
        return FAIL(error, ERROR_UNSUPPORTED, "no instruction accesses %u bytes",
                    replay->request->siteReplay->site->accessBytes);
    const uint32_t alignment = LINE_BYTES / elementBytes;
    params->firstElement = stream->minElement / alignment * alignment;
    params->elementCount = stream->maxElement - params->firstElement + 1;
    if (params->isConflictFree)
        params->elementCount = isShared ? replay->blockSize : REPLAY_PRIVATE_WARP_COUNT * WARP_SIZE;
    // A CAS on a 16-bit element accesses the whole word.
    const size_t byteCount = ((size_t)params->elementCount * elementBytes + 3) / 4 * 4;
    if (isShared && byteCount > replay->gpu->limits.sharedBytesPerBlock)
        return FAIL(error, ERROR_UNSUPPORTED, "its %s of shared memory do not fit on this GPU",
                    String_formatBytes((double)byteCount).text);
    replay->sharedBytes = isShared ? (uint32_t)byteCount : 0;
    replay->tableBytes = isShared ? 0 : byteCount;
    return true;
}

// Adds unused shared memory if more blocks would be resident than in the traced kernel.
static void limitOccupancy(Replay *replay) {
    Gpu *gpu = replay->gpu;
    int maxActiveBlocks = 0;
    replay->blocksPerSm =
        LaunchOccupancy_computeBlocksPerSm(replay->request->siteReplay->launch, &gpu->limits);
    CU_CALL(&gpu->driver, cuFuncSetAttribute, replay->module.replaySite,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)gpu->limits.sharedBytesPerBlock);
    CU_CALL(&gpu->driver, cuOccupancyMaxActiveBlocksPerMultiprocessor, &maxActiveBlocks,
            replay->module.replaySite, (int)replay->blockSize, replay->sharedBytes);
    if ((uint32_t)maxActiveBlocks > replay->blocksPerSm &&
        replay->gridSize > replay->blocksPerSm * gpu->limits.smCount)
        replay->sharedBytes = LaunchConfig_getOccupancyLimitingBytes(
            &(LaunchConfig){.blocksPerSm = replay->blocksPerSm}, &gpu->limits);
}

static bool uploadStream(Replay *replay, Error *error) {
    Gpu *gpu = replay->gpu;
    const ReplayStream *stream = replay->stream;
    const size_t warpCount = (size_t)stream->blockCount * stream->warpsPerBlock;
    const size_t bufferSizes[BUFFER_COUNT] = {
        [BUFFER_TABLE] = replay->tableBytes + RELOCATION_RANGE_BYTES + REPLAY_PAGE_BYTES,
        [BUFFER_INDICES] = (size_t)stream->requestCount * WARP_SIZE * sizeof(uint32_t),
        [BUFFER_UPDATE_COUNTS] = (warpCount + 1) * sizeof(uint32_t),
        [BUFFER_LAUNCH_STATS] = sizeof(LaunchStats)};
    if (!Gpu_reserveBuffers(gpu, bufferSizes, error))
        return false;
    ReplayParams *params = &replay->params;
    params->elements = gpu->buffers[BUFFER_INDICES].address;
    params->warpStarts = gpu->buffers[BUFFER_UPDATE_COUNTS].address;
    params->stats = gpu->buffers[BUFFER_LAUNCH_STATS].address;
    gpu->indexOrder = -1;
    CU_CALL(&gpu->driver, cuMemcpyHtoD, params->elements, stream->elements,
            bufferSizes[BUFFER_INDICES]);
    return CU_CALL(&gpu->driver, cuMemcpyHtoD, params->warpStarts, stream->warpStarts,
                   bufferSizes[BUFFER_UPDATE_COUNTS]);
}

static void initParams(Replay *replay) {
    const SiteReplayJob *job = replay->request->siteReplay;
    const ElementType scalarType = Element_getInfo(&replay->variant.point).scalarType;
    replay->params =
        (ReplayParams){.elementLimit = job->mode == REPLAY_NO_ATOMICS ? 0 : REPLAY_INACTIVE_LANE,
                       .isConflictFree = job->mode == REPLAY_CONFLICT_FREE,
                       .isSingleCas = TraceSite_isSingleCas(job->site),
                       .timeoutNs = TIMEOUT_NS,
                       .sumResetThreshold = (float)ldexp(1, Scalar_getPrecision(scalarType) - 1),
                       .opaqueOne = 1,
                       .tickMask = replay->gpu->tickMask};
}

// The table moves by whole pages, because its alignment affects which L2 slices hold it.
static DevicePointer getTableAddress(const Replay *replay, uint32_t placement) {
    static const Relocation relocation = {RELOCATION_RANDOM, REPLAY_PAGE_BYTES,
                                          RELOCATION_RANGE_BYTES, false};
    const uint64_t firstByte =
        (uint64_t)replay->params.firstElement * Element_getInfo(&replay->variant.point).sizeBytes;
    return replay->gpu->buffers[BUFFER_TABLE].address + firstByte % REPLAY_PAGE_BYTES +
           Relocation_getOffset(&relocation, replay->request->options->seed, placement);
}

// With a `gridSize` of 0, an empty kernel replaces the replay. The tracer also subtracts the time
// of an empty kernel from TraceLaunch.kernelUs.
static bool launchReplay(const Replay *replay, ReplayParams params, uint32_t gridSize,
                         uint32_t placement, ReplayStats *stats) {
    Gpu *gpu = replay->gpu;
    void *arguments[] = {&params};
    params.cyclesPerNs = (float)(gpu->clockMhz / 1e3);
    params.table = getTableAddress(replay, placement);
    if (replay->tableBytes && gridSize)
        CU_CALL(&gpu->driver, cuMemsetD8Async, params.table, 0, replay->tableBytes, NULL);
    Gpu_launchKernel(gpu, replay->module.beginReplay, 1, 1, 0, arguments);
    if (gridSize)
        Gpu_launchKernel(gpu, replay->module.replaySite, gridSize, replay->blockSize,
                         replay->sharedBytes, arguments);
    else
        Gpu_launchKernel(gpu, replay->module.emptyKernel, 1, 1, 0, arguments);
    Gpu_launchKernel(gpu, replay->module.endReplay, 1, 1, 0, arguments);
    return CU_CALL(&gpu->driver, cuMemcpyDtoH, stats, params.stats, sizeof *stats) &&
           MeasureRequest_heartbeatAndCheckActive(replay->request);
}

static double getElapsedSeconds(const Replay *replay, const ReplayStats *stats) {
    return fmax((double)(stats->endNs - stats->startNs) * 1e-9, replay->gpu->tickSeconds / 2);
}

// Sets `updateCount` from a launch that skips every update, which verifies that the kernel visits
// the whole stream.
static bool countUpdates(Replay *replay, Error *error) {
    ReplayParams params = replay->params;
    params.elementLimit = REPLAY_INACTIVE_LANE;
    params.timeoutNs = 0;
    ReplayStats stats = {0};
    if (!launchReplay(replay, params, replay->gridSize, FIXED_PLACEMENT, &stats))
        return false;
    replay->updateCount = (double)stats.skippedCount;
    return replay->gridSize != replay->stream->blockCount ||
           stats.skippedCount == replay->stream->updateCount ||
           FAIL(error, ERROR_FAILED, "the kernel visited %llu of %" PRIu64 " updates",
                stats.skippedCount, replay->stream->updateCount);
}

// Implements Launcher.runLaunches.
static bool runTimedLaunches(void *context, __attribute__((unused)) LaunchBudget budget,
                             uint32_t firstPlacement, LaunchResult *runs, uint32_t launchCount) {
    const Replay *replay = context;
    const double repeatCount =
        replay->variant.point.space == SPACE_SHARED ? REPLAY_SHARED_REPEAT_COUNT : 1;
    const double retryScale =
        replay->gridSize / ceil((double)replay->gridSize / REPLAY_RETRY_BLOCK_INTERVAL);
    for (uint32_t i = 0; i < launchCount; i++) {
        ReplayStats stats = {0};
        if (!launchReplay(replay, replay->params, replay->gridSize, firstPlacement + i, &stats))
            return false;
        runs[i] = (LaunchResult){
            .elapsedSeconds = getElapsedSeconds(replay, &stats),
            .measuredSeconds = getElapsedSeconds(replay, &stats),
            .queueDelaySeconds = REPLAY_START_DELAY_CYCLES / replay->gpu->clockMhz * 1e-6,
            .updateCount = (replay->updateCount - (double)stats.skippedCount) * repeatCount,
            .retryCount = (double)stats.retryCount * retryScale,
            .clockMhz = NAN,
            .deadlineExceeded = stats.skippedCount > 0,
            .occupancyMatches = true};
    }
    return true;
}

static PreemptionStats measurePreemption(void *context, double minDurationSeconds) {
    const Replay *replay = context;
    return Interference_measurePreemption(replay->gpu, &replay->timerModule, minDurationSeconds);
}

static bool measureOverhead(const Replay *replay, Calibration *calibration) {
    calibration->overheadSeconds = INFINITY;
    for (int i = 0; i < OVERHEAD_LAUNCH_COUNT; i++) {
        ReplayStats stats = {0};
        if (!launchReplay(replay, replay->params, 0, FIXED_PLACEMENT, &stats))
            return false;
        calibration->overheadSeconds =
            fmin(calibration->overheadSeconds, getElapsedSeconds(replay, &stats));
    }
    return true;
}

static void notePlacementSpread(const Replay *replay, Result *result) {
    const double updateCount = (double)replay->request->siteReplay->site->updateCount;
    const double minUs =
        updateCount * 1e-3 / Stats_computePercentile(result->samples, result->sampleCount, 0.9);
    const double maxUs =
        updateCount * 1e-3 / Stats_computePercentile(result->samples, result->sampleCount, 0.1);
    if (maxUs > MAX_PLACEMENT_SPREAD * minUs + REPLAY_NOISE_US)
        Result_appendNote(result, "%s to %s us, depending on the table's physical address",
                          String_formatNumber(minUs).text, String_formatNumber(maxUs).text);
}

static bool sampleReplay(Replay *replay, Result *result, Error *error) {
    const Launcher launcher = {replay, runTimedLaunches, measurePreemption,
                               .tickSeconds = replay->gpu->tickSeconds};
    const WorkloadTraits traits = {.kind = WORKLOAD_FIXED,
                                   .hasRetryLoop = replay->variant.hasRetryLoop};
    Calibration calibration = {0};
    SamplingSummary summary;
    if (!measureOverhead(replay, &calibration) ||
        !runTimedLaunches(replay, calibration.budget, FIXED_PLACEMENT, &calibration.trial, 1) ||
        !Sampler_measure(&launcher, &traits, replay->request->stoppingRule, &calibration, result,
                         &summary))
        return false;
    if (summary.updateCount == 0)
        return FAIL(error, ERROR_UNSUPPORTED, "no update finished in %g ms", TIMEOUT_NS / 1e6);
    result->blockSize = replay->blockSize;
    result->gridSize = replay->gridSize;
    result->note[0] = '\0'; // the report states only what limits the accuracy of the replay
    if (summary.isTruncated)
        Result_appendNote(result, "extrapolated from the first %g ms", TIMEOUT_NS / 1e6);
    else if (replay->request->siteReplay->mode == REPLAY_RECORDED && replay->tableBytes)
        notePlacementSpread(replay, result);
    if (Result_isMostlyDisturbed(result) || replay->gpu->isMpsEnabled)
        Result_appendNote(result, "another process may have slowed the replay");
    return true;
}

// To the model, the stream is an index file with some inactive lanes.
static void explainReplay(const Replay *replay, const Calibrator *calibrator, Result *result) {
    static const InputFile streamFile;
    const ReplayStream *stream = replay->stream;
    const KernelVariant *variant = &replay->variant;
    const Indices indices = {stream->elements, (size_t)stream->requestCount * WARP_SIZE,
                             stream->minElement, .max = stream->maxElement};
    const double residentBlocks =
        fmin(replay->gridSize, replay->blocksPerSm * replay->gpu->limits.smCount);
    const double activeFraction = (double)stream->updateCount / (double)indices.count;
    const KernelProperties properties = {
        .isDirect = !variant->hasRetryLoop,
        .usesReturnValue = Variant_hasAnyTrait(variant, TRAIT_RETURNS),
        .isAtomic = true,
        .hasNativeInstruction = variant->ptx.implementation == ATOMIC_IMPL_NATIVE,
        .laneCount = WARP_SIZE,
        .threadCount = (uint32_t)ceil(residentBlocks * replay->blockSize * activeFraction),
        .indices = &indices};
    result->point.warps = replay->gpu->device.maxWarps;
    result->point.indices = &streamFile;
    ThroughputModel_explainResult(result, &properties, calibrator);
    result->point.indices = NULL;
}

static bool runReplay(Replay *replay, Result *result, Error *error) {
    Gpu *gpu = replay->gpu;
    const MeasureRequest *request = replay->request;
    replay->stream = getStream(request->siteReplay->site, error);
    if (!replay->stream || !initVariant(&replay->variant, gpu, &result->point, error))
        return false;
    initParams(replay);
    setGrid(replay);
    if (!setTable(replay, error) || !uploadStream(replay, error) ||
        !ModuleCache_loadSiteReplay(gpu, request, &replay->variant, &replay->module, error) ||
        !ModuleCache_loadTimer(gpu, request, &replay->timerModule, error))
        return false;
    limitOccupancy(replay);
    Interference_warmUpGpu(gpu, &replay->timerModule);
    return countUpdates(replay, error) && sampleReplay(replay, result, error);
}

void SiteReplay_measure(Gpu *gpu, const MeasureRequest *request, const Calibrator *calibrator,
                        Result *result) {
    Replay replay = {.gpu = gpu, .request = request};
    Error error = {.kind = ERROR_FAILED};
    if (!runReplay(&replay, result, &error))
        Result_setFromError(result, &error);
    else if (request->siteReplay->mode == REPLAY_RECORDED && result->point.space == SPACE_GLOBAL)
        explainReplay(&replay, calibrator, result);
    Variant_free(&replay.variant);
}
