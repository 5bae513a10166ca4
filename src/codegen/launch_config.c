#include "codegen/launch_config.h"

#include "config/element_type.h"

enum {
    BLOCK_MAX_WARPS = 32,
    MAX_THREADS = 1 << 26,
    HARNESS_SHARED_BYTES = 2048, // reserved for the harness's static shared memory
    DEFAULT_COPY_COUNT = 16,
    ROUND_SLOTS_PER_THREAD = 2,
    CACHE_SLOTS_PER_TARGET = 4,
    // Replicas that are closer together would map to the same L2 slice.
    COPY_SPACING_BYTES = 4096 + 128,
};

static uint32_t divideRoundUp(uint64_t value, uint32_t divisor) {
    return (uint32_t)((value + divisor - 1) / divisor);
}

static uint32_t getMin(uint64_t a, uint64_t b) {
    return (uint32_t)(a < b ? a : b);
}

static uint32_t clampToMinOne(uint32_t value) {
    return value ? value : 1;
}

static void computeGridAndBlockSize(LaunchConfig *config, const Point *point,
                                    const DeviceLimits *limits) {
    const uint32_t requestedWarps =
        Point_isKnobActive(point, KNOB_WARPS) ? point->warps : limits->maxWarpsPerSm;
    const uint32_t requestedBlockSize = point->block, requestedGridSize = point->grid;
    const uint32_t warpsPerBlock =
        requestedBlockSize
            ? divideRoundUp(requestedBlockSize, WARP_SIZE)
            : divideRoundUp(requestedWarps, divideRoundUp(requestedWarps, BLOCK_MAX_WARPS));
    config->partition.blockSize =
        requestedBlockSize ? requestedBlockSize : warpsPerBlock * WARP_SIZE;
    config->blocksPerSm =
        requestedBlockSize
            ? clampToMinOne(getMin(requestedWarps / warpsPerBlock, limits->maxBlocksPerSm))
            : divideRoundUp(requestedWarps, warpsPerBlock);
    if (requestedGridSize) {
        config->gridSize = requestedGridSize;
        config->blocksPerSm =
            getMin(config->blocksPerSm, divideRoundUp(requestedGridSize, limits->smCount));
        return;
    }
    config->gridSize = limits->smCount * config->blocksPerSm;
    config->warpsPerSm = config->blocksPerSm * warpsPerBlock;
    // If an odd `requestedWarps` needs two blocks per SM, the last warp of the second block is
    // idle. A fixed workload keeps the even warp count, because its updates are partitioned before
    // it is known which block is the second on its SM.
    if (!requestedBlockSize && config->warpsPerSm > requestedWarps && !point->indices &&
        point->updates == 0) {
        config->partition.idlesLastWarp = true;
        config->warpsPerSm = requestedWarps;
    }
}

static ThreadCounts countThreads(LaunchConfig *config, const Point *point) {
    WorkPartition *partition = &config->partition;
    const bool hasIndices = point->indices;
    partition->activeLanes = getMin(hasIndices ? WARP_SIZE : point->lanes, partition->blockSize);
    partition->activeThreadsPerBlock =
        partition->blockSize / WARP_SIZE * partition->activeLanes +
        getMin(partition->blockSize % WARP_SIZE, partition->activeLanes);
    partition->activeThreadCount = config->gridSize * partition->activeThreadsPerBlock;
    partition->threadIdPitch = partition->activeThreadsPerBlock;
    if (!hasIndices && point->among == SHARING_WARP) // a target set must not span two blocks
        partition->threadIdPitch =
            divideRoundUp(partition->activeThreadsPerBlock, partition->activeLanes) *
            partition->activeLanes;
    return (ThreadCounts){partition->activeLanes, partition->threadIdPitch,
                          config->gridSize * partition->threadIdPitch};
}

ThreadCounts LaunchConfig_countThreads(const Point *point, const DeviceLimits *limits) {
    LaunchConfig config = {0};
    computeGridAndBlockSize(&config, point, limits);
    return countThreads(&config, point);
}

