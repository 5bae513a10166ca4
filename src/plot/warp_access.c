// WarpSimulator: generates the addresses of one warp, and counts its sectors, lines and bank loads.
#include "plot/lane_map.h"

#include <stdlib.h>

#include "codegen/launch_config.h"
#include "config/element_type.h"
#include "util/memory.h"

enum { CPU_LINE_BYTES = 64, MEDIAN_SAMPLE_COUNT = 31 };

static ThreadCounts computeThreadCounts(const Point *point, const DeviceInfo *device) {
    const Point clampedPoint = Point_copyWithNumber(*point, KNOB_WARPS, fmax(1, point->warps));
    if (device->backend == BACKEND_CPU)
        return (ThreadCounts){1, 1, clampedPoint.warps};
    DeviceLimits limits = DeviceLimits_getForArch(device->arch);
    limits.smCount = (uint32_t)fmax(1, device->smCount);
    return LaunchConfig_countThreads(&clampedPoint, &limits);
}

static void selectWarp(WarpSimulator *warp, ThreadCounts threadCounts, uint32_t sampleIndex) {
    warp->blockIndex = sampleIndex % (threadCounts.total / threadCounts.perBlock);
    warp->warpIndex = sampleIndex % (threadCounts.perBlock / threadCounts.perWarp);
    const uint32_t firstThread =
        warp->blockIndex * threadCounts.perBlock + warp->warpIndex * threadCounts.perWarp;
    for (uint32_t lane = 0; lane < warp->laneCount; lane++)
        warp->patternStates[lane] = Pattern_initState(&warp->layout.pattern, firstThread + lane, 0);
}

// Returns the lowest `sampleIndex` for selectWarp at which the warp's private addresses span the
// median number of cache lines and sectors.
static uint32_t findTypicalWarp(WarpSimulator warp, ThreadCounts threadCounts) {
    uint32_t spans[MEDIAN_SAMPLE_COUNT];
    warp.layout.pattern.conflictThreshold = 0;
    for (uint32_t i = 0; i < MEDIAN_SAMPLE_COUNT; i++) {
        WarpAccess warpAccess;
        selectWarp(&warp, threadCounts, i);
        warp.step = 0;
        WarpSimulator_generateAccess(&warp, &warpAccess);
        spans[i] = warpAccess.lineCount * (WARP_SIZE + 1) + warpAccess.sectorCount;
    }
    for (uint32_t i = 0;; i++) {
        uint32_t smallerSpanCount = 0, largerSpanCount = 0;
        for (uint32_t j = 0; j < MEDIAN_SAMPLE_COUNT; j++) {
            smallerSpanCount += spans[j] < spans[i];
            largerSpanCount += spans[j] > spans[i];
        }
        if (smallerSpanCount <= MEDIAN_SAMPLE_COUNT / 2 &&
            largerSpanCount <= MEDIAN_SAMPLE_COUNT / 2)
            return i;
    }
}

bool WarpSimulator_init(WarpSimulator *warp, const Point *point, const DeviceInfo *device,
                        uint32_t seed, const Indices *indices, Error *error) {
    const ThreadCounts threadCounts = computeThreadCounts(point, device);
    const bool isCpu = device->backend == BACKEND_CPU, isGenerated = !point->indices;
    if (!isGenerated && !indices)
        return FAIL(error, ERROR_USAGE, "the --indices file of this recording is not loaded");
    *warp = (WarpSimulator){.indices = isGenerated ? NULL : indices,
                            .laneCount = isCpu ? (uint32_t)fmin(threadCounts.total, WARP_SIZE)
                                               : threadCounts.perWarp,
                            .threadCount = threadCounts.total,
                            .elementBytes = Element_getInfo(point).sizeBytes,
                            .sectorBytes = isCpu ? CPU_LINE_BYTES : SECTOR_BYTES,
                            .lineBytes = isCpu ? CPU_LINE_BYTES : LINE_BYTES,
                            .isCpu = isCpu,
                            .usesSharedMemory = !isCpu && TableLayout_isPerBlock(point)};
    if (!TableLayout_compute(&warp->layout, point, threadCounts,
                             isGenerated ? 0 : indices->max + 1ULL, error))
        return false;
    if (!isGenerated)
        warp->laneCount = (uint32_t)fmin(warp->laneCount, (double)indices->count * point->width);
    warp->layout.pattern.seed = seed;
    const bool hasAlignment =
        isGenerated && !isCpu && !warp->usesSharedMemory && point->conflict < 100;
    selectWarp(warp, threadCounts, hasAlignment ? findTypicalWarp(*warp, threadCounts) : 0);
    const double rowGroupCount = ceil((double)warp->laneCount / point->width);
    warp->conflictProbability = isGenerated ? 1 - pow(1 - point->conflict / 100, rowGroupCount) : 0;
    return true;
}

