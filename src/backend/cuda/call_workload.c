#include "backend/cuda/call_workload.h"

#include "codegen/source_builder.h"
#include "config/element_type.h"

enum {
    GUARD_BYTES = 1024,
    BLOCK_SIZE = 256,
    BLOCKS_PER_SM = 4,
    // Bounds the duration of a launch if all updates of the reference contend for one address.
    MAX_POSITIONS_PER_LAUNCH = 1 << 25,
};

static bool initGeneratedRows(CallWorkload *workload, Error *error) {
    const Point *point = &workload->point;
    // --warps and --block configure the call's launch, and leave its addresses unchanged.
    Point fullPoint = *point;
    fullPoint.warps = workload->gpu->limits.maxWarpsPerSm;
    fullPoint.block = KNOB_AUTO;
    const ThreadCounts threadCounts = LaunchConfig_countThreads(&fullPoint, &workload->gpu->limits);
    TableLayout layout;
    if (!TableLayout_compute(&layout, point, threadCounts, 0, error))
        return false;
    const uint32_t updateCount = point->updates ? point->updates : CALL_DEFAULT_UPDATE_COUNT;
    workload->count = (updateCount - 1) / point->width + 1;
    workload->rowCount = (layout.elementCount - point->offset - 1) / layout.pattern.pitch + 1;
    workload->params.pattern = layout.pattern;
    workload->params.rowGroupCount = (threadCounts.total - 1) / point->width + 1;
    return workload->count <= CALL_MAX_COUNT ||
           FAIL(error, ERROR_UNSUPPORTED, "a scatter call is timed for at most 2^30 indices");
}

bool CallWorkload_init(CallWorkload *workload, Gpu *gpu, const Point *point, const Indices *indices,
                       Error *error) {
    const ElementInfo element = Element_getInfo(point);
    *workload = (CallWorkload){gpu, .point = *point, .indices = point->indices ? indices : NULL,
                               .scalarBytes = element.sizeBytes / element.componentCount};
    if (point->indices && !indices)
        return FAIL(error, ERROR_UNSUPPORTED, "no indices are loaded: start with --indices FILE");
    if (point->indices) {
        workload->count = (uint32_t)indices->count;
        workload->rowCount = indices->max + 1;
    } else if (!initGeneratedRows(workload, error)) {
        return false;
    }
    uint32_t *indexBits = &workload->point.indexbits;
    if (!*indexBits)
        *indexBits = point->indices && indices->indexBits ? indices->indexBits : 32;
    CallWorkloadParams *params = &workload->params;
    const size_t guardLength = GUARD_BYTES / workload->scalarBytes;
    params->rowLength = point->width * element.componentCount;
    params->rowPitch = params->rowLength * point->stride;
    params->outOffset = guardLength + (size_t)point->offset * element.componentCount;
    params->tableLength =
        params->outOffset + (size_t)workload->rowCount * params->rowPitch + guardLength;
    params->endPosition = workload->count;
    params->indexBytes = *indexBits / 8;
    params->hasValues = point->operand == OPERAND_LOADED;
    return workload->rowCount <= ldexp(1, (int)*indexBits) ||
           FAIL(error, ERROR_UNSUPPORTED, "%u rows need a larger --indexbits than %u",
                workload->rowCount, *indexBits);
}

CUfunction CallWorkload_getFunction(const CallWorkload *workload, const char *name) {
    CUfunction function = NULL;
    CU_CALL(&workload->gpu->driver, cuModuleGetFunction, &function, workload->module, name);
    return function;
}

static void launchKernel(const CallWorkload *workload, const char *name,
                         CallWorkloadParams params) {
    Gpu_launchKernel(workload->gpu, CallWorkload_getFunction(workload, name),
                     workload->gpu->limits.smCount * BLOCKS_PER_SM, BLOCK_SIZE, 0,
                     (void *[]){&params});
}

static void computeReference(const CallWorkload *workload, CallWorkloadParams params,
                             uint32_t count) {
    launchKernel(workload, "resetReference", params);
    for (; params.firstPosition < count; params.firstPosition = params.endPosition) {
        params.endPosition = (uint32_t)fmin(count, params.firstPosition + MAX_POSITIONS_PER_LAUNCH);
        launchKernel(workload, "accumulateReference", params);
    }
}

static bool isFloatSum(const CallWorkload *workload) {
    return workload->point.op == OP_ADD && Element_getInfo(&workload->point).isFloat;
}

// Identifies the inputs. The knobs that only tune the kernel do not contribute.
static uint64_t computeInputKey(const CallWorkload *workload) {
    Point point = workload->point;
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (Knob_get(id)->isTunable || id == KNOB_TIMING)
            Point_setValue(&point, id, KnobValue_getDefault(id));
    return (Point_hash(&point) ^ (workload->indices ? workload->indices->contentHash : 0)) | 1;
}

static bool writeIndices(CallWorkload *workload, Error *error) {
    CallWorkloadParams params = workload->params;
    const IndexOrder order = workload->point.arrange;
    Indices reorderedIndices = {0};
    if (!workload->indices)
        launchKernel(workload, "generateRows", params);
    else if (order != INDEX_ORDER_ORIGINAL &&
             !MeasureRequest_copyIndices(workload->request, &reorderedIndices, order, error))
        return false;
    else
        CU_CALL(&workload->gpu->driver, cuMemcpyHtoD, params.rows,
                reorderedIndices.items ? reorderedIndices.items : workload->indices->items,
                workload->count * sizeof(uint32_t));
    Indices_free(&reorderedIndices);
    launchKernel(workload, "convertIndices", params);
    if (isFloatSum(workload) && params.hasValues) { // a row's size is the sum of a 1 per update
        params.reference = params.rowSizes;
        params.tableLength = workload->rowCount;
        params.rowLength = params.rowPitch = 1;
        params.outOffset = params.hasValues = 0;
        computeReference(workload, params, workload->count);
    }
    return true;
}

