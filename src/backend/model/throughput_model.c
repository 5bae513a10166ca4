#include "backend/model/throughput_model.h"

#include <stdio.h>
#include <string.h>

#include "backend/model/memory_limits.h"

// A calibration with more targets would spend its time on initializing and verifying the table.
enum { MAX_CALIBRATION_TARGETS = 1 << 20 };
// The SMs are the bottleneck only if the memory throughput limit (`memoryGops`) exceeds the
// measured `result->gops` by this factor.
static const double MIN_MEMORY_HEADROOM = 1.5;

// Whether a calibration point can run the measured kernel on the same address pattern. KERNEL_FILE
// is excluded, because the calibrator's cache would not detect a change to the file.
static bool canRerunKernel(const ModelInput *input) {
    const Point *point = input->point;
    return !point->indices && !point->footprint && point->kernel != KERNEL_FILE &&
           point->targets <= MAX_CALIBRATION_TARGETS;
}

// The duration of a launch with one update. It includes clearing and scanning private copies.
static double measureLaunchNs(const ModelInput *input) {
    const bool hasCopies = input->properties->slotCount || input->properties->copyCount;
    Point point = *input->point;
    if (!hasCopies || !canRerunKernel(input)) {
        point = MemoryLimits_makeBaselinePoint(input);
        point.warps = input->point->warps;
        point.block = input->point->block;
        point.grid = input->point->grid;
    }
    point.updates = 1;
    return 1 / ModelInput_measureRate(input, point);
}

// Adds the launch time to `limit` for a fixed workload, whose measured throughput includes it.
static Limit addLaunchTime(const ModelInput *input, Limit limit) {
    if (!ModelInput_isFixedWorkload(input) || isnan(limit.gops))
        return limit;
    const double updateCount = input->result->updatesPerSample;
    const double launchNs = measureLaunchNs(input), updateNs = updateCount / limit.gops;
    if (launchNs < NEGLIGIBLE_COST_FRACTION * updateNs)
        return limit;
    if (updateNs < NEGLIGIBLE_COST_FRACTION * launchNs)
        return (Limit){updateCount / launchNs,
                       String_format("Launch-bound: a launch takes %s ns even with one update, "
                                     "which allows %s Gop/s.",
                                     FORMAT_NUMBER(launchNs),
                                     FORMAT_NUMBER(updateCount / launchNs))};
    const double gops = updateCount / (launchNs + updateNs);
    return (Limit){gops, String_format("%.*s, plus the launch: %s ns for the updates and %s ns for "
                                       "the launch allow %s Gop/s.",
                                       (int)strcspn(limit.explanation.text, ",:"),
                                       limit.explanation.text, FORMAT_NUMBER(updateNs),
                                       FORMAT_NUMBER(launchNs), FORMAT_NUMBER(gops))};
}

// Returns the limit from reading an index array that exceeds L2. The DRAM bandwidth is calibrated
// with coalesced stores, which transfer each byte once.
static Limit computeIndexReadLimit(const ModelInput *input) {
    const double l2Bytes = input->calibrator->l2Bytes, indexBytes = sizeof(uint32_t);
    if (!input->point->indices || (double)input->properties->indices->count * indexBytes < l2Bytes)
        return NO_LIMIT;
    Point storePoint = Point_createDefault();
    storePoint.kernel = KERNEL_PLAIN;
    storePoint.op = OP_EXCH;
    storePoint.warps = input->result->device.maxWarps;
    storePoint.footprint = (uint64_t)(DRAM_FOOTPRINT_FACTOR * l2Bytes);
    const double indexRate = ModelInput_measureRate(input, storePoint),
                 gops = indexRate * input->point->width;
    return (Limit){gops,
                   String_format("DRAM-bound: reading the indices at %s GB/s allows %s Gop/s.",
                                 FORMAT_NUMBER(indexRate * indexBytes), FORMAT_NUMBER(gops))};
}

