// A test double of the CUDA driver and NVRTC, in one library. It executes no kernels, and reports
// the statistics of a GPU that performs one update per nanosecond. Environment variables configure
// it:
//
// FAULT="FUNCTION N ACTION"
//     Call number N to FUNCTION (0: every call) returns the CUresult ACTION, or performs the action
//     "hang" or "crash". The file ./calls counts the calls across worker processes. With the
//     FUNCTION "verifyTable", a nonzero ACTION makes verification report a mismatch. With
//     "runBenchmark", it makes the checksum of the return values incorrect. "recordTimeline"
//     corrupts one old value of a timeline, and "waitForStartTime" makes its barrier time out.
//     "replaySite" makes a replay count one update too many.
//     "compareTable" makes a scatter call's output incorrect, and "hashTable" changes its hash.
//     "fakePass" delays a call by ACTION microseconds.
// FAKE_QUADRATIC_CALL
//     If 1, the duration of a scatter call grows with the square of its count.
// FAKE_REPLAY_SLOWDOWN
//     A factor for the duration of a site's replay.
// FAKE_GPUS, FAKE_DRIVER, FAKE_ARCH, FAKE_FREE_MIB, FAKE_MODE, FAKE_MPS, FAKE_NVRTC, FAKE_L2_MIB
//     The reported device properties and library versions.
// FAKE_GAP_NS
//     The duration of a preemption that follows every 2 ms of a benchmark launch or a timer probe.
// FAKE_ADDRESS_LOG
//     The path of a log of each launch's table, locks and copies addresses.
// FAKE_INDEX_LOG
//     The path of a log of the sum of the indices in device memory at each launch.
// FAKE_VERIFY_LOG
//     The path of a log of the half-open range of dense indices of each verifyTable launch.
#pragma once

#include <stdlib.h>

#include "kernels/harness/scatter/call_plan.h"

static inline int FakeCuda_getEnvInt(const char *name, int defaultValue) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : defaultValue;
}

static inline void *FakeCuda_getHostPointer(unsigned long long address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): the driver's pointers are integers
}

// Returns the error code that FAULT specifies for this call, or 0 if the call should proceed.
int FakeCuda_injectFault(const char *functionName);

enum { FAKE_SM_COUNT = 2, FAKE_CLOCK_MHZ = 1000 };

// Writes the statistics that the kernel `kernelName` would write.
void FakeCuda_simulateKernel(const char *kernelName, unsigned gridSize, unsigned blockSize,
                             void **arguments);

// Simulates a kernel of harness/site_replay.cu, and ignores others.
void FakeSiteReplay_simulateKernel(const char *kernelName, unsigned gridSize, unsigned blockSize,
                                   void **arguments);

extern const CallPlan FAKE_CALL_PLAN;

// Simulates the pass of FAKE_CALL_PLAN or a kernel of harness/scatter/workload.cu, and ignores
// others.
void FakeCall_simulateKernel(const char *kernelName, void **arguments);

// An exercise solution, compiled by a real NVRTC, selects its simulated behavior by defining a
// marker variable such as `__device__ int fakeHang;`. fake_exercise.c lists the markers. Returns
// the name of the marker in `cubin`, which the fake driver uses as the kernel name.
const char *FakeExercise_findMarker(const void *cubin);

// Simulates a solution or a kernel of harness/exercise.cu, and ignores others. Returns a CUresult.
int FakeExercise_simulateKernel(const char *kernelName, unsigned gridSize, void **arguments);
