#include "backend/model/kernel_traffic.h"

#include "config/element_type.h"
#include "config/table_layout.h"

static double countTargetSets(const ModelInput *input) {
    const double warpCount = (double)input->properties->threadCount / input->properties->laneCount;
    const SharingScope sharingScope = input->point->among;
    return sharingScope == SHARING_WARP    ? warpCount
           : sharingScope == SHARING_BLOCK ? input->result->gridSize
                                           : 1;
}

static void scaleContendedTraffic(WarpTraffic *traffic, double factor) {
    traffic->contendedTransactions *= factor;
    traffic->maxSectorTransactions *= factor;
}

// Returns the expected number of atomics per update of one target. Each of the `groupSize` updates
// in a group selects the target with `probability`, and the group issues at most one atomic for it.
static double computeAtomicsPerUpdate(double groupSize, double probability) {
    return probability > 0 ? (1 - pow(1 - probability, groupSize)) / (groupSize * probability) : 1;
}

static void aggregateGroups(WarpTraffic *traffic, const Point *point, double threadsPerGroup) {
    const double rowCount = fmax(1, threadsPerGroup / point->width),
                 conflictFraction = point->conflict / 100;
    traffic->contendedTransactions *=
        computeAtomicsPerUpdate(rowCount, conflictFraction / point->targets);
    traffic->maxSectorTransactions *= computeAtomicsPerUpdate(
        rowCount, conflictFraction * TableLayout_getZipfProbability(point, 0));
}

// Models thread aggregation: a thread issues an atomic when its address changes, and after its last
// update.
static void aggregateRuns(WarpTraffic *traffic, const ModelInput *input) {
    const Point *point = input->point;
    const double conflictFraction = point->conflict / 100,
                 lastFraction = input->properties->threadCount / input->result->updatesPerSample;
    scaleContendedTraffic(traffic, fmin(1, 1 - conflictFraction / point->targets + lastFraction));
    if (!point->footprint)
        traffic->privateTransactions *= fmin(1, conflictFraction + lastFraction);
}

// Models privatization: only the updates of targets without a shared-memory slot go to global
// memory, and each block merges the slots that it updated. Returns false for an unmodeled pattern.
static bool privatizeTargets(WarpTraffic *traffic, const ModelInput *input) {
    const Point *point = input->point;
    const double slotCount = input->properties->slotCount,
                 targetCount = (double)point->targets * point->width;
    const double missFraction = fmax(0, 1 - slotCount / targetCount);
    if (point->among != SHARING_GRID || point->stride > 1 || (missFraction > 0 && point->skew > 0))
        return false;
    const double slotsPerSector = (double)SECTOR_BYTES / Element_getInfo(point).sizeBytes,
                 sectorCount = fmax(1, ceil(fmin(slotCount, targetCount) / slotsPerSector));
    const double updateCount = input->result->updatesPerSample,
                 blockCount = input->result->gridSize;
    const double hitsPerBlock =
        updateCount * point->conflict / 100 * (1 - missFraction) / blockCount;
    traffic->mergeTransactions = blockCount * sectorCount * (1 - exp(-hitsPerBlock / sectorCount)) *
                                 input->properties->laneCount / updateCount;
    // KERNEL_CACHE privatizes targets from the whole range. The other kernels privatize the first
    // `slotCount` targets, so the L2 slices of those targets receive none of the remaining updates.
    if (point->kernel != KERNEL_CACHE && missFraction > 0)
        traffic->contendedSliceCount = fmax(1, traffic->contendedSliceCount * missFraction);
    traffic->contendedTransactions *= missFraction;
    return true;
}

// Models replication: the spacing of the copies maps them to different L2 slices.
static void replicateTargets(WarpTraffic *traffic, const ModelInput *input) {
    if (input->point->among != SHARING_GRID)
        return;
    const double copyCount = fmin(input->properties->copyCount, input->result->gridSize);
    traffic->maxSectorTransactions /= copyCount;
    traffic->contendedSliceCount *= copyCount;
    traffic->contendedSpanBytes *= copyCount;
    traffic->contendedBytes *= copyCount;
}

bool KernelTraffic_computeDirect(WarpTraffic *traffic, const ModelInput *input) {
    const KernelProperties *properties = input->properties;
    if (input->point->indices)
        return WarpTraffic_sampleIndices(traffic, input->point, properties->indices);
    *traffic = WarpTraffic_compute(input->point, properties->laneCount, properties->threadCount,
                                   countTargetSets(input));
    return true;
}

bool KernelTraffic_compute(WarpTraffic *traffic, const ModelInput *input) {
    const Point *point = input->point;
    const KernelProperties *properties = input->properties;
    if ((point->indices && !properties->isDirect) || !KernelTraffic_computeDirect(traffic, input))
        return false;
    double accessesPerUpdate = 1;
    switch (point->kernel) {
    case KERNEL_REPLICATE: replicateTargets(traffic, input); break;
    case KERNEL_UNIFORM:
        if (!Element_getInfo(point).isFloat)
            aggregateGroups(traffic, point, properties->laneCount);
        break;
    case KERNEL_WARP_SCAN:
    case KERNEL_WARP: aggregateGroups(traffic, point, properties->laneCount); break;
    case KERNEL_BLOCK_SCAN:
    case KERNEL_BLOCK:
        aggregateGroups(traffic, point,
                        point->among == SHARING_WARP
                            ? properties->laneCount
                            : properties->threadCount / input->result->gridSize);
        break;
    case KERNEL_THREAD: aggregateRuns(traffic, input); break;
    case KERNEL_PRIVATE:
    case KERNEL_PRIVATE_CARRY:
    case KERNEL_PACKED:
    case KERNEL_CACHE: return privatizeTargets(traffic, input);
    case KERNEL_RED_RED: accessesPerUpdate = 2; break;
    // One initial load, one successful CAS, and `retriesPerUpdate` failed ones.
    case KERNEL_CAS: accessesPerUpdate = 2 + input->result->retriesPerUpdate; break;
    default: return properties->isDirect;
    }
    scaleContendedTraffic(traffic, accessesPerUpdate);
    traffic->privateTransactions *= accessesPerUpdate;
    traffic->accessesPerMiss = accessesPerUpdate;
    return true;
}
