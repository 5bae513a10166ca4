// A step is one execution of the site by a warp, numbered within that warp. The sequence is a loop
// nest over blocks, warps and lanes, with the steps divided among its levels. The span of a level
// is the number of consecutive steps that one lane, warp or block completes before the next one
// starts:
//
//     Kernel                               Lane   Warp   Block
//     grid-stride loop                     1      1      1
//     one tile per block                   1      1      all
//     one row of 128 elements per warp     1      4      4
//     tile with 4 elements per thread      4      4      all
#include "trace/site_order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/harness/address_pattern.h"
#include "util/memory.h"

enum {
    SAMPLE_COUNT = 4096,     // transitions that are sampled to compare two spans
    MAX_UNROLLED_STEPS = 16, // the most steps that an unrolled tile is assumed to have
};

static const uint64_t NO_ADDRESS = UINT64_MAX;

typedef struct {
    uint64_t warpKey; // the block index, then the warp index
    // One request, or two with disjoint lanes. The offsets are in Schedule.addresses.
    uint32_t laneMasks[2], addressOffsets[2];
} Step;

typedef struct {
    const Step *steps;
    size_t stepCount;
    uint64_t blockIndex;
} Warp;

typedef struct {
    uint64_t index;
    const Warp *warps;
    size_t warpCount, stepCount; // `stepCount` is the maximum over the warps
} Block;

typedef enum { LEVEL_LANE, LEVEL_WARP, LEVEL_BLOCK, LEVEL_COUNT } Level;

typedef struct {
    const TraceSite *site;
    const uint64_t *addresses; // the site's, or `alignedAddresses`
    uint64_t *alignedAddresses;
    Step *steps;
    Warp *warps;
    Block *blocks;
    size_t stepCount, warpCount, blockCount, maxStepCount;
    size_t spans[LEVEL_COUNT]; // each is a multiple of the previous one
} Schedule;

static size_t getMin(size_t left, size_t right) {
    return left < right ? left : right;
}

static size_t getMax(size_t left, size_t right) {
    return left > right ? left : right;
}

static uint64_t getBlockIndex(const Step *step) {
    return step->warpKey / TRACE_WARP_SIZE;
}

// The number of lanes in `laneMask` that precede `lane`.
static unsigned getLaneRank(uint32_t laneMask, unsigned lane) {
    return laneMask == UINT32_MAX ? lane
                                  : (unsigned)__builtin_popcount(laneMask & ((1U << lane) - 1));
}

// A stable radix sort of `schedule->steps` by Step.warpKey.
static bool sortSteps(Schedule *schedule) {
    enum { DIGIT_BITS = 11, DIGIT_COUNT = 1 << DIGIT_BITS };
    uint64_t keyBits = 0;
    for (size_t i = 0; i < schedule->stepCount; i++)
        keyBits |= schedule->steps[i].warpKey;
    Step *output = Memory_allocLarge(schedule->stepCount * sizeof *output);
    if (!output)
        return false;
    for (unsigned shift = 0; shift < 64 && keyBits >> shift; shift += DIGIT_BITS) {
        Step *input = schedule->steps;
        size_t starts[DIGIT_COUNT + 1] = {0};
        for (size_t i = 0; i < schedule->stepCount; i++)
            starts[(input[i].warpKey >> shift) % DIGIT_COUNT + 1]++;
        for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < schedule->stepCount; i++)
            output[starts[(input[i].warpKey >> shift) % DIGIT_COUNT]++] = input[i];
        schedule->steps = output;
        output = input;
    }
    free(output);
    return true;
}

static bool listSteps(Schedule *schedule) {
    const TraceSite *site = schedule->site;
    if (!(schedule->steps = Memory_allocLarge(site->requestCount * sizeof(Step))))
        return false;
    uint32_t addressOffset = 0;
    schedule->stepCount = site->requestCount;
    for (size_t i = 0; i < site->requestCount; i++) {
        const TraceRequest *request = &site->requests[i];
        schedule->steps[i] = (Step){request->blockIndex * TRACE_WARP_SIZE + request->warpIndex,
                                    {request->laneMask},
                                    {addressOffset}};
        addressOffset += TraceRequest_countLanes(request);
    }
    return sortSteps(schedule);
}

