#include "trace/site_indices.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "config/element_type.h"
#include "indices/nearest_knobs.h"
#include "trace/launch_occupancy.h"
#include "trace/site_rows.h"
#include "util/integer.h"
#include "util/memory.h"

#define APPEND(buffer, ...) String_appendFormat(buffer, sizeof(buffer), __VA_ARGS__)

enum {
    ALLOCATION_ALIGNMENT = 256,     // of cudaMalloc
    MAX_CONTIGUOUS_BYTES = 1 << 30, // in a larger address range, unused chunks are removed
    INITIAL_CHUNK_BYTES = 2 << 20,
};

// Returns the enumerator of the choice knob `id` that is named `name`, or -1.
static int findChoice(KnobId id, const char *name) {
    const Knob *knob = Knob_get(id);
    const size_t index = String_findIndex(name, knob->valueNames, knob->valueNameCount);
    return index < knob->valueNameCount ? (int)index : -1;
}

// Returns a type of at most `site->accessBytes`, for a site whose type is not a value of --type.
static ElementType getSubstituteType(const TraceSite *site) {
    const uint32_t size = site->accessBytes;
    if (strcmp(site->type, "f32") == 0 && size >= 8)
        return size >= 16 ? TYPE_F32X4 : TYPE_F32X2;
    if (strncmp(site->type, "bf16", 4) == 0 && size >= 4)
        return TYPE_BF16X2;
    if (strncmp(site->type, "f16", 3) == 0 && size >= 4)
        return TYPE_F16X2;
    return size >= 16 ? TYPE_U128 : size >= 8 ? TYPE_U64 : size >= 4 ? TYPE_U32 : TYPE_F16;
}

// In shared memory, the compiler generates the CAS loop of a `red` that has no instruction.
static KernelId getKernel(const TraceSite *site) {
    if (site->isCasLoop)
        return site->space == SPACE_SHARED ? KERNEL_RED : KERNEL_CAS;
    return strstr(site->instruction, "POPC") ? KERNEL_NAIVE
           : site->isResultUsed              ? KERNEL_ATOM
                                             : KERNEL_RED;
}

Point SiteIndices_getInstruction(const TraceSite *site, bool *hasSameInstruction) {
    Point point = Point_createDefault();
    point.kernel = getKernel(site);
    point.space = site->space;
    point.scope = site->space == SPACE_SHARED ? SCOPE_DEVICE : site->scope;
    // The bitwise operations and exch have untyped forms, such as b32.
    const bool isUntyped = site->type[0] == 'b' && site->type[1] != 'f';
    const int op = findChoice(KNOB_OP, site->op);
    const int type =
        findChoice(KNOB_TYPE, isUntyped ? String_format("u%s", site->type + 1).text : site->type);
    point.type = type < 0 ? TYPE_U32 : (ElementType)type;
    const bool hasSameType = type >= 0 && Element_getInfo(&point).sizeBytes == site->accessBytes;
    // A lane of a bulk reduction updates several elements.
    const bool dividesAccess = type >= 0 && type != TYPE_F32 &&
                               Element_getInfo(&point).sizeBytes < site->accessBytes &&
                               site->accessBytes >= 8;
    if (!hasSameType && !dividesAccess)
        point.type = getSubstituteType(site);
    point.op = op >= 0 ? (Op)op : point.type == TYPE_U128 ? OP_EXCH : OP_ADD;
    *hasSameInstruction = op >= 0 && hasSameType;
    return point;
}

// Divides the rows and their pitch until the knobs can express them, and sets width and stride.
// Padding that is not a multiple of the width is dropped.
static void setRowKnobs(Point *point, RowLayout *layout, ShortString *notes) {
    const uint32_t elementsPerLane =
        (1U << layout->elementShift) / Element_getInfo(point).sizeBytes;
    const uint64_t maxWidth = (uint64_t)Knob_get(KNOB_WIDTH)->max / elementsPerLane;
    point->stride = 1;
    if (layout->pitch % layout->width && layout->width <= maxWidth) {
        APPEND(notes->text, "; without the padding to %" PRIu64 " elements per row",
               layout->pitch * elementsPerLane);
    } else {
        const uint64_t width =
            Integer_findLargestDivisor(Integer_computeGcd(layout->width, layout->pitch), maxWidth);
        if (width == layout->width)
            point->stride = (uint32_t)Integer_findLargestDivisor(
                layout->pitch / width, (uint64_t)Knob_get(KNOB_STRIDE)->max);
        layout->width = width;
        layout->pitch = width * point->stride;
        layout->phase %= layout->pitch;
    }
    point->width = (uint32_t)layout->width * elementsPerLane;
}

// The trace does not record where the array starts. This returns the best-aligned row at or shortly
// before `firstRowAddress`, so that the indices keep the alignment with the smallest --offset.
static uint64_t findBaseAddress(uint64_t firstRowAddress, uint64_t pitchBytes) {
    uint64_t base = firstRowAddress, address = firstRowAddress;
    for (unsigned i = 0; i < ALLOCATION_ALIGNMENT && address >= pitchBytes; i++) {
        address -= pitchBytes;
        if (address % ALLOCATION_ALIGNMENT < base % ALLOCATION_ALIGNMENT)
            base = address;
    }
    return base;
}

