// Contention statistics of an index sequence. They need no GPU, and take linear time.
#pragma once

#include "config/point.h"
#include "indices/indices.h"

enum { PROFILE_TOP_COUNT = 256 };

// Statistics that do not depend on the order of the indices.
typedef struct {
    size_t distinctCount;
    uint32_t modeIndex; // the most frequent index; the lowest one in a tie
    double modePct;
    // Percentage of the updates that go to the PROFILE_TOP_COUNT most frequent indices.
    double topPct;
    size_t halfCoverageCount; // the minimum number of indices that receive half of the updates
    double effectiveCount;    // inverse Simpson index: 1 / (the sum of squared frequencies)

    // The outliers are the indices above the largest gap in frequency, if there are at most 1,000
    // and each is at least 16 times as frequent as any other index. Otherwise these are 0.
    size_t outlierCount;
    double outlierPct, outlierEffectiveCount;
} SkewStats;

// Statistics that depend on the order of the indices. A warp is 32 consecutive indices; the last
// warp may be partial.
typedef struct {
    size_t runCount, maxRunLength; // a run is a maximal sequence of equal indices
    bool isAscending;
    double warpDuplicatePct; // percentage of indices that repeat an earlier one in their warp
} RunLengthStats;

// The mean numbers of 32-byte sectors and 128-byte cache lines that one warp accesses.
typedef struct {
    double sectorsPerWarp, linesPerWarp;
} CoalescingStats;

SkewStats Profile_computeSkew(const Indices *indices);
RunLengthStats Profile_computeRunLengths(const Indices *indices);

// Uses the type, stride, width and offset of `point`. Exact for a width of 1; for a larger width,
// samples at most 2^20 warps.
CoalescingStats Profile_computeCoalescing(const Indices *indices, const Point *point);