// Returns `*offset`, and advances it past an aligned array of `byteCount` bytes.
static size_t appendArray(size_t *offset, size_t byteCount) {
    enum { ALIGNMENT = 512 };
    const size_t start = *offset;
    *offset += (byteCount + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return start;
}

static bool reserveBuffers(CallWorkload *workload, size_t workspaceBytes, bool hasResults,
                           Error *error) {
    CallWorkloadParams *params = &workload->params;
    const size_t count = workload->count, referenceBytes = params->tableLength * sizeof(double),
                 valueBytes = count * params->rowLength * workload->scalarBytes;
    size_t sizes[BUFFER_COUNT] = {
        [BUFFER_LAUNCH_STATS] = MAX_QUEUED_LAUNCHES * sizeof(CallTimestamps),
        [BUFFER_CALL_REFERENCE] = referenceBytes,
        [BUFFER_CALL_EXACT_REFERENCE] = isFloatSum(workload) ? referenceBytes : 0};
    size_t *inputBytes = &sizes[BUFFER_CALL_INPUT], *outputBytes = &sizes[BUFFER_TABLE];
    const size_t rows = appendArray(inputBytes, count * sizeof(uint32_t)),
                 indices = appendArray(inputBytes, count * params->indexBytes),
                 values = appendArray(inputBytes, params->hasValues ? valueBytes : 0),
                 rowSizes = appendArray(inputBytes, workload->rowCount * sizeof(double)),
                 table = appendArray(outputBytes, params->tableLength * workload->scalarBytes),
                 workspace = appendArray(outputBytes, workspaceBytes),
                 results = appendArray(outputBytes, hasResults ? valueBytes : 0);
    if (!Gpu_reserveBuffers(workload->gpu, sizes, error))
        return false;
    const Buffer *buffers = workload->gpu->buffers;
    const DevicePointer input = buffers[BUFFER_CALL_INPUT].address,
                        output = buffers[BUFFER_TABLE].address;
    params->rows = input + rows;
    params->indices = input + indices;
    params->values = params->hasValues ? input + values : 0;
    params->rowSizes = input + rowSizes;
    params->table = output + table;
    params->totals = buffers[BUFFER_LAUNCH_STATS].address;
    workload->arguments =
        (CallArguments){.outAddress = params->table + params->outOffset * workload->scalarBytes,
                        .indicesAddress = params->indices,
                        .valuesAddress = params->values,
                        .resultsAddress = hasResults ? output + results : 0,
                        .workspaceAddress = output + workspace,
                        .rowCount = workload->rowCount,
                        .count = workload->count};
    return true;
}

bool CallWorkload_load(CallWorkload *workload, const MeasureRequest *request, size_t workspaceBytes,
                       bool hasResults, Error *error) {
    Gpu *gpu = workload->gpu;
    workload->request = request;
    workload->params.seed = workload->params.pattern.seed = request->options->seed;
    SourceModule module;
    if (!ModuleCache_loadSource(gpu, request, SourceBuilder_buildCallWorkload(&workload->point),
                                &module, error) ||
        !reserveBuffers(workload, workspaceBytes, hasResults, error))
        return false;
    workload->module = module.handle;
    uint64_t *contentKey = &gpu->buffers[BUFFER_CALL_INPUT].contentKey;
    if (*contentKey != computeInputKey(workload) && !writeIndices(workload, error))
        return false;
    *contentKey = computeInputKey(workload);
    CallWorkload_selectData(workload, CALL_DATA_RANDOM);
    return !gpu->driver.hasFailed;
}

void CallWorkload_selectData(CallWorkload *workload, CallData data) {
    workload->params.data = data;
    if (workload->params.hasValues)
        launchKernel(workload, "generateValues", workload->params);
    CallWorkload_resetTable(workload);
}

void CallWorkload_resetTable(const CallWorkload *workload) {
    launchKernel(workload, "resetTable", workload->params);
}

bool CallWorkload_compareTable(CallWorkload *workload, uint32_t count, CallTotals *totals) {
    Gpu *gpu = workload->gpu;
    CallWorkloadParams params = workload->params;
    Buffer *reference = &gpu->buffers[params.data == CALL_DATA_EXACT ? BUFFER_CALL_EXACT_REFERENCE
                                                                     : BUFFER_CALL_REFERENCE];
    const uint64_t contentKey = computeInputKey(workload) + 2 * (uint64_t)count;
    params.reference = reference->address;
    if (reference->contentKey != contentKey)
        computeReference(workload, params, count);
    reference->contentKey = contentKey;
    CU_CALL(&gpu->driver, cuMemsetD8Async, params.totals, 0, sizeof *totals, NULL);
    launchKernel(workload, "compareTable", params);
    return CU_CALL(&gpu->driver, cuMemcpyDtoH, totals, params.totals, sizeof *totals) &&
           MeasureRequest_heartbeatAndCheckActive(workload->request);
}
