// Estimates the mean memory traffic of one warp-wide update, from the address pattern alone.
#pragma once

#include "config/point.h"
#include "indices/indices.h"

// An L2 transaction covers one 32-byte sector and updates each of its elements at most once, so
// lanes with the same address need one transaction each.
typedef struct {
    double privateTransactions, contendedTransactions; // per warp-wide update
    // Coalesced transactions that merge privatized copies into the table, per warp-wide update.
    double mergeTransactions;
    double maxSectorTransactions;        // contended transactions on the busiest sector
    double privateSectorUtilization;     // 1 if lanes fill each private sector; 0 if one lane each
    double contendedSpanBytes;           // contendedBytes, but nonzero even at --conflict 0
    double contendedSliceCount;          // the number of L2 slices that the targets can occupy
    double privateBytes, contendedBytes; // cache footprint
    double accessesPerMiss;              // 1, unless an update accesses its sector repeatedly
} WarpTraffic;

// `laneCount` is the active lanes per warp, and `threadCount` the active threads in the grid.
WarpTraffic WarpTraffic_compute(const Point *point, uint32_t laneCount, uint32_t threadCount,
                                double targetSetCount);

// Sets `traffic` from a sample of the warps, and counts all transactions as contended. Returns
// false with `--arrange sorted`, because `indices` is in file order, and if `indices` does not fill
// one warp. An item that is REPLAY_INACTIVE_LANE is skipped; `traffic` is per 32 other items.
bool WarpTraffic_sampleIndices(WarpTraffic *traffic, const Point *point, const Indices *indices);

// The mean number of shared memory wavefronts per warp-wide update, which is the maximum number of
// lanes that access one bank. NaN if the point has no valid layout.
double WarpTraffic_computeSharedWavefronts(const Point *point, uint32_t laneCount);