static int compareChunks(const void *leftItem, const void *rightItem) {
    const uint64_t left = *(const uint64_t *)leftItem, right = *(const uint64_t *)rightItem;
    return (left > right) - (left < right);
}

// Writes the distinct values of `rows[i] >> shift` to `chunks` in ascending order, and returns
// their count. `chunks` has capacity for `rowCount` values.
static size_t listChunks(const uint64_t *rows, size_t rowCount, unsigned shift, uint64_t *chunks) {
    enum { CACHE_SIZE = 1 << 16 };
    uint64_t *recentChunks = Memory_allocZeroed(CACHE_SIZE, sizeof *recentChunks); // each plus 1
    size_t candidateCount = 0, chunkCount = 0;
    for (size_t i = 0; i < rowCount; i++) {
        const uint64_t chunk = rows[i] >> shift;
        if (recentChunks[chunk % CACHE_SIZE] != chunk + 1)
            chunks[candidateCount++] = chunk;
        recentChunks[chunk % CACHE_SIZE] = chunk + 1;
    }
    free(recentChunks);
    qsort(chunks, candidateCount, sizeof *chunks, compareChunks);
    for (size_t i = 0; i < candidateCount; i++)
        if (!chunkCount || chunks[i] != chunks[chunkCount - 1])
            chunks[chunkCount++] = chunks[i];
    return chunkCount;
}

// Renumbers `rows` so that the chunks with an update are adjacent, as for a site that updates
// several allocations. Chunks are as large as the limit on indices allows.
static bool removeUnusedChunks(SiteIndices *result, uint64_t *rows, size_t rowCount) {
    if (!(result->chunks = Memory_allocLarge(rowCount * sizeof *result->chunks)))
        return false;
    const uint64_t maxRowCount = INDICES_MAX_VALUE / (result->point.width * result->point.stride);
    unsigned shift = 0;
    while (result->pitchBytes < (uint64_t)INITIAL_CHUNK_BYTES >> shift)
        shift++;
    size_t chunkCount;
    while ((chunkCount = listChunks(rows, rowCount, shift, result->chunks)) > maxRowCount >>
               shift &&
           shift > 0)
        shift /= 2;
    result->chunkShift = shift;
    for (size_t i = 0; i < rowCount; i++) {
        const uint64_t *chunk = bsearch(&(uint64_t){rows[i] >> shift}, result->chunks, chunkCount,
                                        sizeof *chunk, compareChunks);
        rows[i] = (uint64_t)(chunk - result->chunks) << shift | rows[i] % (UINT64_C(1) << shift);
    }
    return true;
}

// Converts `positions`, which it overwrites, to `result->indices`.
static bool setIndices(SiteIndices *result, uint64_t *positions, size_t rowCount,
                       const RowLayout *layout) {
    uint64_t minPosition = UINT64_MAX, maxPosition = 0;
    for (size_t i = 0; i < rowCount; i++) {
        minPosition = positions[i] < minPosition ? positions[i] : minPosition;
        maxPosition = positions[i] > maxPosition ? positions[i] : maxPosition;
    }
    const unsigned shift = layout->elementShift;
    result->pitchBytes = layout->pitch << shift;
    result->baseAddress = findBaseAddress(minPosition << shift, result->pitchBytes);
    result->point.offset = (uint32_t)(result->baseAddress % ALLOCATION_ALIGNMENT) /
                           Element_getInfo(&result->point).sizeBytes;
    const uint64_t basePosition = result->baseAddress >> shift, pitch = layout->pitch;
    for (size_t i = 0; i < rowCount; i++)
        positions[i] = pitch == 1 ? positions[i] - basePosition
                                  : Integer_divide(positions[i] - basePosition, pitch);
    Indices *indices = &result->indices;
    if (((maxPosition - basePosition) << shift > MAX_CONTIGUOUS_BYTES &&
         !removeUnusedChunks(result, positions, rowCount)) ||
        !(indices->items = Memory_allocLarge(rowCount * sizeof *indices->items)))
        return false;
    for (size_t i = 0; i < rowCount; i++)
        indices->items[i] = (uint32_t)positions[i];
    indices->count = rowCount;
    Indices_computeRangeAndHash(indices);
    return true;
}

