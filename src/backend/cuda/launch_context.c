#include "backend/cuda/launch_context.h"

#include "config/element_type.h"
#include "kernels/harness/verify.h"

bool LaunchContext_setDynamicSharedBytes(LaunchContext *context, uint32_t sharedBytes) {
    context->sharedBytes = sharedBytes;
    return CU_CALL(&context->gpu->driver, cuFuncSetAttribute, context->benchmarkModule.runBenchmark,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)sharedBytes);
}

bool LaunchContext_limitBlocksPerSm(LaunchContext *context) {
    int staticSharedBytes = 0;
    CU_CALL(&context->gpu->driver, cuFuncGetAttribute, &staticSharedBytes,
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, context->benchmarkModule.runBenchmark);
    const uint32_t requiredBytes =
        LaunchConfig_getOccupancyLimitingBytes(&context->config, &context->gpu->limits);
    return context->sharedBytes + (uint32_t)staticSharedBytes < requiredBytes &&
           LaunchContext_setDynamicSharedBytes(context,
                                               requiredBytes - (uint32_t)staticSharedBytes);
}

static bool checkOccupancy(LaunchContext *context, Error *error) {
    const LaunchConfig *config = &context->config;
    int maxActiveBlocks = 0;
    LaunchContext_setDynamicSharedBytes(context, config->sharedBytes);
    CU_CALL(&context->gpu->driver, cuOccupancyMaxActiveBlocksPerMultiprocessor, &maxActiveBlocks,
            context->benchmarkModule.runBenchmark, (int)config->partition.blockSize,
            config->sharedBytes);
    // Without a limit, a grid of several waves would run at full occupancy regardless of --warps.
    const uint32_t smCount = context->gpu->limits.smCount;
    const bool needsBlockLimit = Point_isKnobActive(&context->variant.point, KNOB_WARPS) &&
                                 (uint32_t)maxActiveBlocks > config->blocksPerSm &&
                                 config->gridSize > smCount * config->blocksPerSm;
    if (needsBlockLimit)
        LaunchContext_limitBlocksPerSm(context);
    context->waveCount =
        ceil(config->gridSize /
             fmax(1, (double)smCount *
                         (needsBlockLimit ? config->blocksPerSm : (uint32_t)maxActiveBlocks)));
    return (uint32_t)maxActiveBlocks >= (config->warpsPerSm ? config->blocksPerSm : 1) ||
           FAIL(error, ERROR_UNSUPPORTED,
                "only %d blocks of %u threads fit on an SM; lower --warps", maxActiveBlocks,
                config->partition.blockSize);
}

static void initVerifyParams(LaunchContext *context) {
    const Point *point = &context->variant.point;
    const TableLayout *layout = &context->config.layout;
    const AddressPattern *pattern = &layout->pattern;
    context->verifyParams = (VerifyParams){.operation = Element_getOperationSpec(point),
                                           .componentCount = Element_getInfo(point).componentCount,
                                           .pitch = 1,
                                           .width = 1,
                                           .gridThreadCount = context->config.gridSize *
                                                              context->config.partition.blockSize};
    context->verifyParams.operation.flushesSubnormals =
        Variant_flushesSubnormals(&context->variant);
    if (TableLayout_isPerBlock(point)) { // each block writes its table to global memory
        context->verifiedElementCount = layout->elementCount * context->config.gridSize;
        return;
    }
    context->verifyParams.offset = pattern->offset;
    context->verifyParams.pitch = pattern->pitch;
    context->verifyParams.width = pattern->width;
    context->verifiedElementCount =
        (layout->contendedElementCount + pattern->passCount * pattern->passPitch) / pattern->pitch *
        pattern->width;
}

// Returns the number of elements per verification window. Each window regenerates all updates, so
// the window size grows with `tableBytes`. This limits the window count to 64, which is reached
// with 16-bit elements.
static uint32_t computeWindowLength(const LaunchContext *context, size_t tableBytes) {
    enum { MIN_WINDOW_BYTES = 64 << 20, TABLE_BYTES_PER_WINDOW_BYTE = 8 };
    const double windowBytes =
        fmax(MIN_WINDOW_BYTES, (double)tableBytes / TABLE_BYTES_PER_WINDOW_BYTE);
    return (uint32_t)fmin(context->verifiedElementCount, ceil(windowBytes / sizeof(ExpectedValue)));
}

static bool uploadIndices(LaunchContext *context, Error *error) {
    Gpu *gpu = context->gpu;
    const Indices *indices = context->request->options->indices;
    const IndexOrder indexOrder = context->variant.point.arrange;
    if (gpu->indexOrder == (int)indexOrder)
        return true;
    const size_t byteCount = indices->count * sizeof *indices->items;
    Indices reorderedIndices = {0};
    if (indexOrder != INDEX_ORDER_ORIGINAL &&
        !MeasureRequest_copyIndices(context->request, &reorderedIndices, indexOrder, error))
        return false;
    CU_CALL(&gpu->driver, cuMemcpyHtoD, gpu->buffers[BUFFER_INDICES].address,
            reorderedIndices.items ? reorderedIndices.items : indices->items, byteCount);
    Indices_free(&reorderedIndices);
    gpu->indexOrder = (int)indexOrder;
    return true;
}