// Returns the limit from the work within an SM, calibrated by running the updates of one block with
// no other block on the GPU. The blocks of an SM are modeled as either fully concurrent or
// serialized.
static Limit computeSmLimit(const ModelInput *input, double memoryGops) {
    const Result *result = input->result;
    const double updateCount = result->updatesPerSample,
                 blocksPerSm = ceil(result->gridSize / result->device.smCount);
    if (!canRerunKernel(input) || result->gridSize < result->device.smCount ||
        !(memoryGops > MIN_MEMORY_HEADROOM * result->gops))
        return NO_LIMIT;
    Point point = *input->point;
    point.grid = 1;
    point.block = (uint32_t)result->blockSize;
    point.slots = input->properties->slotCount;
    point.updates = (uint32_t)ceil(updateCount / result->gridSize);
    const double blockNs = point.updates / ModelInput_measureRate(input, point);
    const Limit overlapLimit = {
        updateCount / blockNs,
        String_format("%s-bound: one block needs %s ns for its updates even when it runs alone, "
                      "which allows %s Gop/s.",
                      blocksPerSm > 1 ? "Latency" : "SM", FORMAT_NUMBER(blockNs),
                      FORMAT_NUMBER(updateCount / blockNs))};
    if (blocksPerSm == 1 || ModelInput_agreesWithLimit(input, &overlapLimit))
        return overlapLimit;
    const double gops =
        updateCount / (blockNs + (blocksPerSm - 1) * fmax(0, blockNs - measureLaunchNs(input)));
    return (Limit){gops, String_format("SM-bound: one block needs %s ns for its updates even when "
                                       "it runs alone, so %.0f per SM allow %s Gop/s.",
                                       FORMAT_NUMBER(blockNs), blocksPerSm, FORMAT_NUMBER(gops))};
}

// Returns the first limit that agrees with the measurement, or else the last one. Later limits need
// more calibration points, so they are computed only if needed.
static Limit findThroughputLimit(const ModelInput *input) {
    Limit limit = addLaunchTime(input, MemoryLimits_computeRetryLimit(input));
    if (ModelInput_agreesWithLimit(input, &limit))
        return limit;
    const Limit trafficLimit = MemoryLimits_computeTrafficLimit(input);
    limit = addLaunchTime(input, trafficLimit);
    if (!ModelInput_agreesWithLimit(input, &limit))
        limit = addLaunchTime(input, (Limit){.gops = INFINITY});
    if (!ModelInput_agreesWithLimit(input, &limit))
        limit = addLaunchTime(input, computeIndexReadLimit(input));
    if (ModelInput_agreesWithLimit(input, &limit))
        return limit;
    const bool isInSharedMemory = input->point->space == SPACE_SHARED;
    const bool hasWorkInSm = input->properties->isAggregating ||
                             (isInSharedMemory && (input->properties->hasCompilerCasLoop ||
                                                   input->point->kernel == KERNEL_CARRY));
    return hasWorkInSm ? computeSmLimit(input, isInSharedMemory ? INFINITY : trafficLimit.gops)
                       : limit;
}

static const char *getUnknownReason(const ModelInput *input) {
    const Point *point = input->point;
    return point->metric == METRIC_LATENCY ? "no model for latency"
           : !input->properties->isAtomic  ? "no model for non-atomic accesses"
           : point->space == SPACE_HOST    ? "no model for host memory"
           : point->space == SPACE_CLUSTER ? "no model for cluster memory"
                                           : "no modeled limit is within 25 % of the measurement";
}

void ThroughputModel_explainResult(Result *result, const KernelProperties *properties,
                                   const Calibrator *calibrator) {
    const ModelInput input = {result, &result->point, properties, calibrator};
    Limit limit =
        result->point.metric == METRIC_THROUGHPUT ? findThroughputLimit(&input) : NO_LIMIT;
    if (!ModelInput_agreesWithLimit(&input, &limit))
        limit = (Limit){NAN, String_format("Not known: %s.", getUnknownReason(&input))};
    result->modelGops = Result_roundValue(limit.gops);
    snprintf(result->explanation, sizeof result->explanation, "%s", limit.explanation.text);
}