// Merges each two consecutive requests of a warp that have disjoint lanes: they are the branches of
// one iteration. Returns whether that applied to most of the requests.
static bool mergeSplitRequests(Schedule *schedule) {
    const size_t requestCount = schedule->stepCount;
    schedule->stepCount = 0;
    for (size_t i = 0; i < requestCount; i++) {
        Step step = schedule->steps[i];
        const Step *next = &schedule->steps[i + 1];
        if (i + 1 < requestCount && next->warpKey == step.warpKey &&
            !(next->laneMasks[0] & step.laneMasks[0])) {
            step.laneMasks[1] = next->laneMasks[0];
            step.addressOffsets[1] = next->addressOffsets[0];
            i++;
        }
        schedule->steps[schedule->stepCount++] = step;
    }
    return 4 * (requestCount - schedule->stepCount) > requestCount;
}

// The lanes of a CAS loop diverge, and some start their next iteration before others do. This
// replaces each warp's steps so that step k has execution number k of every lane.
static bool alignLanes(Schedule *schedule) {
    const Step *requests = schedule->steps, *end = requests + schedule->stepCount;
    Step *steps = Memory_allocLarge(schedule->stepCount * sizeof *steps);
    uint64_t *addresses = Memory_allocLarge(schedule->site->addressCount * sizeof *addresses);
    schedule->alignedAddresses = addresses;
    if (!steps || !addresses) {
        free(steps);
        return false;
    }
    size_t stepCount = 0;
    uint32_t addressOffset = 0;
    for (const Step *first = requests, *last = first; first < end; first = last) {
        size_t counts[TRACE_WARP_SIZE] = {0}, nextSteps[TRACE_WARP_SIZE];
        for (; last < end && last->warpKey == first->warpKey; last++)
            for (uint32_t mask = last->laneMasks[0]; mask; mask &= mask - 1)
                counts[__builtin_ctz(mask)]++;
        for (unsigned lane = 0; lane < TRACE_WARP_SIZE; lane++)
            nextSteps[lane] = stepCount;
        for (size_t k = 0;; k++) {
            uint32_t laneMask = 0;
            for (unsigned lane = 0; lane < TRACE_WARP_SIZE; lane++)
                laneMask |= (uint32_t)(counts[lane] > k) << lane;
            if (!laneMask)
                break;
            steps[stepCount++] = (Step){first->warpKey, {laneMask}, {addressOffset}};
            addressOffset += (uint32_t)__builtin_popcount(laneMask);
        }
        for (const Step *request = first; request < last; request++) {
            const uint64_t *address = &schedule->addresses[request->addressOffsets[0]];
            for (uint32_t mask = request->laneMasks[0]; mask; mask &= mask - 1) {
                const unsigned lane = (unsigned)__builtin_ctz(mask);
                const Step *step = &steps[nextSteps[lane]++];
                addresses[step->addressOffsets[0] + getLaneRank(step->laneMasks[0], lane)] =
                    *address++;
            }
        }
    }
    free(schedule->steps);
    schedule->steps = steps;
    schedule->stepCount = stepCount;
    schedule->addresses = addresses;
    return true;
}

static bool groupSteps(Schedule *schedule) {
    const Step *steps = schedule->steps;
    size_t warpCount = 1;
    for (size_t i = 1; i < schedule->stepCount; i++)
        warpCount += steps[i].warpKey != steps[i - 1].warpKey;
    schedule->warps = calloc(warpCount, sizeof(Warp));
    schedule->blocks = calloc(warpCount, sizeof(Block));
    if (!schedule->warps || !schedule->blocks)
        return false;
    for (size_t i = 0; i < schedule->stepCount; i++) {
        if (!i || getBlockIndex(&steps[i]) != getBlockIndex(&steps[i - 1]))
            schedule->blocks[schedule->blockCount++] =
                (Block){getBlockIndex(&steps[i]), .warps = &schedule->warps[schedule->warpCount]};
        Block *block = &schedule->blocks[schedule->blockCount - 1];
        if (!i || steps[i].warpKey != steps[i - 1].warpKey) {
            schedule->warps[schedule->warpCount++] = (Warp){&steps[i], 0, block->index};
            block->warpCount++;
        }
        block->stepCount =
            getMax(block->stepCount, ++schedule->warps[schedule->warpCount - 1].stepCount);
        schedule->maxStepCount = getMax(schedule->maxStepCount, block->stepCount);
    }
    return true;
}

