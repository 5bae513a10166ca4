#include "backend/cuda/call.h"
#include "backend/cuda/interference.h"
#include "backend/cuda/sampling.h"
#include "backend/cuda/site_replay.h"
#include "backend/cuda/timeline_launch.h"
#include "backend/cuda/verify.h"
#include "backend/model/throughput_model.h"
#include "config/element_type.h"

static Gpu gpu;

static bool openGpu(const MeasureOptions *options, DeviceInfo *device, Error *error) {
    if (!Gpu_open(&gpu, options->deviceIndex, error))
        return false;
    // Context creation is deferred to the first point, so that it overlaps with compilation.
    ModuleCache_prefetchTimer(&gpu);
    *device = gpu.device;
    return true;
}

static bool prefetchBenchmark(const MeasureRequest *request, const KernelVariant *variant) {
    ModuleCache_prefetchVerify(&gpu);
    return ModuleCache_prefetchBenchmark(&gpu, variant) &&
           (request->siteReplay || Verify_prefetchHashingVariant(&gpu, request, variant));
}

// `patternFeatures` is as in LaunchContext_open.
static bool prefetchVariant(const MeasureRequest *request, const Point *point,
                            unsigned patternFeatures) {
    KernelVariant variant;
    Error error;
    if (!Variant_init(&variant, point, gpu.device.arch, &error))
        return true;
    variant.featureMask |= patternFeatures;
    const bool isStarted = variant.isCall ? Call_prefetch(&gpu, &variant, request->options->indices)
                                          : prefetchBenchmark(request, &variant);
    Variant_free(&variant);
    return isStarted;
}

static bool prefetchKernels(const MeasureRequest *request, const Point *point) {
    if (!request->siteReplay)
        return prefetchVariant(request, point, 0);
    // The second kernel calibrates the model.
    return SiteReplay_prefetch(&gpu, point) &&
           (point->space != SPACE_GLOBAL || prefetchVariant(request, point, PATTERN_MULTI_TARGET));
}

static void recordLaunchDetails(const LaunchContext *context, Result *result) {
    const Point *point = &result->point;
    const LaunchConfig *config = &context->config;
    const char *note = Variant_getNote(&context->variant);
    result->blockSize = config->partition.blockSize;
    result->gridSize = config->gridSize;
    if (note)
        Result_appendNote(result, "%s", note);
    if (config->warpsPerSm && config->warpsPerSm != point->warps)
        Result_appendNote(result, "this block size gives %u warps per SM", config->warpsPerSm);
    if (point->metric == METRIC_LATENCY && !context->variant.hasRetryLoop &&
        !Variant_hasAnyTrait(&context->variant, TRAIT_RETURNS) &&
        context->variant.ptx.implementation == ATOMIC_IMPL_NATIVE &&
        !Variant_isAlwaysBlocking(&context->variant))
        Result_appendNote(result,
                          "no return value to wait for: this is the time to issue the instruction");
    const double passBytes =
        (double)config->layout.pattern.passPitch * Element_getInfo(point).sizeBytes;
    if (point->footprint > 0 && (double)point->footprint < passBytes)
        Result_appendNote(result, "one address per thread already spans %s",
                          String_formatBytes(passBytes).text);
    if (point->space == SPACE_HOST && !gpu.hasHostAtomics)
        Result_appendNote(result,
                          "atomic only within the GPU: the host link has no native atomics");
    if (point->build == BUILD_DEBUG)
        Result_appendNote(result, "the benchmark loop is also unoptimized");
}

typedef struct {
    const MeasureRequest *request;
    unsigned patternFeatures; // PATTERN_* bits of the measured kernel, to reuse its cached module
} ModelCalibrationContext;

// Returns the throughput of a fixed-workload calibration point in Gop/s, or NaN on failure. It
// needs no LaunchBudget search and is short, so it uses the regular Sampling_measurePoint.
static double measureFixedWorkloadRate(LaunchContext *context, const Point *point) {
    static float samples[MAX_SAMPLES];
    Result result = Result_create(point, &gpu.device);
    result.samples = samples;
    return Sampling_measurePoint(context, &result, &(Error){0}) ? result.gops : NAN;
}

// Implements Calibrator.getRate. Each constant of the model is the throughput of a calibration
// point, which is measured once per worker process and cached.
static double getCalibrationRate(void *userData, const Point *point) {
    static ResultList cache;
    const Result *cachedResult = ResultList_find(&cache, point);
    if (cachedResult)
        return cachedResult->gops;
    const ModelCalibrationContext *modelContext = userData;
    MeasureRequest request = *modelContext->request;
    request.stoppingRule.mode = point->updates ? SAMPLING_COARSE : SAMPLING_PREVIEW;
    LaunchContext context;
    Error error;
    Result result = Result_create(point, &gpu.device);
    if (LaunchContext_open(&context, &gpu, &request, point, modelContext->patternFeatures, &error))
        result.gops = point->updates ? measureFixedWorkloadRate(&context, point)
                                     : Sampling_estimateRate(&context);
    LaunchContext_close(&context);
    if (MeasureRequest_heartbeatAndCheckActive(&request) && !isnan(result.gops))
        ResultList_append(&cache, &result);
    return result.gops;
}

