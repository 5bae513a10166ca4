#include "trace/site_rows.h"

#include <math.h>
#include <stdlib.h>

#include "util/integer.h"
#include "util/memory.h"

enum { HALF_SHIFT = 1, PAIR_SHIFT = 2 };

// The first position that was added, and the greatest common divisor of the others' distances to
// it.
typedef struct {
    bool hasOrigin;
    uint64_t origin, period;
} Lattice;

static void addToLattice(Lattice *lattice, uint64_t position) {
    if (!lattice->hasOrigin)
        *lattice = (Lattice){true, position, 0};
    lattice->period = Integer_computeGcd(position > lattice->origin ? position - lattice->origin
                                                                    : lattice->origin - position,
                                         lattice->period);
}

// Wherever the sequence does not continue with the next element, one row ends and another starts.
// With `ignoresGaps`, that is not assumed at a gap or at either end of the sequence.
static RowLayout fitLayout(const AddressSequence *sequence, unsigned shift, bool ignoresGaps) {
    const RowLayout scalarLayout = {shift, 1, 1, 0, false};
    const uint64_t *addresses = sequence->addresses;
    Lattice starts = {0}, ends = {0};
    size_t runStart = 0, maxRunLength = 0;
    for (size_t i = 1; i <= sequence->count; i++) {
        const uint64_t end = (addresses[i - 1] >> shift) + 1;
        const bool isLast = i == sequence->count;
        const bool isGap = ignoresGaps && (isLast || addresses[i] & ADDRESS_FOLLOWS_GAP);
        if (!isLast && !isGap && addresses[i] >> shift == end)
            continue;
        if (!ignoresGaps || !(addresses[runStart] & ADDRESS_FOLLOWS_GAP))
            addToLattice(&starts, addresses[runStart] >> shift);
        if (!isGap)
            addToLattice(&ends, end);
        if (starts.period == 1 || ends.period == 1)
            return scalarLayout;
        maxRunLength = i - runStart > maxRunLength ? i - runStart : maxRunLength;
        runStart = i;
    }
    if (!starts.hasOrigin || !ends.hasOrigin || maxRunLength == sequence->count)
        return scalarLayout;
    uint64_t pitch = Integer_computeGcd(starts.period, ends.period);
    if (!pitch) // every update is to one row
        pitch = ends.origin > starts.origin ? ends.origin - starts.origin : 1;
    uint64_t width = (ends.origin % pitch + pitch - starts.origin % pitch - 1) % pitch + 1;
    if (maxRunLength > width) // a run crosses the supposed padding
        width = pitch = Integer_computeGcd(width, pitch);
    return (RowLayout){shift, width, pitch, starts.origin % pitch, ignoresGaps};
}

// Counts the addresses in the first column, and stores their positions in `positions` unless it is
// NULL. `positions` may be `sequence->addresses`.
static size_t findRows(const AddressSequence *sequence, const RowLayout *layout,
                       uint64_t *positions) {
    size_t rowCount = 0;
    uint64_t nextPosition = UINT64_MAX, remainder = 0; // `nextPosition` modulo the pitch
    for (size_t i = 0; i < sequence->count; i++) {
        const uint64_t position = sequence->addresses[i] >> layout->elementShift;
        if (layout->pitch > 1 && position != nextPosition)
            remainder = position % layout->pitch;
        if (remainder == layout->phase && positions)
            positions[rowCount] = position;
        rowCount += remainder == layout->phase;
        nextPosition = position + 1;
        remainder = remainder + 1 == layout->pitch ? 0 : remainder + 1;
    }
    return rowCount;
}

RowLayout SiteRows_inferLayout(const AddressSequence *sequence, unsigned elementShift,
                               bool isSampled) {
    const RowLayout exact = fitLayout(sequence, elementShift, false);
    if (!isSampled && sequence->requestCount * TRACE_WARP_SIZE < sequence->count + TRACE_WARP_SIZE)
        return exact;
    const RowLayout partial = fitLayout(sequence, elementShift, true);
    if (partial.width <= exact.width)
        return exact;
    // Incomplete rows are acceptable if whole rows give about the same number of updates.
    const double ratio = (double)findRows(sequence, &partial, NULL) * (double)partial.width /
                         (double)sequence->count;
    return fabs(log(ratio)) < log(isSampled ? 2 : 1.01) ? partial : exact;
}

void SiteRows_extractPositions(AddressSequence *sequence, const RowLayout *layout) {
    uint64_t *addresses = sequence->addresses;
    if (layout->hasPartialRows) {
        sequence->count = findRows(sequence, layout, addresses);
        return;
    }
    const size_t width = layout->width, rowCount = sequence->count / width;
    const unsigned shift = layout->elementShift;
    for (size_t i = 0; i < rowCount; i++)
        addresses[i] = addresses[i * width] >> shift;
    sequence->count = rowCount;
}

// In a row of 16-bit elements each pair occurs twice, for its low and then its high half. A pair
// that occurs once is the high half at the start of a row, or the low half at the end of one.
static void selectHalves(const AddressSequence *sequence, uint64_t *halves) {
    const uint64_t *addresses = sequence->addresses;
    bool isHigh = true;
    for (size_t i = 0; i < sequence->count; i++) {
        const uint64_t pair = addresses[i] >> PAIR_SHIFT;
        const bool followsLowHalf = !isHigh && addresses[i - 1] >> PAIR_SHIFT == pair;
        isHigh = followsLowHalf ||
                 (i + 1 < sequence->count && addresses[i + 1] >> PAIR_SHIFT == pair + 1);
        halves[i] = pair << PAIR_SHIFT | (uint64_t)isHigh << HALF_SHIFT |
                    (addresses[i] & ADDRESS_FOLLOWS_GAP);
    }
}

bool SiteRows_unpackPairs(AddressSequence *sequence, bool isSampled, RowLayout *layout) {
    AddressSequence halves = *sequence;
    if ((halves.addresses = Memory_allocLarge(halves.count * sizeof *halves.addresses))) {
        selectHalves(sequence, halves.addresses);
        const RowLayout rows = SiteRows_inferLayout(&halves, HALF_SHIFT, isSampled);
        // Rows of 2 are also what the updates of one whole pair look like.
        if (rows.width > 2 || (rows.width == 2 && sequence->hasSplitRequests)) {
            free(sequence->addresses);
            *sequence = halves;
            *layout = rows;
            return true;
        }
        free(halves.addresses);
    }
    if (sequence->hasSplitRequests)
        *layout = SiteRows_inferLayout(sequence, HALF_SHIFT, isSampled);
    return sequence->hasSplitRequests;
}