// Returns NO_ADDRESS for an inactive lane.
static inline uint64_t getAddress(const Schedule *schedule, const Step *step, unsigned lane) {
    const unsigned request = step->laneMasks[1] >> lane & 1;
    const uint32_t laneMask = step->laneMasks[request];
    if (!(laneMask >> lane & 1))
        return NO_ADDRESS;
    return schedule->addresses[step->addressOffsets[request] + getLaneRank(laneMask, lane)] &
           ~(uint64_t)ADDRESS_FOLLOWS_GAP;
}

// The address with which lane, warp or block number `unit` starts step `stepIndex`, or ends it if
// `isEnd`. Returns NO_ADDRESS if there is none.
static uint64_t getBoundaryAddress(const Schedule *schedule, Level level, size_t unit,
                                   size_t stepIndex, bool isEnd) {
    const Warp *warp =
        level == LEVEL_BLOCK
            ? &schedule->blocks[unit].warps[isEnd ? schedule->blocks[unit].warpCount - 1 : 0]
            : &schedule->warps[level == LEVEL_LANE ? unit / TRACE_WARP_SIZE : unit];
    if (stepIndex >= warp->stepCount)
        return NO_ADDRESS;
    const Step *step = &warp->steps[stepIndex];
    const uint32_t laneMask = step->laneMasks[0] | step->laneMasks[1];
    return getAddress(schedule, step,
                      level == LEVEL_LANE ? unit % TRACE_WARP_SIZE
                      : isEnd             ? 31 - (unsigned)__builtin_clz(laneMask)
                                          : (unsigned)__builtin_ctz(laneMask));
}

// Whether `unit` + 1 exists, and is in the same warp (for a lane) or block (for a warp).
static bool hasNextUnit(const Schedule *schedule, Level level, size_t unit) {
    if (level == LEVEL_LANE)
        return (unit + 1) % TRACE_WARP_SIZE != 0;
    if (level == LEVEL_BLOCK)
        return unit + 1 < schedule->blockCount;
    return unit + 1 < schedule->warpCount &&
           schedule->warps[unit].blockIndex == schedule->warps[unit + 1].blockIndex;
}

// Sampled transitions between consecutive addresses of the sequence, for one span of one level.
typedef struct {
    int8_t costs[SAMPLE_COUNT]; // the bits of the distance, in elements; -1 without an address
    // Indexed by whether the transition is to the next unit.
    size_t counts[2], equalAddressCounts[2];
} TransitionSample;

static int computeCost(uint64_t from, uint64_t to, uint32_t accessBytes) {
    if (to >= from && to - from <= accessBytes)
        return 0;
    return 64 - __builtin_clzll((to > from ? to - from : from - to) / accessBytes + 1);
}

static void sampleTransitions(TransitionSample *sample, const Schedule *schedule, Level level,
                              size_t span) {
    const size_t innerSpan = level == LEVEL_LANE ? 1 : schedule->spans[level - 1];
    const size_t unitCount = level == LEVEL_LANE   ? schedule->warpCount * TRACE_WARP_SIZE
                             : level == LEVEL_WARP ? schedule->warpCount
                                                   : schedule->blockCount;
    const size_t positionsPerUnit = (schedule->maxStepCount + innerSpan - 1) / innerSpan;
    const size_t positionCount = unitCount * positionsPerUnit;
    const size_t interval = (positionCount + SAMPLE_COUNT - 1) / SAMPLE_COUNT;
    *sample = (TransitionSample){0};
    memset(sample->costs, -1, sizeof sample->costs);
    for (size_t i = 0; i < SAMPLE_COUNT && i * interval < positionCount; i++) {
        const size_t position = i * interval + Hash_mix32((unsigned)i) % interval;
        const size_t unit = position / positionsPerUnit;
        const size_t endStep = (position % positionsPerUnit + 1) * innerSpan;
        if (unit >= unitCount || !hasNextUnit(schedule, level, unit))
            continue;
        const bool isNextUnit = endStep % span == 0 || endStep >= schedule->maxStepCount;
        const size_t lastStep = getMin(endStep, schedule->maxStepCount) - 1;
        const uint64_t from = getBoundaryAddress(schedule, level, unit, lastStep, true);
        const uint64_t to =
            getBoundaryAddress(schedule, level, unit + isNextUnit,
                               isNextUnit ? (endStep - 1) / span * span : endStep, false);
        if (from == NO_ADDRESS || to == NO_ADDRESS)
            continue;
        const bool isRepeat = to == getBoundaryAddress(schedule, level, unit, lastStep, false);
        sample->costs[i] =
            (int8_t)(isRepeat ? 0 : computeCost(from, to, schedule->site->accessBytes));
        sample->counts[isNextUnit]++;
        sample->equalAddressCounts[isNextUnit] += isRepeat;
    }
}