static bool reserveMemory(LaunchContext *context, const Indices *indices, Error *error) {
    const Point *point = &context->variant.point;
    const LaunchConfig *config = &context->config;
    const bool isPerBlock = TableLayout_isPerBlock(point), isOnHost = point->space == SPACE_HOST;
    const size_t elementBytes = Element_getInfo(point).sizeBytes;
    const size_t elementCount =
        isPerBlock ? context->verifiedElementCount : config->layout.elementCount;
    const size_t tableBytes = (elementCount * elementBytes / LINE_BYTES + 1) * LINE_BYTES;
    const size_t bytesPerLock =
        Variant_hasAnyTrait(&context->variant, TRAIT_LOCKS) && !isPerBlock ? sizeof(unsigned) : 0;
    context->relocation =
        Relocation_create(&context->variant, &config->layout, context->gpu->l2Bytes);
    const size_t rangeBytes = context->relocation.rangeBytes;
    const size_t lockBytes = (elementCount + rangeBytes / elementBytes) * bytesPerLock;
    const size_t stagingBytes = context->relocation.copiesContents ? tableBytes : 0;
    const size_t replicaBytes = (size_t)config->copyCount * config->copyPitch * elementBytes;
    context->verifyParams.windowLength = computeWindowLength(context, tableBytes);
    const size_t windowBytes = context->verifyParams.windowLength * sizeof(ExpectedValue);
    const size_t bufferSizes[BUFFER_COUNT] = {
        [BUFFER_TABLE] = isOnHost ? 0 : tableBytes + rangeBytes + stagingBytes + lockBytes,
        [BUFFER_HOST] = isOnHost ? tableBytes + lockBytes : 0,
        [BUFFER_REPLICAS] = replicaBytes ? replicaBytes + MAX_RELOCATION_BYTES : 0,
        [BUFFER_EXPECTED_VALUES] = windowBytes + sizeof(VerifyTotals),
        [BUFFER_UPDATE_COUNTS] = context->verifyParams.gridThreadCount * sizeof(unsigned),
        [BUFFER_INDICES] = indices ? indices->count * sizeof *indices->items : 0,
        [BUFFER_LAUNCH_STATS] = MAX_QUEUED_LAUNCHES * sizeof(LaunchStats),
    };
    if (!Gpu_reserveBuffers(context->gpu, bufferSizes, error))
        return false;
    const Buffer *buffers = context->gpu->buffers;
    context->params.table = buffers[isOnHost ? BUFFER_HOST : BUFFER_TABLE].address;
    context->stagingTable = context->params.table + tableBytes + rangeBytes;
    context->params.locks = lockBytes ? context->stagingTable + stagingBytes : 0;
    if (lockBytes && point->metric == METRIC_LATENCY) // clearTable skips the probe's locks
        CU_CALL(&context->gpu->driver, cuMemsetD8Async, context->params.locks, 0, lockBytes, NULL);
    context->params.copies = buffers[BUFFER_REPLICAS].address;
    context->params.indices = indices ? buffers[BUFFER_INDICES].address : 0;
    context->verifyParams.expectedValues = buffers[BUFFER_EXPECTED_VALUES].address;
    context->verifyParams.totals = context->verifyParams.expectedValues + windowBytes;
    return !indices || uploadIndices(context, error);
}

static void initLaunchParams(LaunchContext *context) {
    const Point *point = &context->variant.point;
    const LaunchConfig *config = &context->config;
    const OperationSpec operation = Element_getOperationSpec(point);
    const int exponent = Operand_getExponent(operation);
    context->params = (LaunchParams){
        .pattern = config->layout.pattern,
        .partition = config->partition,
        .elementCount = config->layout.elementCount,
        .lockOffsetBytes = config->lockOffsetBytes,
        .targetCount = config->targetCount,
        .slots = config->slotCount,
        .copyCount = config->copyCount,
        .copyPitch = config->copyPitch,
        .tickMask = context->gpu->tickMask,
        .opaqueOne = 1,
        .operandScale = ldexp(1, exponent),
        // While a sum is below this threshold, adding the largest operand always changes it.
        .sumResetThreshold = (float)ldexp(Operand_isRandom(operation) ? 1.0 / 16 : 1,
                                          Scalar_getPrecision(operation.scalarType) +
                                              (operation.operand == OPERAND_TINY ? exponent : 0)),
        .probeBase = config->probeBase,
        .probePitch = config->probePitch,
        .isProbeIsolated = !TableLayout_isPerBlock(point) && point->among == SHARING_GRID,
    };
}

bool LaunchContext_open(LaunchContext *context, Gpu *gpu, const MeasureRequest *request,
                        const Point *point, unsigned patternFeatures, Error *error) {
    *context = (LaunchContext){.gpu = gpu, .request = request};
    const Indices *indices = point->indices ? request->options->indices : NULL;
    if (!indices && point->indices)
        return FAIL(error, ERROR_UNSUPPORTED, "no indices are loaded: start with --indices FILE");
    if (!Variant_init(&context->variant, point, gpu->device.arch, error))
        return false;
    context->variant.featureMask |= patternFeatures;
    if (!LaunchConfig_init(&context->config, &context->variant, &gpu->limits,
                           indices ? indices->count : 0, indices ? (uint64_t)indices->max + 1 : 0,
                           error) ||
        !ModuleCache_loadBenchmark(gpu, request, &context->variant, &context->benchmarkModule,
                                   error) ||
        !ModuleCache_loadVerify(gpu, request, &context->verifyModule, error) ||
        !ModuleCache_loadTimer(gpu, request, &context->timerModule, error) ||
        !checkOccupancy(context, error))
        return false;
    initVerifyParams(context);
    initLaunchParams(context);
    return reserveMemory(context, indices, error);
}

void LaunchContext_close(LaunchContext *context) {
    Variant_free(&context->variant);
}
