// Kernel parameters and results, shared by host and device. Compiles as both C and CUDA C++.
#pragma once

#include "operand.h"

enum {
    LAUNCH_BATCH_SIZE = 8,         // updates between two deadline checks in the unrolled loop
    LAUNCH_RUN_LENGTH = 4,         // indices per 128-bit vector load
    LAUNCH_MAX_SM_IDS = 512,       // exclusive upper bound of %smid, whose values may have gaps
    LAUNCH_MAX_LATENCIES = 256,    // latency samples that one launch can record
    LAUNCH_MAX_GAPS = 8,           // preemptions that recordGaps can record
    LAUNCH_PROBE_LINE_COUNT = 32,  // cache lines that the latency probe cycles through
    LAUNCH_VERIFY_CHUNK_STEPS = 64 // updates per chunk, the unit of work of computeExpected
};

typedef unsigned long long DevicePointer;

// The output of recordGaps: the intervals of %globaltimer in which another process preempted it.
typedef struct {
    unsigned long long beginNs[LAUNCH_MAX_GAPS], endNs[LAUNCH_MAX_GAPS];
    unsigned count;
} GapLog;

// The output of one launch. The host zero-initializes it, so each minimum timestamp is stored as
// its bitwise complement and updated with atomicMax. Timestamps are %globaltimer values.
typedef struct {
    unsigned long long invertedLaunchNs; // ~(time at which the first block began executing)
    unsigned long long invertedStartNs; // ~(time at which the first block entered the timed region)
    unsigned long long endNs;           // time at which the last block left the timed region
    unsigned long long updateCount;     // updates completed after warmupCycles
    unsigned long long retryCount;      // failed attempts after warmupCycles
    // Durations of the timed region, summed over all blocks. totalCycles / totalNs is the SM clock
    // frequency in GHz.
    unsigned long long totalCycles, totalNs;
    unsigned maxSteps;          // maximum number of updates completed by one thread
    unsigned deadlineExceeded;  // 1 if any thread stopped at deadlineCycles with updates remaining
    unsigned retryAborted;      // 1 if any thread reached deadlineCycles inside a retry loop
    unsigned arrivedBlockCount; // blocks that have reached the start barrier
    unsigned probeSm;      // 1 + the %smid of the latency probe, or 0 until a block is selected
    unsigned latencyCount; // valid entries in latencyCycles
    unsigned resultSink;   // never written at run time; keeps the updates' return values live
    unsigned warpsOnSm[LAUNCH_MAX_SM_IDS]; // active warps, indexed by %smid
    unsigned latencyCycles[LAUNCH_MAX_LATENCIES];
    // With HASHES_RETURNS, the sum of Verify_hashTransition over all completed updates.
    unsigned long long returnChecksum;
    GapLog alignmentGap; // in an aligned launch, the gap that recordGaps waited for
} LaunchStats;

// The active threads of a launch, and the distribution of updates among them.
typedef struct {
    unsigned blockSize;   // threads per block
    unsigned activeLanes; // active lanes per warp
    // If nonzero, the last warp of the second block on each SM makes no updates, which gives an odd
    // number of active warps per SM.
    unsigned idlesLastWarp;
    unsigned activeThreadsPerBlock;
    // Difference between the first ThreadWork.threadId of consecutive blocks, or 0 if each block
    // has its own table.
    unsigned threadIdPitch;
    unsigned activeThreadCount; // active threads in the grid
    unsigned stepsPerThread;    // maximum updates per thread
    unsigned totalUpdates;      // updates in the grid with --updates or --indices; otherwise 0
    // If nonzero, each block processes a contiguous range of the indices; otherwise the threads use
    // a grid-stride loop.
    unsigned isContiguous;
    unsigned runLength; // consecutive indices that a thread loads at a time
} WorkPartition;