// Whether addresses repeat more often within a unit than between units. Each unit then has
// addresses of its own, such as a counter per thread, and their repetition is not a run in the
// input.
static bool hasPerUnitAddresses(const TransitionSample *sample) {
    const double withinCount = fmax(1, (double)sample->counts[0]);
    const double betweenCount = fmax(1, (double)sample->counts[1]);
    return (double)sample->equalAddressCounts[0] / withinCount -
               (double)sample->equalAddressCounts[1] / betweenCount >
           fmin(0.5, 0.05 + 1.5 / sqrt(betweenCount));
}

// A paired test: the total cost of `sample` must be 4 standard deviations below that of `other`.
static bool hasLowerCost(const TransitionSample *sample, const TransitionSample *other) {
    double sum = 0, sumOfSquares = 0;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        const int saving =
            sample->costs[i] < 0 || other->costs[i] < 0 ? 0 : other->costs[i] - sample->costs[i];
        sum += saving;
        sumOfSquares += saving * saving;
    }
    return sum > 4 * sqrt(sumOfSquares);
}

// Distinguishes tiles from a grid-stride loop without the addresses. The remainder of the input
// shortens only the last tile, but any number of the blocks of a grid-stride loop.
static bool hasTileShape(const Schedule *schedule) {
    size_t shortBlockCount = 0;
    for (size_t i = 0; i < schedule->blockCount; i++)
        shortBlockCount += schedule->blocks[i].stepCount < schedule->maxStepCount;
    return shortBlockCount ? shortBlockCount == 1 : schedule->maxStepCount <= MAX_UNROLLED_STEPS;
}

// Selects the span that puts consecutive addresses closest together.
static size_t inferSpan(const Schedule *schedule, Level level) {
    enum { SMALL_FACTOR = 8 };
    const size_t innerSpan = level == LEVEL_LANE ? 1 : schedule->spans[level - 1];
    const size_t fullFactor = (schedule->maxStepCount + innerSpan - 1) / innerSpan;
    const bool prefersFullSpan = level == LEVEL_BLOCK && hasTileShape(schedule);
    size_t bestFactor = 1;
    TransitionSample best, candidate;
    sampleTransitions(&best, schedule, level, innerSpan);
    for (size_t factor = 2; factor <= fullFactor; factor++) {
        const bool isPowerOfTwo = !(factor & (factor - 1));
        if (factor > SMALL_FACTOR && !isPowerOfTwo && fullFactor % factor)
            continue;
        sampleTransitions(&candidate, schedule, level, innerSpan * factor);
        const bool isBetter = prefersFullSpan && factor == fullFactor
                                  ? !hasLowerCost(&best, &candidate)
                                  : hasLowerCost(&candidate, &best);
        if (isBetter && !hasPerUnitAddresses(&candidate)) {
            best = candidate;
            bestFactor = factor;
        }
    }
    return innerSpan * bestFactor;
}

typedef struct {
    const Schedule *schedule;
    AddressSequence *sequence;
    uint64_t gapFlag; // for the next address
} SequenceWriter;