static bool partitionWork(LaunchConfig *config, const KernelVariant *variant, uint64_t indexCount,
                          Error *error) {
    const Point *point = &variant->point;
    WorkPartition *partition = &config->partition;
    const bool hasIndices = point->indices;
    const uint64_t totalUpdates = hasIndices ? indexCount * point->width : point->updates;
    if ((uint64_t)config->gridSize * partition->blockSize > MAX_THREADS)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "--block times --grid exceeds the limit of 2^26 threads");
    if (totalUpdates > (uint64_t)Knob_get(KNOB_UPDATES)->max)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "the index count times --width exceeds the limit of 2^31 updates");
    if (point->space == SPACE_CLUSTER && config->gridSize % 2)
        return FAIL(error, ERROR_UNSUPPORTED, "a cluster has 2 blocks: use an even --grid");

    partition->totalUpdates = (unsigned)totalUpdates;
    partition->runLength = variant->runLength;
    partition->isContiguous =
        hasIndices && Variant_hasAnyTrait(variant, TRAIT_COMBINES | TRAIT_RUNS);
    return true;
}

uint32_t LaunchConfig_getOccupancyLimitingBytes(const LaunchConfig *config,
                                                const DeviceLimits *limits) {
    return limits->sharedBytesPerSm / (config->blocksPerSm + 1) - limits->reservedSharedBytes + 1;
}

// The maximum dynamic shared memory per block, in bytes, at config->blocksPerSm.
static uint32_t getMaxSharedPerBlock(const LaunchConfig *config, const DeviceLimits *limits) {
    const uint32_t bytesPerBlock =
        limits->sharedBytesPerSm / config->blocksPerSm - limits->reservedSharedBytes;
    const uint32_t capacityBytes = getMin(bytesPerBlock, limits->sharedBytesPerBlock) / 1024 * 1024;
    return capacityBytes > HARNESS_SHARED_BYTES ? capacityBytes - HARNESS_SHARED_BYTES : 0;
}

// The latency probe uses the first target set, or additional lines after the end of the table.
static void allocateProbeAddresses(LaunchConfig *config, const Point *point) {
    const ProbeTarget probe = point->probe;
    const uint32_t elementsPerLine = LINE_BYTES / Element_getInfo(point).sizeBytes;
    TableLayout *layout = &config->layout;
    if (probe == PROBE_OTHER_LINE || probe == PROBE_IDLE) {
        config->probePitch = TableLayout_isPerBlock(point) ? 1 : 33 * elementsPerLine;
        config->probeBase =
            (divideRoundUp(layout->elementCount, elementsPerLine) + 1) * elementsPerLine +
            config->probePitch;
        layout->elementCount = config->probeBase + LAUNCH_PROBE_LINE_COUNT * config->probePitch;
        return;
    }
    // An offset of half a line selects a different sector of the same line, for any --offset.
    const uint32_t offsetInLine = layout->pattern.offset % elementsPerLine;
    config->probeBase =
        probe == PROBE_SAME_LINE ? (offsetInLine ^ elementsPerLine / 2) - offsetInLine : 0;
    layout->elementCount += elementsPerLine;
}

static bool sizeSharedSlots(LaunchConfig *config, const KernelVariant *variant,
                            const DeviceLimits *limits, Error *error) {
    const bool isKeyed = Variant_hasAnyTrait(variant, TRAIT_KEYED);
    const bool isPacked = Variant_hasAnyTrait(variant, TRAIT_PACKED);
    const uint32_t slotBytes =
        isPacked ? 2 : Element_getInfo(&variant->point).sizeBytes + (isKeyed ? 4 : 0);
    const uint32_t maxSlots = getMaxSharedPerBlock(config, limits) / slotBytes / 2 * 2;
    const uint32_t requestedSlots = variant->point.slots;
    if (requestedSlots > maxSlots || !maxSlots)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "only %u slots fit in a block's shared memory; lower --slots or --warps",
                    maxSlots);
    uint64_t defaultSlots = config->targetCount;
    if (Variant_hasAnyTrait(variant, TRAIT_ROUNDS))
        defaultSlots = (uint64_t)ROUND_SLOTS_PER_THREAD * config->partition.blockSize;
    else if (isKeyed)
        defaultSlots = clampToMinOne(getMin(defaultSlots * CACHE_SLOTS_PER_TARGET, maxSlots));
    config->slotCount = getMin(requestedSlots ? requestedSlots : defaultSlots,
                               isKeyed ? maxSlots : getMin(maxSlots, config->targetCount));
    config->slotCount += isPacked && config->slotCount % 2;
    config->sharedBytes = config->slotCount * slotBytes + 4;
    return true;
}

