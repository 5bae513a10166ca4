#include "indices/nearest_knobs.h"

#include <stdlib.h>

#include "config/element_type.h"
#include "config/table_layout.h"
#include "util/integer.h"
#include "util/memory.h"

enum {
    MAX_STRIDE = 4096,
    BISECTION_STEPS = 24,
    TYPICAL_RESIDENT_THREADS = 1 << 18, // of a large GPU
    TYPICAL_CACHE_BYTES = 32 << 20,
};

// Statistics of the pairs of indices that are a fixed number of lanes apart in a group of 32.
typedef struct {
    double pairCount, ascentCount, descentCount;
    // Ascents minus descents by their distance per lane. The last entry includes larger distances.
    int64_t netAscents[MAX_STRIDE + 2];
} LanePairs;

static inline void countLanePairs(LanePairs *pairs, const Indices *indices, uint32_t laneDistance) {
    size_t pairCount = 0, ascentCount = 0, descentCount = 0;
    for (size_t i = 1; i < indices->count; i++) {
        if (i % WARP_SIZE < laneDistance)
            continue;
        const int64_t delta = (int64_t)indices->items[i] - indices->items[i - laneDistance];
        const int64_t stride = llabs(delta) / laneDistance;
        pairs->netAscents[stride <= MAX_STRIDE ? stride : MAX_STRIDE + 1] +=
            (delta > 0) - (delta < 0);
        pairCount++;
        ascentCount += delta > 0;
        descentCount += delta < 0;
    }
    pairs->pairCount = (double)pairCount;
    pairs->ascentCount = (double)ascentCount;
    pairs->descentCount = (double)descentCount;
}

static uint32_t findMedianStride(const LanePairs *pairs) {
    const double netCount = pairs->ascentCount - pairs->descentCount;
    uint32_t stride = 1;
    for (double count = 0; stride < MAX_STRIDE; stride++) {
        count += (double)pairs->netAscents[stride];
        if (2 * count * netCount >= netCount * netCount)
            break;
    }
    return stride;
}

// Private addresses are monotonic across the lanes, and a pair with a contended address is as
// likely to descend as to ascend. So the net ascents are the pairs of two private addresses.
static double estimatePrivateFraction(const Indices *indices, const LanePairs *pairs) {
    if (pairs->pairCount == 0)
        return 1;
    const double netCount = pairs->ascentCount - pairs->descentCount;
    if (2 * fabs(netCount) > pairs->pairCount)
        return sqrt(fabs(netCount) / pairs->pairCount);
    if (fabs(netCount) <= 4 * sqrt(pairs->ascentCount + pairs->descentCount))
        return 0;
    // Real data, such as text, has some net ascents too, but not at one stride over several lanes.
    LanePairs *distantPairs = Memory_allocZeroed(1, sizeof *distantPairs);
    countLanePairs(distantPairs, indices, 4);
    const uint32_t stride = findMedianStride(pairs);
    const double netRate = netCount / pairs->pairCount;
    const double strideRate =
        (double)distantPairs->netAscents[stride] / fmax(1, distantPairs->pairCount);
    free(distantPairs);
    return strideRate / netRate > 0.5 ? sqrt(fabs(netRate)) : 0;
}

// The largest stride that divides every distance between two indices.
static uint32_t findCommonStride(const Indices *indices) {
    uint64_t stride = 0;
    for (size_t i = 0; i < indices->count && stride != 1; i++)
        stride = Integer_computeGcd(indices->items[i] - indices->min, stride);
    return stride ? (uint32_t)Integer_findLargestDivisor(stride, MAX_STRIDE) : 1;
}

// The stride at which a warp accesses as many sectors as scattered `indices` do: at most one per
// row, and fewer if their range is small. Random lanes put about 4 on the busiest shared-memory
// bank.
static uint32_t findScatteredStride(const Indices *indices, const Point *point,
                                    uint64_t pitchBytes) {
    const double spanBytes = TableLayout_isPerBlock(point) ? 4 * sizeof(uint32_t) : SECTOR_BYTES;
    const double rowsPerLane = ((double)indices->max - indices->min + 1) * point->width / WARP_SIZE;
    return (uint32_t)ceil(fmin(spanBytes / (double)pitchBytes, rowsPerLane));
}

