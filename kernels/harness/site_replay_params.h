// Parameters and results of site_replay.cu. Compiles as both C and CUDA C++.
#pragma once

#include "launch_params.h"

#define REPLAY_INACTIVE_LANE 0xffffffffU

enum {
    // Shared memory is faster than the loads of the addresses, and has no cache, so each request is
    // executed this many times.
    REPLAY_SHARED_REPEAT_COUNT = 8,
    REPLAY_PRIVATE_WARP_COUNT = 16384, // warps with distinct addresses in a conflict-free replay
    REPLAY_RETRY_BLOCK_INTERVAL = 64,  // only every 64th block counts its retries
    REPLAY_START_DELAY_CYCLES = 100000
};

typedef struct {
    unsigned long long startNs, endNs;
    unsigned long long skippedCount; // updates that the timeout prevented, without repetitions
    unsigned long long retryCount;
} ReplayStats;

typedef struct {
    DevicePointer elements, warpStarts; // see ReplayStream
    DevicePointer table;                // in global memory
    DevicePointer stats;                // output: ReplayStats
    // Block b executes the stream's block at the fraction b * blockStep / 2^64, modulo 1.
    unsigned long long blockStep;
    unsigned streamBlockCount;
    // Blocks from this one on start at a random request, so that they do not hit in the cache lines
    // that another copy of their block has just loaded.
    unsigned firstRotatedBlock;
    unsigned firstElement, elementCount; // the range of elements that the table holds
    // Lanes with an element below this are active: REPLAY_INACTIVE_LANE, or 0 for no atomics.
    unsigned elementLimit;
    unsigned isConflictFree; // each lane updates its own element instead of the recorded one
    unsigned isSingleCas;    // each update is one CAS, whether or not it succeeds
    unsigned timeoutNs;      // from ReplayStats.startNs
    float cyclesPerNs, sumResetThreshold;
    unsigned opaqueZero, opaqueOne;
    unsigned long long tickMask;
} ReplayParams;