static bool sizeReplicas(LaunchConfig *config, const Point *point, Error *error) {
    const uint32_t spacingElements = COPY_SPACING_BYTES / Element_getInfo(point).sizeBytes;
    const uint32_t requestedCopies = point->copies;
    config->targetCount = config->layout.contendedElementCount;
    config->copyCount = requestedCopies ? requestedCopies : DEFAULT_COPY_COUNT;
    config->copyPitch = divideRoundUp(config->targetCount, spacingElements) * spacingElements;
    return (uint64_t)config->copyCount * config->copyPitch <= 1U << 28 ||
           FAIL(error, ERROR_UNSUPPORTED,
                "%u copies of these targets exceed the limit of 2^28 elements", config->copyCount);
}

static bool sizeSharedTable(LaunchConfig *config, const KernelVariant *variant,
                            const DeviceLimits *limits, Error *error) {
    const uint64_t elementCount = config->layout.elementCount;
    const uint64_t tableBytes =
        (elementCount * Element_getInfo(&variant->point).sizeBytes + 15) / 16 * 16;
    const uint64_t totalBytes =
        tableBytes + (Variant_hasAnyTrait(variant, TRAIT_LOCKS) ? elementCount * 4 : 0);
    const uint32_t capacityBytes = getMaxSharedPerBlock(config, limits);
    if (totalBytes > capacityBytes)
        return FAIL(
            error, ERROR_UNSUPPORTED,
            "a block's addresses span %s, but it has only %s of shared memory; lower --warps, "
            "--stride or the number of addresses",
            String_formatBytes((double)totalBytes).text, String_formatBytes(capacityBytes).text);
    config->lockOffsetBytes = (uint32_t)tableBytes;
    config->sharedBytes = (uint32_t)totalBytes;
    config->partition.threadIdPitch = 0;
    return elementCount * config->gridSize <= 1U << 30 ||
           FAIL(error, ERROR_UNSUPPORTED,
                "the per-block tables exceed the limit of 2^30 elements in total");
}

bool LaunchConfig_init(LaunchConfig *config, const KernelVariant *variant,
                       const DeviceLimits *limits, uint64_t indexCount, uint64_t indexRange,
                       Error *error) {
    const Point *point = &variant->point;
    *config = (LaunchConfig){0};
    computeGridAndBlockSize(config, point, limits);
    if (!partitionWork(config, variant, indexCount, error))
        return false;
    const ThreadCounts threadCounts = countThreads(config, point);
    if (!TableLayout_compute(&config->layout, point, threadCounts, indexRange, error))
        return false;
    AddressPattern *pattern = &config->layout.pattern;
    pattern->featureMask = variant->featureMask;
    config->targetCount =
        divideRoundUp(threadCounts.perBlock, pattern->threadsPerSet) * pattern->setPitch;
    if (point->metric == METRIC_LATENCY)
        allocateProbeAddresses(config, point);
    if (Variant_hasAnyTrait(variant, TRAIT_PASSES)) // a strategy sizes its own memory
        return true;
    if (TableLayout_isPerBlock(point))
        return sizeSharedTable(config, variant, limits, error);
    if (Variant_hasAnyTrait(variant, TRAIT_SHARED_SLOTS))
        return sizeSharedSlots(config, variant, limits, error);
    return !Variant_hasAnyTrait(variant, TRAIT_COPIES) || sizeReplicas(config, point, error);
}

// From the table of compute capabilities in the CUDA programming guide.
DeviceLimits DeviceLimits_getForArch(uint32_t arch) {
    uint32_t maxWarpsPerSm = 48, sharedKib = 100;
    if (arch < 80) {
        maxWarpsPerSm = arch == 75 ? 32 : 64;
        sharedKib = arch == 75 ? 64 : 96;
    } else if (arch == 80 || arch == 87) {
        maxWarpsPerSm = arch == 80 ? 64 : 48;
        sharedKib = 164;
    } else if (arch >= 90 && arch < 120) {
        maxWarpsPerSm = arch == 90 || arch == 100 || arch == 103 ? 64 : 48;
        sharedKib = 228;
    }
    const uint32_t reservedBytes = arch < 80 ? 0 : 1024;
    return (DeviceLimits){
        2, maxWarpsPerSm, 16, sharedKib * 1024, sharedKib * 1024 - reservedBytes, reservedBytes};
}
