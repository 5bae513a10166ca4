// A simulated GPU behind a Launcher, which runs a kernel whose true throughput is known.
#pragma once

#include "backend/sampling/sampler.h"

typedef struct {
    const char *name;
    double tickSeconds;
    double rampSeconds;      // added to every launch; an empty launch takes twice as long
    double placementSpread;  // the standard deviation of log(throughput) over placements
    double throttleFraction; // the clock falls by up to this fraction, in a cycle of 0.5 s
    double preemptionPeriodSeconds, preemptionSeconds; // 0 if no other process runs
    double maxHostDelaySeconds;                        // before each batch of launches
    double
        preemptionJitter; // each preemption starts earlier by up to this fraction of a time slice
} DeviceModel;

typedef struct {
    WorkloadTraits traits;
    double
        groundTruthValue; // the steady-state Gop/s at the nominal clock, or the latency in cycles
    // Throughput starts at (1 + transientGain) times groundTruthValue, and decays exponentially.
    double transientGain, transientSeconds;
    double setupSeconds;         // added to every launch
    double clearSeconds;         // before every launch, outside the timed region
    uint32_t badOccupancyPeriod; // every n-th launch runs at half speed on too few SMs; 0 for none
    uint32_t updatesPerThread;   // of WORKLOAD_FIXED
} KernelModel;

typedef struct {
    const DeviceModel *device;
    KernelModel kernel;
    uint32_t seed, randomCount;
    double nowSeconds;
    uint32_t launchCount;
    bool cannotAlign; // Launcher.recordGaps is NULL
} SimulatedGpu;

enum { NOMINAL_CLOCK_MHZ = 1590, DEVICE_MODEL_COUNT = 10 };

// DEVICE_MODELS[0] is an ideal device. Each other model tests one source of measurement error,
// usually in addition to a small `rampSeconds` and `placementSpread`.
extern const DeviceModel DEVICE_MODELS[DEVICE_MODEL_COUNT];
const DeviceModel *DeviceModel_find(const char *name);

// Returns the next uniform random number in (0, 1) of the sequence that `gpu->seed` selects.
double SimulatedGpu_getRandom(SimulatedGpu *gpu);

// Returns a model with no transient, for 32 warps on each of 40 SMs.
KernelModel KernelModel_create(WorkloadKind kind, double groundTruthValue);

// Calibrates and samples `gpu->kernel`. `result` needs a sample buffer.
void SimulatedGpu_measure(SimulatedGpu *gpu, StoppingRule rule, Result *result);