static void applyThroughputModel(const LaunchContext *context, Result *result) {
    const KernelVariant *variant = &context->variant;
    const KernelProperties properties = {
        .isDirect = Variant_hasAnyTrait(variant, TRAIT_DIRECT) && !variant->hasRetryLoop,
        .usesReturnValue = Variant_hasAnyTrait(variant, TRAIT_RETURNS),
        .isAtomic = !Variant_hasAnyTrait(variant, TRAIT_NO_ATOMIC),
        .hasCompilerCasLoop = variant->ptx.implementation == ATOMIC_IMPL_COMPILER_CAS_LOOP,
        .hasNativeInstruction = variant->ptx.implementation == ATOMIC_IMPL_NATIVE,
        .isAggregating = Variant_hasAnyTrait(variant, TRAIT_COMBINES),
        .slotCount = context->config.slotCount,
        .copyCount = context->config.copyCount,
        .indices = context->request->options->indices,
        .laneCount = context->config.partition.activeLanes,
        .threadCount = context->config.partition.activeThreadCount,
    };
    ModelCalibrationContext modelContext = {
        context->request, variant->featureMask & (PATTERN_MULTI_TARGET | PATTERN_FOOTPRINT)};
    ThroughputModel_explainResult(
        result, &properties, &(Calibrator){getCalibrationRate, &modelContext, (double)gpu.l2Bytes});
}

// Consecutive requests can have different indices: see Job.indices.
static void discardStaleIndices(const Indices *indices) {
    static uint64_t uploadedHash;
    if (indices->contentHash != uploadedHash)
        gpu.indexOrder = -1;
    uploadedHash = indices->contentHash;
}

static void measureKernel(const MeasureRequest *request, Result *result) {
    if (request->options->indices)
        discardStaleIndices(request->options->indices);
    LaunchContext context;
    Error error = {.kind = ERROR_FAILED};
    bool ok = LaunchContext_open(&context, &gpu, request, &result->point, 0, &error);
    if (ok) {
        Verify_prefetchHashingVariant(&gpu, request, &context.variant);
        if (gpu.tickSeconds == 0)
            Interference_warmUpGpu(&gpu, &context.timerModule);
        recordLaunchDetails(&context, result);
        ok = Sampling_measurePoint(&context, result, &error);
        result->maxLaunchMs =
            context.maxLaunchSeconds > 0 ? ceil(context.maxLaunchSeconds * 1e5) / 100 : NAN;
    }
    if (!ok)
        Result_setFromError(result, &error);
    else if (result->status == STATUS_OK && MeasureRequest_heartbeatAndCheckActive(request))
        applyThroughputModel(&context, result);
    LaunchContext_close(&context);
}

static void measurePoint(const MeasureRequest *request, Result *result) {
    KernelVariant variant;
    Error error;
    if (!Variant_init(&variant, &result->point, gpu.device.arch, &error))
        Result_setFromError(result, &error);
    else if (variant.isCall)
        Call_measure(&gpu, request, &variant, result);
    else
        measureKernel(request, result);
    Variant_free(&variant);
}

static void replaySite(const MeasureRequest *request, Result *result) {
    ModelCalibrationContext modelContext = {request, PATTERN_MULTI_TARGET};
    SiteReplay_measure(&gpu, request,
                       &(Calibrator){getCalibrationRate, &modelContext, (double)gpu.l2Bytes},
                       result);
}

static bool handleMeasureRequest(const MeasureRequest *request, Result *result, Error *error) {
    if (!gpu.context && !Gpu_createContext(&gpu, error))
        return false;
    (request->siteReplay ? replaySite : measurePoint)(request, result);
    if (gpu.driver.hasFailed)
        *error = gpu.driver.error;
    return !gpu.driver.hasFailed;
}

static bool handleTimelineRequest(const MeasureRequest *request, Timeline *timeline, Error *error) {
    if (!gpu.context && !Gpu_createContext(&gpu, error))
        return false;
    TimelineLaunch_record(&gpu, request, timeline);
    if (gpu.driver.hasFailed)
        *error = gpu.driver.error;
    return !gpu.driver.hasFailed;
}

static int countGpus(void) {
    Driver driver;
    Error error;
    int gpuCount = 0;
    return Driver_open(&driver, &error) && CU_CALL(&driver, cuDeviceGetCount, &gpuCount) ? gpuCount
                                                                                         : 0;
}

const Backend CUDA_BACKEND = {openGpu, prefetchKernels, handleMeasureRequest, countGpus,
                              handleTimelineRequest};
