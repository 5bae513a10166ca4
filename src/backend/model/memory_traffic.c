#include "backend/model/memory_traffic.h"

#include <stdlib.h>

#include "config/element_type.h"
#include "config/table_layout.h"
#include "kernels/harness/site_replay_params.h"
#include "util/memory.h"

// The approximate size of a contiguous address range that maps to one L2 slice.
static const double L2_SLICE_INTERLEAVE_BYTES = 512;

// The expected maximum of `variableCount` independent Poisson variables with the given `mean`.
static double computeExpectedPoissonMax(double variableCount, double mean) {
    if (variableCount <= 1)
        return mean;
    double expectedMax = 0, probability = exp(-mean), cumulativeProbability = probability;
    for (int k = 1; k <= 3 * WARP_SIZE && cumulativeProbability < 1 - 1e-12; k++) {
        expectedMax += 1 - pow(cumulativeProbability, variableCount);
        probability *= mean / k;
        cumulativeProbability += probability;
    }
    return expectedMax;
}

WarpTraffic WarpTraffic_compute(const Point *point, uint32_t laneCount, uint32_t threadCount,
                                double targetSetCount) {
    const double elementBytes = Element_getInfo(point).sizeBytes, width = point->width;
    const double conflictFraction = point->conflict / 100, targetCount = point->targets;
    const double rowBytes = width * elementBytes, pitchBytes = rowBytes * point->stride;
    const double rowsPerSector = fmax(1, SECTOR_BYTES / pitchBytes);
    const double sectorsPerRow = fmax(1, rowBytes / SECTOR_BYTES);
    // A warp generates one random address for each row of `width` lanes.
    const double rowsPerWarp = fmax(1, laneCount / width);
    const double sectorsPerRowAccess =
        fmax(1, fmin(width, laneCount) * elementBytes / SECTOR_BYTES);
    const double privateRowCount =
        conflictFraction < 1 ? fmax(threadCount / width, (double)point->footprint / pitchBytes) : 0;
    const double lineBytes = fmin(pitchBytes, fmax(rowBytes, LINE_BYTES));

    WarpTraffic traffic = {.accessesPerMiss = 1};
    const double warpRowsPerSector = fmin(rowsPerWarp, rowsPerSector),
                 elementsPerSector = SECTOR_BYTES / elementBytes;
    traffic.privateTransactions = rowsPerWarp / warpRowsPerSector * sectorsPerRowAccess *
                                  (1 - pow(conflictFraction, warpRowsPerSector));
    traffic.privateSectorUtilization =
        (fmin(warpRowsPerSector * width, elementsPerSector) - 1) / (elementsPerSector - 1);
    traffic.privateBytes = privateRowCount * lineBytes;

    // A sector group is a set of targets that share the same sectors.
    const double sectorGroupCount = ceil(targetCount / rowsPerSector);
    const double transactionsPerGroup = computeExpectedPoissonMax(
        targetCount / sectorGroupCount, rowsPerWarp * conflictFraction / targetCount);
    const double maxTargetTransactions =
        rowsPerWarp * conflictFraction * TableLayout_getZipfProbability(point, 0);
    traffic.contendedTransactions =
        fmax(sectorGroupCount * transactionsPerGroup, maxTargetTransactions) * sectorsPerRowAccess;
    traffic.maxSectorTransactions = fmax(transactionsPerGroup, maxTargetTransactions) *
                                    sectorsPerRowAccess / sectorsPerRow / targetSetCount;
    const double targetSetBytes =
        targetSetCount > 1 ? fmax(LINE_BYTES, targetCount * pitchBytes) : targetCount * pitchBytes;
    traffic.contendedSpanBytes =
        targetSetCount * fmin(targetSetBytes, fmax(LINE_BYTES, targetCount * lineBytes));
    traffic.contendedBytes = conflictFraction > 0 ? traffic.contendedSpanBytes : 0;
    const double sliceCount =
        fmin(targetSetCount * targetSetBytes / L2_SLICE_INTERLEAVE_BYTES,
             targetSetCount * targetCount * fmax(1, rowBytes / L2_SLICE_INTERLEAVE_BYTES));
    // The two halves of an L2_SLICE_INTERLEAVE_BYTES range also process transactions independently,
    // so a span of up to two ranges counts as up to two slices.
    traffic.contendedSliceCount = fmax(sliceCount, fmin(2, fmax(1, 2 * sliceCount)));
    return traffic;
}