static void writeSummary(SiteIndices *result, const TraceSite *site, const TraceLaunch *launch,
                         size_t siteNumber, const char *notes) {
    Indices *indices = &result->indices;
    const Point *point = &result->point;
    APPEND(indices->selection, "site=%zu%s", siteNumber, result->isSampled ? " sampled" : "");
    APPEND(indices->summary, "read %zu %s from site %zu of a trace: %s %s in %s memory, width %u",
           indices->count, indices->count == 1 ? "index" : "indices", siteNumber,
           Knob_getChoiceName(KNOB_OP, point->op), Knob_getChoiceName(KNOB_TYPE, point->type),
           Knob_getChoiceName(KNOB_SPACE, point->space), point->width);
    if (point->stride > 1)
        APPEND(indices->summary, ", stride %u", point->stride);
    if (point->offset)
        APPEND(indices->summary, ", offset %u", point->offset);
    if (result->isSampled)
        APPEND(indices->summary,
               "; sampled: %zu of %" PRIu64 " updates, from %" PRIu64 " of %" PRIu64 " blocks",
               site->addressCount, site->updateCount, launch->recordedBlockCount,
               TraceLaunch_getBlockCount(launch));
    APPEND(indices->summary, "%s%s", notes,
           result->chunks ? "; unused address ranges are removed" : "");
    String_sanitize(indices->summary);
}

static RowLayout inferRows(SiteIndices *result, AddressSequence *sequence, const TraceSite *site,
                           ShortString *notes) {
    Point *point = &result->point;
    RowLayout layout;
    if (SiteOrder_isPackedPair(site) &&
        SiteRows_unpackPairs(sequence, result->isSampled, &layout)) {
        point->type = Element_getInfo(point).scalarType;
        APPEND(notes->text, "; the program issues each update as %s with a zero half", site->type);
    } else {
        const unsigned elementShift = 31 - (unsigned)__builtin_clz(site->accessBytes | 2);
        layout = SiteRows_inferLayout(sequence, elementShift, result->isSampled);
    }
    setRowKnobs(point, &layout, notes);
    if (sequence->threadRunLength > 1)
        APPEND(notes->text,
               "; each thread makes %zu consecutive updates, so the program's warps are less "
               "coalesced than these",
               sequence->threadRunLength);
    return layout;
}

// The theoretical occupancy, limited by the size of the grid if the SM count is known.
static uint32_t computeWarpsPerSm(const TraceLaunch *launch) {
    DeviceLimits limits = DeviceLimits_getForArch(launch->arch);
    if (limits.maxWarpsPerSm == 64)
        limits.maxBlocksPerSm = 32;
    const double warpsPerBlock = TraceLaunch_getWarpsPerBlock(launch);
    double blocksPerSm = LaunchOccupancy_computeBlocksPerSm(launch, &limits);
    if (launch->smCount)
        blocksPerSm =
            fmin(blocksPerSm, ceil((double)TraceLaunch_getBlockCount(launch) / launch->smCount));
    return (uint32_t)(blocksPerSm * warpsPerBlock);
}

bool SiteIndices_create(SiteIndices *result, const Trace *trace, size_t siteIndex, SiteOrder order,
                        Error *error) {
    const TraceSite *site = &trace->sites[siteIndex];
    const TraceLaunch *launch = &trace->launches[site->launchIndex];
    *result = (SiteIndices){.isSampled = site->addressCount < site->updateCount};
    if (!site->addressCount)
        return FAIL(error, ERROR_USAGE, "site %zu has no recorded addresses", siteIndex + 1);
    ShortString notes = {""};
    result->point = SiteIndices_getInstruction(site, &result->hasSameInstruction);
    if (!result->hasSameInstruction)
        notes = String_format("; that op and type substitute for %s %s", site->op, site->type);
    AddressSequence sequence;
    bool ok = SiteOrder_listAddresses(&sequence, site, order);
    if (ok) {
        result->warpsPerSm = computeWarpsPerSm(launch);
        result->laneCount =
            (uint32_t)((sequence.count + sequence.requestCount / 2) / sequence.requestCount);
        const RowLayout layout = inferRows(result, &sequence, site, &notes);
        SiteRows_extractPositions(&sequence, &layout);
        ok = setIndices(result, sequence.addresses, sequence.count, &layout);
    }
    free(sequence.addresses);
    if (ok)
        writeSummary(result, site, launch, siteIndex + 1, notes.text);
    else
        SiteIndices_free(result);
    return ok || FAIL(error, ERROR_FAILED, "not enough memory for the %zu addresses of site %zu",
                      site->addressCount, siteIndex + 1);
}

Point SiteIndices_findNearestKnobs(const SiteIndices *site, const Indices *indices, SkewStats skew,
                                   Point point) {
    point = NearestKnobs_find(indices, skew, point);
    point.warps = site->warpsPerSm;
    point.lanes = site->laneCount;
    return point;
}

uint64_t SiteIndices_getAddress(const SiteIndices *siteIndices, uint32_t index) {
    const unsigned shift = siteIndices->chunkShift;
    const uint64_t row = siteIndices->chunks
                             ? siteIndices->chunks[index >> shift] << shift | index % (1U << shift)
                             : index;
    return siteIndices->baseAddress + row * siteIndices->pitchBytes;
}

void SiteIndices_free(SiteIndices *siteIndices) {
    Indices_free(&siteIndices->indices);
    free(siteIndices->chunks);
    *siteIndices = (SiteIndices){0};
}