// `segmentBytes` is a power of two.
static uint32_t findFirstLaneInSegment(const WarpAccess *warpAccess, uint32_t lane,
                                       uint32_t segmentBytes) {
    uint32_t firstLane = 0;
    while ((warpAccess->laneAddresses[firstLane] ^ warpAccess->laneAddresses[lane]) >= segmentBytes)
        firstLane++;
    return firstLane;
}

static uint32_t countDistinctSegments(const WarpAccess *warpAccess, uint32_t laneCount,
                                      uint32_t segmentBytes) {
    uint32_t segmentCount = 0;
    for (uint32_t lane = 0; lane < laneCount; lane++)
        segmentCount += findFirstLaneInSegment(warpAccess, lane, segmentBytes) == lane;
    return segmentCount;
}

uint32_t WarpAccess_getSegmentIndex(const WarpAccess *warpAccess, uint32_t lane,
                                    uint32_t segmentBytes) {
    return countDistinctSegments(warpAccess, findFirstLaneInSegment(warpAccess, lane, segmentBytes),
                                 segmentBytes);
}

static void computeAccessStats(const WarpSimulator *warp, WarpAccess *warpAccess) {
    warpAccess->addressCount = countDistinctSegments(warpAccess, warp->laneCount, 1);
    warpAccess->sectorCount = countDistinctSegments(warpAccess, warp->laneCount, warp->sectorBytes);
    warpAccess->lineCount = countDistinctSegments(warpAccess, warp->laneCount, warp->lineBytes);
    for (uint32_t lane = 0; lane < warp->laneCount; lane++) {
        warpAccess->contendedLaneCount += warpAccess->isContended[lane];
        warpAccess->contendedAddressCount +=
            warpAccess->isContended[lane] && findFirstLaneInSegment(warpAccess, lane, 1) == lane;
        for (uint32_t byteOffset = 0; byteOffset < warp->elementBytes; byteOffset += BANK_BYTES) {
            const uint64_t bank =
                (warpAccess->laneAddresses[lane] + byteOffset) / BANK_BYTES % SHARED_BANK_COUNT;
            if (++warpAccess->bankLoads[bank] > warpAccess->maxBankLoad)
                warpAccess->maxBankLoad = warpAccess->bankLoads[bank];
        }
    }
}

static uint32_t countActiveLanes(const WarpAccess *recordedAccess) {
    return (uint32_t)__builtin_popcount(~recordedAccess->inactiveLaneMask);
}

static uint32_t getTransactionCount(const WarpAccess *warpAccess, bool usesSharedMemory) {
    return usesSharedMemory ? warpAccess->maxBankLoad
                            : warpAccess->sectorCount + warpAccess->contendedLaneCount;
}

static int compareByTransactions(const void *a, const void *b, void *usesSharedMemory) {
    return (int)getTransactionCount(a, *(bool *)usesSharedMemory) -
           (int)getTransactionCount(b, *(bool *)usesSharedMemory);
}