static int compareAddresses(const void *a, const void *b) {
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

// Returns the maximum number of sorted `addresses` in one aligned range of `rangeBytes`.
static size_t countMaxInRange(const uint64_t *addresses, size_t addressCount, uint64_t rangeBytes) {
    size_t maxCount = 0;
    for (size_t start = 0, end = 0; end < addressCount; end++) {
        start = addresses[end] / rangeBytes == addresses[start] / rangeBytes ? start : end;
        maxCount = end - start + 1 > maxCount ? end - start + 1 : maxCount;
    }
    return maxCount;
}

// Writes the sector address of each of the warp's transactions, and returns their count.
static size_t listTransactions(uint64_t *transactions, uint64_t *laneAddresses, size_t laneCount) {
    qsort(laneAddresses, laneCount, sizeof *laneAddresses, compareAddresses);
    size_t transactionCount = 0;
    for (size_t start = 0, end = 0; start < laneCount; start = end) {
        const uint64_t sector = laneAddresses[start] / SECTOR_BYTES;
        while (end < laneCount && laneAddresses[end] / SECTOR_BYTES == sector)
            end++;
        for (size_t i = countMaxInRange(laneAddresses + start, end - start, 1); i > 0; i--)
            transactions[transactionCount++] = sector * SECTOR_BYTES;
    }
    return transactionCount;
}

bool WarpTraffic_sampleIndices(WarpTraffic *traffic, const Point *point, const Indices *indices) {
    enum { MAX_SAMPLED_WARPS = 1024 };
    // Multiplying by a large prime permutes a range, without aliasing with periodic indices.
    const uint64_t prime = 2654435761U;
    const uint64_t width = point->width, elementBytes = Element_getInfo(point).sizeBytes,
                   warpCount = indices->count * width / WARP_SIZE;
    if (point->arrange == INDEX_ORDER_SORTED || !warpCount)
        return false;
    const uint64_t sampledWarpCount = warpCount < MAX_SAMPLED_WARPS ? warpCount : MAX_SAMPLED_WARPS;
    uint64_t *transactions = Memory_allocZeroed(sampledWarpCount * WARP_SIZE, sizeof *transactions);
    size_t transactionCount = 0, updateCount = 0;
    for (uint64_t i = 0; i < sampledWarpCount; i++) {
        uint64_t laneAddresses[WARP_SIZE];
        size_t laneCount = 0;
        for (uint64_t lane = 0; lane < WARP_SIZE; lane++) {
            const uint64_t item = i * prime % warpCount * WARP_SIZE + lane;
            const uint64_t position = item / width *
                                      (point->arrange == INDEX_ORDER_SHUFFLED ? prime : 1) %
                                      indices->count;
            if (indices->items[position] != REPLAY_INACTIVE_LANE)
                laneAddresses[laneCount++] =
                    (point->offset + indices->items[position] * width * point->stride +
                     item % width) *
                    elementBytes;
        }
        transactionCount +=
            listTransactions(transactions + transactionCount, laneAddresses, laneCount);
        updateCount += laneCount;
    }
    const double fullWarpCount = (double)updateCount / WARP_SIZE;
    qsort(transactions, transactionCount, sizeof *transactions, compareAddresses);
    const double spanBytes =
        ((double)indices->max - indices->min + 1) * (double)(width * point->stride * elementBytes);
    *traffic = (WarpTraffic){
        .contendedTransactions = (double)transactionCount / fullWarpCount,
        .maxSectorTransactions =
            (double)countMaxInRange(transactions, transactionCount, SECTOR_BYTES) / fullWarpCount,
        .contendedSpanBytes = spanBytes,
        .contendedSliceCount =
            (double)transactionCount / (double)countMaxInRange(transactions, transactionCount,
                                                               (uint64_t)L2_SLICE_INTERLEAVE_BYTES),
        .contendedBytes = spanBytes,
        .accessesPerMiss = 1,
    };
    free(transactions);
    return true;
}

double WarpTraffic_computeSharedWavefronts(const Point *point, uint32_t laneCount) {
    enum { SIMULATED_STEP_COUNT = 64, WORD_BYTES = 4 };
    TableLayout layout;
    Error error;
    if (!TableLayout_compute(&layout, point, (ThreadCounts){laneCount, laneCount, laneCount}, 0,
                             &error))
        return NAN;
    const uint32_t elementBytes = Element_getInfo(point).sizeBytes;
    const uint32_t wordsPerElement = elementBytes > WORD_BYTES ? elementBytes / WORD_BYTES : 1;
    uint8_t bankAccessCounts[SIMULATED_STEP_COUNT][SHARED_BANK_COUNT] = {{0}},
            maxBankAccesses[SIMULATED_STEP_COUNT] = {0};
    for (uint32_t lane = 0; lane < laneCount; lane++) {
        PatternState state = Pattern_initState(&layout.pattern, lane, 1);
        for (uint32_t step = 0; step < SIMULATED_STEP_COUNT; step++) {
            const uint32_t bank = Pattern_getNextElement(&layout.pattern, &state, step) *
                                  wordsPerElement % SHARED_BANK_COUNT;
            if (++bankAccessCounts[step][bank] > maxBankAccesses[step])
                maxBankAccesses[step]++;
        }
    }
    double totalWavefronts = 0;
    for (uint32_t step = 0; step < SIMULATED_STEP_COUNT; step++)
        totalWavefronts += maxBankAccesses[step];
    return totalWavefronts / SIMULATED_STEP_COUNT;
}
