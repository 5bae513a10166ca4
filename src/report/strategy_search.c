#include "report/strategy_search.h"

#include <math.h>
#include <stdlib.h>

#include "autotune/recommendation.h"
#include "autotune/workload.h"
#include "codegen/variant.h"
#include "util/memory.h"

enum {
    MIN_BLOCK_LIMIT = 16, // every GPU allows at least this many resident blocks per SM
    MIN_DENSE_LANE_COUNT = 24,
};

typedef enum {
    FOR_RETURN_VALUES = 1 << 0,
    FOR_SCALAR_SUMS = 1 << 1, // a sum that the whole-call strategies support, with a width of 1
    FOR_ROW_SUMS = 1 << 2,    // the same, with a larger width
    FOR_OTHERS = 1 << 3,
} WorkloadClass;

// The backend rejects, without compiling it, a kernel that does not support the site's operation.
static const struct {
    KernelId kernel;
    uint32_t copies;
    unsigned workloadClasses;
} CANDIDATES[] = {
    {KERNEL_WARP_SCAN, KNOB_AUTO, FOR_RETURN_VALUES},
    {KERNEL_BLOCK_SCAN, KNOB_AUTO, FOR_RETURN_VALUES},
    {KERNEL_WARP, KNOB_AUTO, FOR_OTHERS},
    {KERNEL_REPLICATE, KNOB_AUTO, FOR_OTHERS},
    {KERNEL_CARRY, KNOB_AUTO, FOR_OTHERS},
    {KERNEL_AS_INT, KNOB_AUTO, FOR_OTHERS},
    {KERNEL_PRIVATE, KNOB_AUTO, FOR_OTHERS | FOR_SCALAR_SUMS},
    {KERNEL_CACHE, KNOB_AUTO, FOR_OTHERS | FOR_SCALAR_SUMS},
    {KERNEL_PARTITION, KNOB_AUTO, FOR_SCALAR_SUMS},
    {KERNEL_SEGMENT, KNOB_AUTO, FOR_SCALAR_SUMS | FOR_ROW_SUMS},
    {KERNEL_ROWCACHE, KNOB_AUTO, FOR_SCALAR_SUMS | FOR_ROW_SUMS},
    {KERNEL_VECTOR, 32, FOR_SCALAR_SUMS | FOR_ROW_SUMS},
    {KERNEL_VECTOR, KNOB_AUTO, FOR_ROW_SUMS},
    {KERNEL_BULK, KNOB_AUTO, FOR_ROW_SUMS},
    {KERNEL_TILE, KNOB_AUTO, FOR_ROW_SUMS},
    {KERNEL_SORT, KNOB_AUTO, FOR_ROW_SUMS},
};

static bool needsReturnValues(const TraceSite *site) {
    return site->isResultUsed && !site->isCasLoop;
}

// Whether a strategy would replace the atomic within the program's kernel, and so keep its block
// size and active lanes, instead of replacing the kernel.
static bool isChangedInPlace(const TraceSite *site) {
    return needsReturnValues(site) || site->space == SPACE_SHARED;
}

static bool hasSparseWarps(const SiteReport *row) {
    return row->stats.lanesPerRequest < MIN_DENSE_LANE_COUNT;
}

bool StrategySearch_supportsSite(const SiteReport *row) {
    const TraceSite *site = row->site;
    // With full warps of indices, aggregation would gain more than it can in the program.
    if (isChangedInPlace(site) && hasSparseWarps(row) && row->stats.distinctCount > 1)
        return false;
    bool hasSameInstruction;
    const Point point = SiteIndices_getInstruction(site, &hasSameInstruction);
    return site->addressCount > 0 && hasSameInstruction && point.op != OP_EXCH &&
           point.op != OP_INC && (site->space == SPACE_GLOBAL || site->space == SPACE_SHARED);
}

// Returns `point` with the timing, operand and index width that `advise` would use.
static Point applyAdviseDefaults(Point point) {
    Sweep sweep = {0};
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (!Point_hasDefaultValue(&point, id))
            ValueList_addUnique(&sweep.values[id], Point_getValue(&point, id));
    Workload_applyDefaults(&sweep, NULL, false);
    point = Workload_getPoint(&sweep);
    Sweep_free(&sweep);
    return point;
}