// The probability that an index equals a random other one in its group of `groupSize`, or, with
// `usesNextGroup`, one in the adjacent group. `groupSize` is a power of two.
static double measureCollisionRate(const Indices *indices, uint32_t groupSize, bool usesNextGroup) {
    enum { MAX_SAMPLE_COUNT = 1 << 20 };
    const size_t interval = indices->count / MAX_SAMPLE_COUNT | 1;
    size_t pairCount = 0, collisionCount = 0;
    for (size_t i = 0; i < indices->count; i += interval) {
        const uint32_t randomBits = Hash_mix32((unsigned)i);
        const size_t other = i ^ (usesNextGroup ? groupSize + randomBits % groupSize
                                                : 1 + randomBits % (groupSize - 1));
        pairCount += other < indices->count;
        collisionCount += other < indices->count && indices->items[i] == indices->items[other];
    }
    return pairCount ? (double)collisionCount / (double)pairCount : 0;
}

// The probability that two different updates have the same index.
static double getGridCollisionRate(const Indices *indices, const SkewStats *skew) {
    const double count = (double)indices->count;
    return count > 1 ? fmax(0, (count / skew->effectiveCount - 1) / (count - 1)) : 0;
}

static uint32_t roundTargets(double targetCount, double maxCount) {
    return (uint32_t)fmax(1, round(fmin(targetCount, fmin(maxCount, Knob_get(KNOB_TARGETS)->max))));
}

// The largest power of two of rows that `threadCount` threads update together; at least 1.
static uint32_t getRowsPerGroup(const Point *point, uint32_t threadCount) {
    uint32_t rowCount = 1;
    while (2 * rowCount * point->width <= threadCount)
        rowCount *= 2;
    return rowCount;
}

// If nearby updates collide far more often than distant ones, as in a sorted sequence, sets `among`
// and `targets`, and returns true.
static bool fitLocalTargets(Point *point, const Indices *indices, const SkewStats *skew,
                            double contendedFraction) {
    const uint32_t rowsPerWarp = getRowsPerGroup(point, WARP_SIZE);
    const double blockRate = measureCollisionRate(indices, rowsPerWarp, true);
    const double warpRate =
        rowsPerWarp > 1 ? measureCollisionRate(indices, rowsPerWarp, false) : blockRate;
    const double noiseRate = 16 / fmin((double)indices->count, 1e5);
    if (warpRate < 8 * skew->modePct / 100 + noiseRate)
        return false;
    // A long run occupies much of the GPU at once.
    const uint32_t residentRows = getRowsPerGroup(point, TYPICAL_RESIDENT_THREADS);
    const double residentRate =
        indices->count > residentRows ? measureCollisionRate(indices, residentRows, false) : 0;
    point->among = residentRate > warpRate / 16 ? SHARING_GRID
                   : blockRate < warpRate / 4   ? SHARING_WARP
                                                : SHARING_BLOCK;
    const double collisionRate = point->among == SHARING_GRID ? residentRate : warpRate;
    point->targets = roundTargets(contendedFraction * contendedFraction / collisionRate,
                                  (double)skew->distinctCount);
    return true;
}

// The contended updates, to which `targets` and `skew` are fitted.
typedef struct {
    double updateCount, hottestFraction, collisionRate;
    double distinctCount; // 0 if it is unknown
    double maxTargetCount;
} ContendedSet;

// Sets `point->skew` so that the first target receives `hottestFraction` of the updates.
static void fitSkew(Point *point, double hottestFraction) {
    double low = 0, high = Knob_get(KNOB_SKEW)->max;
    for (int i = 0; i < BISECTION_STEPS; i++) {
        point->skew = (low + high) / 2;
        *(TableLayout_getZipfProbability(point, 0) < hottestFraction ? &low : &high) = point->skew;
    }
}