static void writeWarp(SequenceWriter *writer, const Warp *warp, size_t firstStep, size_t endStep) {
    const Schedule *schedule = writer->schedule;
    const size_t span = schedule->spans[LEVEL_LANE];
    const uint64_t secondRequestOffset = writer->sequence->hasSplitRequests ? 2 : 0;
    uint64_t *output = writer->sequence->addresses + writer->sequence->count;
    uint64_t gapFlag = writer->gapFlag;
    endStep = getMin(endStep, warp->stepCount);
    for (; firstStep < endStep; firstStep += span) {
        const Step *first = &warp->steps[firstStep];
        const Step *end = &warp->steps[getMin(firstStep + span, endStep)];
        if (span == 1 && first->laneMasks[0] == UINT32_MAX) {
            const uint64_t *addresses = &schedule->addresses[first->addressOffsets[0]];
            for (unsigned lane = 0; lane < TRACE_WARP_SIZE; lane++)
                output[lane] = addresses[lane] & ~(uint64_t)ADDRESS_FOLLOWS_GAP;
            output[0] |= gapFlag;
            output += TRACE_WARP_SIZE;
            gapFlag = 0;
            continue;
        }
        for (unsigned lane = 0; lane < TRACE_WARP_SIZE; lane++)
            for (const Step *step = first; step < end; step++) {
                const uint64_t address = getAddress(schedule, step, lane);
                if (address != NO_ADDRESS)
                    *output++ =
                        address | gapFlag | (step->laneMasks[1] >> lane & 1) * secondRequestOffset;
                gapFlag = address == NO_ADDRESS ? ADDRESS_FOLLOWS_GAP : 0;
            }
    }
    writer->gapFlag = gapFlag;
    writer->sequence->count = (size_t)(output - writer->sequence->addresses);
}

// Overwrites `blocks`: those that have no steps left are removed, so that the time stays linear if
// their step counts differ widely.
static void writeBlocks(SequenceWriter *writer, Block *blocks, size_t blockCount) {
    const size_t *spans = writer->schedule->spans;
    uint64_t nextBlockIndex = 0;
    for (size_t firstStep = 0; blockCount; firstStep += spans[LEVEL_BLOCK]) {
        size_t remainingCount = 0;
        for (size_t i = 0; i < blockCount; i++) {
            const Block block = blocks[i];
            const size_t endStep = getMin(firstStep + spans[LEVEL_BLOCK], block.stepCount);
            if (block.index != nextBlockIndex)
                writer->gapFlag = ADDRESS_FOLLOWS_GAP;
            nextBlockIndex = block.index + 1;
            for (size_t step = firstStep; step < endStep; step += spans[LEVEL_WARP])
                for (size_t warp = 0; warp < block.warpCount; warp++)
                    writeWarp(writer, &block.warps[warp], step, step + spans[LEVEL_WARP]);
            if (endStep < block.stepCount)
                blocks[remainingCount++] = block;
        }
        blockCount = remainingCount;
    }
}

bool SiteOrder_isPackedPair(const TraceSite *site) {
    return site->accessBytes == 4 &&
           (strcmp(site->type, "f16x2") == 0 || strcmp(site->type, "bf16x2") == 0);
}

bool SiteOrder_listAddresses(AddressSequence *sequence, const TraceSite *site, SiteOrder order) {
    Schedule schedule = {.site = site, .addresses = site->addresses};
    *sequence = (AddressSequence){0};
    bool ok = listSteps(&schedule) && (!site->isCasLoop || alignLanes(&schedule));
    if (ok && SiteOrder_isPackedPair(site))
        sequence->hasSplitRequests = mergeSplitRequests(&schedule);
    ok =
        ok && groupSteps(&schedule) &&
        (sequence->addresses = Memory_allocLarge(site->addressCount * sizeof *sequence->addresses));
    if (ok) {
        for (Level level = 0; level < LEVEL_COUNT; level++)
            schedule.spans[level] = level == LEVEL_LANE && order == SITE_ORDER_BY_REQUEST
                                        ? 1
                                        : inferSpan(&schedule, level);
        sequence->requestCount = schedule.stepCount;
        sequence->threadRunLength = schedule.spans[LEVEL_LANE];
        writeBlocks(&(SequenceWriter){&schedule, sequence, ADDRESS_FOLLOWS_GAP}, schedule.blocks,
                    schedule.blockCount);
    }
    free(schedule.alignedAddresses);
    free(schedule.steps);
    free(schedule.warps);
    free(schedule.blocks);
    return ok;
}