typedef struct {
    AddressPattern pattern;
    WorkPartition partition;
    DevicePointer table;   // Value array; for per-block tables, the destination of their final copy
    DevicePointer locks;   // one unsigned per element, with KERNEL_LOCKS
    DevicePointer copies;  // copyCount * copyPitch values, with KERNEL_COPIES
    DevicePointer indices; // unsigned row indices from --indices, or 0
    DevicePointer stats;   // output: LaunchStats
    // Output of a verification launch: the number of updates that each thread completed. 0 in all
    // other launches.
    DevicePointer threadUpdateCounts;

    unsigned elementCount;    // elements per table
    unsigned lockOffsetBytes; // offset of the locks from the start of a shared-memory table
    unsigned targetCount;     // elements in one block's sets, or in all sets with KERNEL_COPIES
    unsigned slots;           // shared-memory slots per block, with KERNEL_ROOM
    unsigned copyCount;       // copies of the targets, with KERNEL_COPIES
    unsigned copyPitch;       // elements between the starts of consecutive copies

    unsigned warmupCycles; // cycles after the launch at which counting of updates starts
    // Cycles after the launch at which updates stop.
    unsigned deadlineCycles;
    unsigned blockRotation; // block b does the work of block (b + blockRotation) % gridDim.x
    unsigned startBarrierTimeoutCycles; // measured from the launch; 0 disables the start barrier
    float cyclesPerNs;                  // SM clock frequency in GHz
    unsigned long long tickMask; // ANDed with %globaltimer to emulate a lower timer resolution

    unsigned opaqueZero, opaqueOne; // 0 and 1 as run-time values, to prevent constant folding
    double operandScale;            // 2^Operand_getExponent(), the scale of floating-point operands
    float sumResetThreshold; // a CAS loop resets a 16-bit sum at this value; NaN disables the reset

    // Element index of the latency probe's first address. If probePitch is 0, it is relative to the
    // probe thread's PatternState.contendedBase.
    unsigned probeBase;
    unsigned probePitch; // elements between consecutive probe addresses; 0 for a single address
    unsigned isProbeIsolated; // if nonzero, all other threads on the probe's SM are idle
    OperandSign operandSign;  // OperationSpec.sign as a run-time value
} LaunchParams;

// Parameters of the verification kernels. A dense index numbers the elements that updates can
// address, excluding the stride gaps. A window is a range of dense indices that is verified at one
// time, with one ExpectedValue per dense index.
typedef struct {
    OperationSpec operation;
    unsigned componentCount; // scalar components per element
    // Dense index i corresponds to element offset + i / width * pitch + i % width.
    unsigned offset, pitch, width;
    unsigned windowBegin, windowLength; // the window's first dense index, and its length
    // Half-open range that this launch processes: chunk indices for computeExpected, dense indices
    // for clearTable, and offsets from windowBegin for verifyTable.
    unsigned rangeBegin, rangeEnd;
    unsigned gridThreadCount; // threads in the benchmark launch that is being verified
    // ExpectedValue array of the window. If 0, verifyTable only computes the table's checksum.
    DevicePointer expectedValues;
    DevicePointer totals; // output: VerifyTotals, which each launch adds to
} VerifyParams;

// The parameters of sampleTimer and recordGaps.
typedef struct {
    DevicePointer stats; // output: TimerStats or GapLog
    unsigned long long durationNs;
    unsigned long long tickMask; // as in LaunchParams
    unsigned long long minGapNs; // the smallest increment that counts as a gap
    unsigned maxGapCount;        // recordGaps exits after this many gaps; at most LAUNCH_MAX_GAPS
} TimerParams;

// The output of sampleTimer, in which one thread polls %globaltimer.
typedef struct {
    unsigned long long tickNs;   // smallest nonzero increment, which is the timer resolution
    unsigned long long maxGapNs; // largest increment between consecutive reads
    unsigned long long elapsedNs, elapsedCycles; // duration of the polling loop
    unsigned long long totalGapNs;               // sum of the increments of at least minGapNs
    unsigned gapCount;                           // number of increments of at least minGapNs
} TimerStats;