// Compares the expected number of distinct targets, or else the collision rate, with that of `set`.
static bool hasTooFewTargets(const Point *point, const ContendedSet *set) {
    const double hottestFraction = TableLayout_getZipfProbability(point, 0);
    double distinctCount = 0, collisionRate = 0;
    for (uint32_t rank = 1, rankCount; rank <= point->targets; rank += rankCount) {
        rankCount = 1 + rank / 16;
        rankCount = rankCount < point->targets - rank + 1 ? rankCount : point->targets - rank + 1;
        const double probability =
            hottestFraction * pow(rank + (rankCount - 1) / 2.0, -point->skew);
        distinctCount -= rankCount * expm1(-probability * set->updateCount);
        collisionRate += rankCount * probability * probability;
    }
    return set->distinctCount > 0 ? distinctCount < set->distinctCount - 0.5
                                  : collisionRate > set->collisionRate;
}

static void fitTargets(Point *point, const ContendedSet *set) {
    point->targets = roundTargets(1 / set->collisionRate, set->maxTargetCount);
    // Under a uniform distribution, the hottest of many targets still exceeds the mean.
    const double meanCount = set->updateCount / point->targets;
    const double logCount = log(point->targets + 1.0);
    if (set->hottestFraction * set->updateCount <=
        1.05 * meanCount + 2 * sqrt(meanCount * logCount) + logCount) {
        if (meanCount > 2 * logCount && set->distinctCount > 0) // every target occurs
            point->targets = roundTargets(set->distinctCount, set->maxTargetCount);
        return;
    }
    double low = 0, high = log(set->maxTargetCount);
    for (int i = 0; i <= BISECTION_STEPS; i++) {
        const double middle = i < BISECTION_STEPS ? (low + high) / 2 : high;
        point->targets = roundTargets(exp(middle), set->maxTargetCount);
        fitSkew(point, set->hottestFraction);
        *(hasTooFewTargets(point, set) ? &low : &high) = middle;
    }
    point->skew = round(100 * point->skew) / 100;
}

static ContendedSet getContendedSet(const Indices *indices, const SkewStats *skew,
                                    double contendedFraction, uint32_t stride) {
    const double count = (double)indices->count, distinctCount = (double)skew->distinctCount;
    const double privateFraction = 1 - contendedFraction;
    ContendedSet set = {contendedFraction * count, fmin(1, skew->modePct / 100 / contendedFraction),
                        getGridCollisionRate(indices, skew), distinctCount,
                        (double)(indices->max - indices->min) / stride + 1};
    if (skew->outlierCount) {
        set.collisionRate = 1 / skew->outlierEffectiveCount;
        set.distinctCount = set.maxTargetCount = (double)skew->outlierCount;
    } else if (privateFraction > 0) {
        // A thread's repeated updates of its private address also collide.
        const double privateRate =
            fmax(0, privateFraction * (privateFraction / distinctCount - 1 / count));
        set.collisionRate =
            fmax((set.collisionRate - privateRate) / contendedFraction / contendedFraction,
                 1 / distinctCount);
        set.distinctCount = 0;
        set.maxTargetCount = distinctCount;
    }
    return set;
}

// `skew` has outliers only if they are the contended addresses.
static double estimateContendedFraction(const Indices *indices, const SkewStats *skew,
                                        const LanePairs *pairs, double monotonicFraction) {
    if (skew->outlierCount)
        return skew->outlierPct / 100;
    if (skew->distinctCount == indices->count)
        return 0;
    // The runs of a sorted sequence ascend too, but equal adjacent indices are both contended.
    const double fraction = 1 - monotonicFraction;
    const double minFraction = sqrt((pairs->pairCount - pairs->ascentCount - pairs->descentCount) /
                                    fmax(1, pairs->pairCount));
    if (pairs->ascentCount > 0 && pairs->descentCount > 0 && minFraction < 1.1 * fraction + 0.02)
        return fraction;
    return minFraction > 0.7 ? 1 : minFraction;
}

