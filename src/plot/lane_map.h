// Simulates a warp's memory accesses with the benchmark's address generator, and draws the lane
// map: the sectors, cache lines or shared-memory banks that each lane accesses.
#pragma once

#include "config/table_layout.h"
#include "indices/indices.h"
#include "plot/cell_buffer.h"
#include "results/result.h"

enum { BANK_BYTES = 4 };

typedef struct WarpAccess WarpAccess;

// Simulates one warp of a launch: the first warp whose addresses span the median number of cache
// lines and sectors. Warp 0 may be unrepresentative, because a block size that is not a multiple of
// 32 misaligns most other warps. On the CPU, the first threads act as the lanes.
typedef struct {
    TableLayout layout;
    PatternState patternStates[WARP_SIZE];
    const Indices *indices;         // if not NULL, used instead of `patternStates`
    uint32_t threadCount;           // total threads in the launch
    uint32_t blockIndex, warpIndex; // of the simulated warp; `warpIndex` is within its block
    uint32_t laneCount, elementBytes;
    uint32_t step;                   // index of the next update
    uint32_t sectorBytes, lineBytes; // on the CPU, both are the cache line size
    bool isCpu, usesSharedMemory;
    // Probability that at least one lane of a request accesses a contended address.
    double conflictProbability;
    const WarpAccess *recordedAccesses; // if not NULL, used instead of generated requests
    size_t recordedCount;
} WarpSimulator;

// One warp-wide memory request.
struct WarpAccess {
    uint64_t laneAddresses[WARP_SIZE]; // byte offsets into the table
    bool isContended[WARP_SIZE];
    // The arrays omit these lanes. Only a recorded request has any; otherwise the first `laneCount`
    // lanes are active.
    uint32_t inactiveLaneMask;
    uint32_t step; // index of the update
    uint32_t contendedLaneCount, contendedAddressCount;
    uint32_t addressCount, sectorCount, lineCount;      // distinct values over all lanes
    uint32_t bankLoads[SHARED_BANK_COUNT], maxBankLoad; // lanes per bank, and the maximum
};

// Fails if `point` has an index file and `indices` is NULL, or if TableLayout_compute fails.
bool WarpSimulator_init(WarpSimulator *warp, const Point *point, const DeviceInfo *device,
                        uint32_t seed, const Indices *indices, Error *error);

// Returns requests of a trace instead. Each of `accesses` has its `inactiveLaneMask`,
// `laneAddresses` and `isContended` set. Moves the one with the median transaction count to the
// front.
void WarpSimulator_initRecorded(WarpSimulator *warp, WarpAccess *accesses, size_t accessCount,
                                uint32_t elementBytes, bool usesSharedMemory);

// Generates the next request. Returns false at the end of the indices.
bool WarpSimulator_generateAccess(WarpSimulator *warp, WarpAccess *warpAccess);

// Returns the request with the median `contendedLaneCount` among the first 31 requests or, with an
// index file or a trace, the first request. At a low conflict percentage, that request has no
// contended lane; see WarpSimulator.conflictProbability.
WarpAccess WarpSimulator_getMedianAccess(WarpSimulator warp);

// Returns the index of the aligned `segmentBytes`-byte segment that `lane` accesses. Segments are
// numbered from 0 in order of first access by lane.
uint32_t WarpAccess_getSegmentIndex(const WarpAccess *warpAccess, uint32_t lane,
                                    uint32_t segmentBytes);

enum { LANE_MAP_SMALL_HEIGHT = 4, LANE_MAP_LARGE_HEIGHT = 8 };

// Draws the median request in one row, with a legend and its transaction counts. A large panel also
// shows the accessed cache lines or banks, and the sequence of requests.
void LaneMap_draw(Panel panel, const WarpSimulator *warp);