void WarpSimulator_initRecorded(WarpSimulator *warp, WarpAccess *accesses, size_t accessCount,
                                uint32_t elementBytes, bool usesSharedMemory) {
    *warp = (WarpSimulator){.elementBytes = elementBytes,
                            .sectorBytes = SECTOR_BYTES,
                            .lineBytes = LINE_BYTES,
                            .usesSharedMemory = usesSharedMemory,
                            .recordedAccesses = accesses,
                            .recordedCount = accessCount};
    for (size_t i = 0; i < accessCount; i++) {
        warp->laneCount = countActiveLanes(&accesses[i]);
        accesses[i].step = (uint32_t)i;
        computeAccessStats(warp, &accesses[i]);
    }
    WarpAccess *sorted = Memory_duplicate(accesses, accessCount, sizeof *accesses);
    qsort_r(sorted, accessCount, sizeof *sorted, compareByTransactions, &usesSharedMemory);
    accesses[sorted[accessCount / 2].step] = accesses[0];
    accesses[0] = sorted[accessCount / 2];
    free(sorted);
    warp->laneCount = countActiveLanes(accesses);
}

bool WarpSimulator_generateAccess(WarpSimulator *warp, WarpAccess *warpAccess) {
    if (warp->recordedAccesses) {
        if (warp->step == warp->recordedCount)
            return false;
        *warpAccess = warp->recordedAccesses[warp->step];
        warpAccess->step = warp->step++;
        warp->laneCount = countActiveLanes(warpAccess);
        return true;
    }
    const AddressPattern *pattern = &warp->layout.pattern;
    *warpAccess = (WarpAccess){.step = warp->step++};
    for (uint32_t lane = 0; lane < warp->laneCount; lane++) {
        uint64_t elementIndex;
        if (warp->indices) {
            const uint32_t width = pattern->width;
            const uint64_t updateIndex = (uint64_t)warpAccess->step * warp->laneCount + lane;
            const uint64_t row = warp->isCpu
                                     ? TableLayout_getFirstRow(pattern, warp->indices->count,
                                                               warp->threadCount, lane) +
                                           warpAccess->step
                                     : updateIndex / width;
            if (row >= warp->indices->count)
                return false;
            elementIndex = (uint64_t)warp->indices->items[row] * pattern->pitch + pattern->offset +
                           (warp->isCpu ? lane : updateIndex) % width;
        } else {
            elementIndex =
                Pattern_getNextElement(pattern, &warp->patternStates[lane], warpAccess->step);
            warpAccess->isContended[lane] =
                elementIndex < pattern->offset + (uint64_t)warp->layout.contendedElementCount;
        }
        warpAccess->laneAddresses[lane] = elementIndex * warp->elementBytes;
    }
    computeAccessStats(warp, warpAccess);
    return true;
}

static int compareByContentionThenStep(const void *a, const void *b) {
    const WarpAccess *accessA = a, *accessB = b;
    return accessA->contendedLaneCount != accessB->contendedLaneCount
               ? (int)accessA->contendedLaneCount - (int)accessB->contendedLaneCount
               : (int)accessA->step - (int)accessB->step;
}

WarpAccess WarpSimulator_getMedianAccess(WarpSimulator warp) {
    WarpAccess accesses[MEDIAN_SAMPLE_COUNT];
    const size_t sampleCount = warp.indices || warp.recordedAccesses ? 1 : MEDIAN_SAMPLE_COUNT;
    for (size_t i = 0; i < sampleCount; i++)
        WarpSimulator_generateAccess(&warp, &accesses[i]);
    qsort(accesses, sampleCount, sizeof *accesses, compareByContentionThenStep);
    size_t medianIndex = sampleCount / 2;
    while (medianIndex &&
           accesses[medianIndex - 1].contendedLaneCount == accesses[medianIndex].contendedLaneCount)
        medianIndex--;
    return accesses[medianIndex];
}