// The generated pattern puts its hottest targets in one cache line, which serializes them. Returns
// the power of two by which to space them out, if `indices` has less traffic on its hottest line.
static uint32_t findTargetSpacing(const Indices *indices, const SkewStats *skew, const Point *point,
                                  uint64_t rowsPerLine, uint32_t stride) {
    size_t lineCount = 0;
    const uint32_t firstIndex =
        skew->modeIndex - (uint32_t)(skew->modeIndex % (rowsPerLine * stride));
    for (size_t i = 0; i < indices->count; i++)
        lineCount += indices->items[i] - firstIndex < rowsPerLine * stride;
    const double maxShare = 1.2 * (double)lineCount / (double)indices->count;
    uint32_t rankCount = 1;
    for (double share = TableLayout_getZipfProbability(point, 0);
         rankCount < rowsPerLine &&
         (share += TableLayout_getZipfProbability(point, rankCount)) <= maxShare;)
        rankCount++;
    // The table must still fit in the L2 cache.
    uint32_t spacing = 1;
    while (rowsPerLine / spacing > rankCount &&
           (uint64_t)point->targets * LINE_BYTES / rowsPerLine * 2 * spacing <= TYPICAL_CACHE_BYTES)
        spacing *= 2;
    return spacing;
}

Point NearestKnobs_find(const Indices *indices, SkewStats skew, Point point) {
    LanePairs *pairs = Memory_allocZeroed(1, sizeof *pairs);
    countLanePairs(pairs, indices, 1);
    const double monotonicFraction = estimatePrivateFraction(indices, pairs);
    if (skew.outlierPct / 100 > 2 * (1 - monotonicFraction) + 0.01)
        skew.outlierCount = 0; // they are private addresses
    point.conflict =
        strtod(String_format("%.3g", 100 * estimateContendedFraction(indices, &skew, pairs,
                                                                     monotonicFraction))
                   .text,
               NULL);
    const double contendedFraction = point.conflict / 100;

    const uint64_t pitchBytes =
        (uint64_t)Element_getInfo(&point).sizeBytes * point.width * point.stride;
    uint32_t stride = contendedFraction == 1  ? findCommonStride(indices)
                      : monotonicFraction > 0 ? findMedianStride(pairs)
                                              : findScatteredStride(indices, &point, pitchBytes);
    free(pairs);
    point.indices = NULL;
    point.arrange = INDEX_ORDER_ORIGINAL;
    if (contendedFraction < 1 &&
        skew.distinctCount * point.width > 2 * (size_t)TYPICAL_RESIDENT_THREADS)
        point.footprint =
            (uint64_t)fmin((double)(indices->max - indices->min + 1) * (double)pitchBytes,
                           Knob_get(KNOB_FOOTPRINT)->max);
    if (contendedFraction > 0 &&
        (skew.outlierCount || !fitLocalTargets(&point, indices, &skew, contendedFraction))) {
        const ContendedSet set = getContendedSet(indices, &skew, contendedFraction, stride);
        fitTargets(&point, &set);
    }
    if (contendedFraction == 1 && point.skew > 0 && !TableLayout_isPerBlock(&point) &&
        stride * pitchBytes < LINE_BYTES)
        stride *=
            findTargetSpacing(indices, &skew, &point, LINE_BYTES / (stride * pitchBytes), stride);
    // Each set of targets starts a cache line, so one target per set is padded at any stride.
    if (contendedFraction < 1 || point.targets > 1 || stride * pitchBytes > LINE_BYTES)
        point.stride = stride * point.stride < MAX_STRIDE ? stride * point.stride : MAX_STRIDE;
    return point;
}

ShortString NearestKnobs_formatFlags(const Point *point) {
    ShortString flags = {""};
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (id == KNOB_CONFLICT || id == KNOB_STRIDE ||
            (Point_isKnobActive(point, id) && !Point_hasDefaultValue(point, id)))
            String_appendFormat(flags.text, sizeof flags.text, "%s--%s %s", *flags.text ? " " : "",
                                Knob_get(id)->name,
                                KnobValue_format(id, Point_getValue(point, id)).text);
    return flags;
}
