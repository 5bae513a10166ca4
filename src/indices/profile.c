#include "indices/profile.h"

#include <stdlib.h>

#include "config/element_type.h"
#include "config/table_layout.h"
#include "indices/frequency_count.h"
#include "util/memory.h"

enum { HISTOGRAM_BIN_COUNT = 1 << 16, MAX_SAMPLED_WARPS = 1 << 20 };
enum { MAX_OUTLIER_COUNT = 1000, MIN_OUTLIER_RATIO = 16 };

// A histogram of the occurrence counts of the indices. Counts of HISTOGRAM_BIN_COUNT or more, which
// few indices can have, are listed in `overflowCounts`.
typedef struct {
    uint32_t bins[HISTOGRAM_BIN_COUNT]; // the number of indices with each count
    uint32_t overflowCounts[INDICES_MAX_COUNT / HISTOGRAM_BIN_COUNT];
    size_t overflowLength, distinctCount;
    IndexFrequency mode;
} FrequencyHistogram;

static void addToHistogram(void *context, const IndexFrequency *batch, size_t batchSize) {
    FrequencyHistogram *histogram = context;
    for (size_t i = 0; i < batchSize; i++) {
        const uint32_t frequency = batch[i].count;
        if (frequency < HISTOGRAM_BIN_COUNT)
            histogram->bins[frequency]++;
        else
            histogram->overflowCounts[histogram->overflowLength++] = frequency;
        if (frequency > histogram->mode.count)
            histogram->mode = batch[i];
    }
    histogram->distinctCount += batchSize;
}

static int compareDescending(const void *leftItem, const void *rightItem) {
    const uint32_t left = *(const uint32_t *)leftItem, right = *(const uint32_t *)rightItem;
    return (left < right) - (left > right);
}

// Running totals over the indices in descending order of frequency.
typedef struct {
    size_t halfUpdateCount; // half of all updates, rounded up
    size_t indexCount, updateCount, topUpdateCount, halfCoverageCount;
    double sumOfSquares, lastFrequency;
    // The totals before the largest ratio of consecutive frequencies.
    double gapRatio, outlierUpdateCount, outlierSumOfSquares;
    size_t outlierCount;
} CumulativeCounts;

static size_t getMin(size_t left, size_t right) {
    return left < right ? left : right;
}

// Adds `indexCount` indices that each occur `frequency` times.
static void accumulateCounts(CumulativeCounts *totals, size_t indexCount, size_t frequency) {
    if (!indexCount)
        return;
    const double ratio = totals->lastFrequency / (double)frequency;
    if (totals->indexCount <= MAX_OUTLIER_COUNT &&
        ratio >= fmax(MIN_OUTLIER_RATIO, totals->gapRatio)) {
        totals->gapRatio = ratio;
        totals->outlierCount = totals->indexCount;
        totals->outlierUpdateCount = (double)totals->updateCount;
        totals->outlierSumOfSquares = totals->sumOfSquares;
    }
    totals->lastFrequency = (double)frequency;
    totals->sumOfSquares += (double)(indexCount * frequency * frequency);
    if (totals->indexCount < PROFILE_TOP_COUNT)
        totals->topUpdateCount +=
            getMin(indexCount, PROFILE_TOP_COUNT - totals->indexCount) * frequency;
    if (totals->updateCount < totals->halfUpdateCount)
        totals->halfCoverageCount +=
            getMin(indexCount,
                   (totals->halfUpdateCount - totals->updateCount + frequency - 1) / frequency);
    totals->indexCount += indexCount;
    totals->updateCount += indexCount * frequency;
}

SkewStats Profile_computeSkew(const Indices *indices) {
    FrequencyHistogram *histogram = Memory_allocZeroed(1, sizeof *histogram);
    Frequency_countIndices(indices, addToHistogram, histogram);
    qsort(histogram->overflowCounts, histogram->overflowLength, sizeof *histogram->overflowCounts,
          compareDescending);
    CumulativeCounts totals = {.halfUpdateCount = (indices->count + 1) / 2};
    for (size_t i = 0; i < histogram->overflowLength; i++)
        accumulateCounts(&totals, 1, histogram->overflowCounts[i]);
    for (size_t frequency = HISTOGRAM_BIN_COUNT - 1; frequency > 0; frequency--)
        accumulateCounts(&totals, histogram->bins[frequency], frequency);

    const double updateCount = (double)indices->count;
    const SkewStats skew = {
        .distinctCount = histogram->distinctCount,
        .modeIndex = histogram->mode.index,
        .modePct = 100.0 * histogram->mode.count / updateCount,
        .topPct = 100 * (double)totals.topUpdateCount / updateCount,
        .halfCoverageCount = totals.halfCoverageCount,
        .effectiveCount = updateCount * updateCount / totals.sumOfSquares,
        .outlierCount = totals.outlierCount,
        .outlierPct = 100 * totals.outlierUpdateCount / updateCount,
        .outlierEffectiveCount = totals.outlierUpdateCount * totals.outlierUpdateCount /
                                 fmax(1, totals.outlierSumOfSquares),
    };
    free(histogram);
    return skew;
}