static Point createBaseline(const SiteReport *row, const SiteIndices *siteIndices,
                            uint32_t maxWarps) {
    // The worker dereferences this pointer, so it cannot be allocated after the fork.
    static char emptyText[] = "";
    static const InputFile siteFile = {.path = emptyText, .selection = emptyText};
    Point point =
        needsReturnValues(row->site) ? siteIndices->point : applyAdviseDefaults(siteIndices->point);
    point.indices = &siteFile;
    point.warps = maxWarps;
    if (!isChangedInPlace(row->site))
        return point;
    const uint32_t warpsPerBlock = TraceLaunch_getWarpsPerBlock(row->launch);
    const uint32_t blocksPerSm = maxWarps / warpsPerBlock;
    point.block = warpsPerBlock * TRACE_WARP_SIZE;
    point.warps = (uint32_t)fmin(blocksPerSm, MIN_BLOCK_LIMIT) * warpsPerBlock;
    // In shared memory, a literal 1 changes the instruction.
    if (point.space == SPACE_SHARED && point.kernel != KERNEL_NAIVE)
        point.operand = OPERAND_RANDOM;
    // Indices fill every lane, so a generated pattern replaces those of a single counter.
    if (hasSparseWarps(row)) {
        point.indices = NULL;
        point.conflict = 100;
        point.lanes = siteIndices->laneCount;
        point.updates = (uint32_t)siteIndices->indices.count;
    }
    return point;
}

static WorkloadClass classifyWorkload(const TraceSite *site, const Point *point) {
    if (needsReturnValues(site))
        return FOR_RETURN_VALUES;
    if (!Point_requiresCall(point) || Point_getStrategyUnsupportedReason(point))
        return FOR_OTHERS;
    return point->width == 1 ? FOR_SCALAR_SUMS : FOR_ROW_SUMS;
}

PointList StrategySearch_listPoints(const SiteReport *row, const SiteIndices *siteIndices,
                                    uint32_t maxWarps) {
    const Point baseline = createBaseline(row, siteIndices, maxWarps);
    PointList points = {0};
    PointList_append(&points, baseline);
    for (size_t i = 0; i < ARRAY_SIZE(CANDIDATES); i++) {
        Point point = baseline;
        point.kernel = CANDIDATES[i].kernel;
        point.copies = CANDIDATES[i].copies;
        if (CANDIDATES[i].workloadClasses & classifyWorkload(row->site, &baseline))
            PointList_append(&points, point);
    }
    return points;
}

// The time for all of the site's updates, including those of unrecorded blocks.
static double computeLaunchUs(const SiteReport *row, size_t indexCount, const Result *result) {
    const double elementCount = (double)indexCount * result->point.width *
                                (double)row->site->updateCount / (double)row->site->addressCount;
    return elementCount / result->gops * 1e-3;
}

// The time of direct atomics. The baseline can be slower than the program, most of all if it has a
// CAS loop where the program updates one half of a pair, so the program's time limits it.
static double computeDirectUs(const SiteReport *row, size_t indexCount, const Result *baseline) {
    bool hasSameInstruction;
    if (baseline->point.type != SiteIndices_getInstruction(row->site, &hasSameInstruction).type)
        return isnan(row->comparableKernelUs) ? row->replayUs : row->comparableKernelUs;
    return fmin(computeLaunchUs(row, indexCount, baseline), row->comparableKernelUs);
}

// Sorts by descending throughput, with unknown throughputs last.
static int compareByThroughput(const void *left, const void *right) {
    const double a = fmax(0, ((const Result *)left)->gops),
                 b = fmax(0, ((const Result *)right)->gops);
    return (a < b) - (a > b);
}

// Returns what `advise` would recommend among `results`, or NULL.
static const Result *findBestResult(ResultList *results, KernelId baselineKernel) {
    unsigned traits[ARRAY_SIZE(CANDIDATES) + 1] = {0}; // no candidate has a data race
    KernelRanking ranking = {
        .results = *results, .traits = traits, .baselineKernel = baselineKernel};
    qsort(results->items, results->count, sizeof(Result), compareByThroughput);
    for (size_t i = 0; i < results->count; i++)
        ValueList_addUnique(&ranking.kernels,
                            Point_getValue(&results->items[i].point, KNOB_KERNEL));
    const Result *best = Recommendation_create(&ranking).bestResult;
    ValueList_free(&ranking.kernels);
    return best;
}

void StrategySearch_selectBest(SiteReport *row, size_t indexCount, ResultList *results) {
    const Result baseline = results->items[0];
    if (!Autotune_isRanked(&baseline)) {
        SiteReport_appendNote(row, "no strategy was measured: %s", baseline.note);
        return;
    }
    for (const Result *result = results->items; result < results->items + results->count; result++)
        if (result->status == STATUS_FAILED)
            SiteReport_appendNote(row, "%s failed: %s", Point_getKernelName(&result->point),
                                  result->note);
    const Result *best = findBestResult(results, baseline.point.kernel);
    const double bestUs = best ? computeLaunchUs(row, indexCount, best) : NAN;
    const double gain = computeDirectUs(row, indexCount, &baseline) / bestUs;
    const bool isFaster = best && best->point.kernel != baseline.point.kernel && gain > MIN_SPEEDUP;
    snprintf(row->strategy, sizeof row->strategy, "%s",
             isFaster ? Point_getKernelName(&best->point) : "none");
    if (!isFaster)
        return;
    if (best->point.copies != KNOB_AUTO)
        String_appendFormat(row->strategy, sizeof row->strategy, " --copies %u",
                            best->point.copies);
    row->strategyGain = gain;
    row->strategyUs = bestUs;
}