// Counts the distinct values of `keys[lane] >> shift`. Each lane writes its lane index to its key's
// slot in `lastWriters`, and only the last writer is counted. A hash collision falls back to a
// linear search.
static inline size_t countDistinctKeys(const uint64_t *keys, size_t laneCount, unsigned shift) {
    enum { SLOT_BITS = 14 };
    uint8_t lastWriters[1 << SLOT_BITS];
    uint16_t slots[WARP_SIZE];
    for (size_t lane = 0; lane < laneCount; lane++) {
        slots[lane] = (uint16_t)((keys[lane] >> shift) * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS));
        lastWriters[slots[lane]] = (uint8_t)lane;
    }
    size_t distinctCount = 0;
    for (size_t lane = 0; lane < laneCount; lane++) {
        const size_t lastWriter = lastWriters[slots[lane]];
        distinctCount += lastWriter == lane;
        if ((keys[lastWriter] ^ keys[lane]) >> shift) {
            size_t firstLane = 0;
            while ((keys[firstLane] ^ keys[lane]) >> shift)
                firstLane++;
            distinctCount += firstLane == lane;
        }
    }
    return distinctCount;
}

RunLengthStats Profile_computeRunLengths(const Indices *indices) {
    const uint32_t *items = indices->items;
    size_t runCount = 1, runLength = 1, maxRunLength = 1, descentCount = 0, distinctCount = 0;
    for (size_t i = 1; i < indices->count; i++) {
        const size_t isRepeat = items[i] == items[i - 1];
        descentCount += items[i] < items[i - 1];
        runCount += 1 - isRepeat;
        runLength = (runLength & -isRepeat) + 1;
        maxRunLength = runLength > maxRunLength ? runLength : maxRunLength;
    }
    for (size_t warpStart = 0; warpStart < indices->count; warpStart += WARP_SIZE) {
        const size_t laneCount = getMin(WARP_SIZE, indices->count - warpStart);
        uint64_t keys[WARP_SIZE];
        for (size_t lane = 0; lane < laneCount; lane++)
            keys[lane] = items[warpStart + lane];
        distinctCount += countDistinctKeys(keys, laneCount, 0);
    }
    return (RunLengthStats){runCount, maxRunLength, descentCount == 0,
                            100 * (double)(indices->count - distinctCount) /
                                (double)indices->count};
}

CoalescingStats Profile_computeCoalescing(const Indices *indices, const Point *point) {
    const uint64_t elementBytes = Element_getInfo(point).sizeBytes, width = point->width;
    const uint64_t pitchBytes = point->stride * width * elementBytes;
    const uint64_t offsetBytes = point->offset * elementBytes, updateCount = indices->count * width;
    const uint64_t warpCount = (updateCount + WARP_SIZE - 1) / WARP_SIZE;
    const uint64_t warpsPerSample = width == 1 ? 1 : (warpCount - 1) / MAX_SAMPLED_WARPS + 1;
    size_t sampleCount = 0, sectorCount = 0, lineCount = 0;
    for (uint64_t firstWarp = 0; firstWarp < warpCount;
         firstWarp += warpsPerSample, sampleCount++) {
        // The sampled warp is randomized, because a fixed interval could alias with the row width.
        const uint64_t warp = firstWarp + Hash_mix32((unsigned)sampleCount) %
                                              getMin(warpsPerSample, warpCount - firstWarp);
        const size_t laneCount = getMin(WARP_SIZE, updateCount - warp * WARP_SIZE);
        uint64_t addresses[WARP_SIZE];
        uint64_t row = warp * WARP_SIZE / width, column = warp * WARP_SIZE % width;
        for (size_t lane = 0; lane < laneCount; lane++) {
            addresses[lane] =
                offsetBytes + indices->items[row] * pitchBytes + column * elementBytes;
            if (++column == width) {
                column = 0;
                row++;
            }
        }
        sectorCount += countDistinctKeys(addresses, laneCount, __builtin_ctz(SECTOR_BYTES));
        lineCount += countDistinctKeys(addresses, laneCount, __builtin_ctz(LINE_BYTES));
    }
    return (CoalescingStats){(double)sectorCount / (double)sampleCount,
                             (double)lineCount / (double)sampleCount};
}
