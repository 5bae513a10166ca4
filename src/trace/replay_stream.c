#include "trace/replay_stream.h"

#include <stdlib.h>
#include <string.h>

#include "indices/key_map.h"
#include "kernels/harness/site_replay_params.h"
#include "util/memory.h"

static const uint32_t OMITTED_BLOCK = UINT32_MAX;

typedef struct {
    uint64_t blockIndex;
    uint32_t warpMask;  // the warps that executed the site
    uint32_t firstWarp; // its number in the stream, or OMITTED_BLOCK
} BlockEntry;

typedef struct {
    const TraceSite *site;
    ReplayStream *stream;
    BlockEntry *blocks; // in order of first appearance
    size_t blockCount;
    uint32_t *requestBlocks; // for each request, an index in `blocks`
    KeyMap pages;            // numbers the pages in order of first appearance
} Packer;

static bool listBlocks(Packer *packer, Error *error) {
    const TraceSite *site = packer->site;
    KeyMap blockMap = {0};
    size_t capacity = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < site->requestCount; i++) {
        const TraceRequest *request = &site->requests[i];
        uint32_t *entryIndex = &packer->requestBlocks[i];
        ok = KeyMap_mapInteger(&blockMap, request->blockIndex, entryIndex, error);
        if (ok && *entryIndex >= packer->blockCount) {
            packer->blocks = Memory_growArray(packer->blocks, &capacity, packer->blockCount + 1,
                                              sizeof(BlockEntry));
            packer->blocks[packer->blockCount++] = (BlockEntry){request->blockIndex, 0, 0};
        }
        if (ok)
            packer->blocks[*entryIndex].warpMask |= 1U << request->warpIndex;
    }
    KeyMap_free(&blockMap);
    return ok;
}

static int compareBlocks(const void *left, const void *right) {
    const uint64_t a = (*(BlockEntry *const *)left)->blockIndex,
                   b = (*(BlockEntry *const *)right)->blockIndex;
    return (a > b) - (a < b);
}

// Sets the stream's shape, and `firstWarp` of every block.
static void selectBlocks(Packer *packer, size_t maxRequests) {
    ReplayStream *stream = packer->stream;
    BlockEntry **sortedBlocks = Memory_allocZeroed(packer->blockCount, sizeof(BlockEntry *));
    size_t activeWarpCount = 0;
    for (size_t i = 0; i < packer->blockCount; i++) {
        const uint32_t warpCount = (uint32_t)__builtin_popcount(packer->blocks[i].warpMask);
        stream->warpsPerBlock =
            warpCount > stream->warpsPerBlock ? warpCount : stream->warpsPerBlock;
        activeWarpCount += warpCount;
        sortedBlocks[i] = &packer->blocks[i];
    }
    qsort(sortedBlocks, packer->blockCount, sizeof(BlockEntry *), compareBlocks);
    const size_t paddedRequestCount =
        packer->site->requestCount + packer->blockCount * stream->warpsPerBlock - activeWarpCount;
    const size_t blockInterval = (paddedRequestCount + maxRequests - 1) / maxRequests;
    for (size_t i = 0; i < packer->blockCount; i++)
        sortedBlocks[i]->firstWarp =
            i % blockInterval ? OMITTED_BLOCK : stream->blockCount++ * stream->warpsPerBlock;
    free(sortedBlocks);
}

// Returns the number in the stream of the warp that made a request, or OMITTED_BLOCK.
static uint32_t getWarpNumber(const Packer *packer, size_t requestIndex) {
    const BlockEntry *block = &packer->blocks[packer->requestBlocks[requestIndex]];
    const uint32_t earlierWarps =
        block->warpMask & ((1U << packer->site->requests[requestIndex].warpIndex) - 1);
    return block->firstWarp == OMITTED_BLOCK
               ? OMITTED_BLOCK
               : block->firstWarp + (uint32_t)__builtin_popcount(earlierWarps);
}

static void computeWarpStarts(Packer *packer, uint32_t warpCount) {
    uint32_t *starts = Memory_allocZeroed(warpCount + 1, sizeof *starts);
    for (size_t i = 0; i < packer->site->requestCount; i++) {
        const uint32_t warp = getWarpNumber(packer, i);
        if (warp != OMITTED_BLOCK)
            starts[warp + 1]++;
    }
    starts[0] = warpCount;
    for (uint32_t warp = 0; warp < warpCount; warp++)
        starts[warp + 1] = starts[warp] + (starts[warp + 1] ? starts[warp + 1] - 1 : 0);
    packer->stream->warpStarts = starts;
    packer->stream->requestCount = starts[warpCount];
}

static bool packRequest(Packer *packer, uint32_t laneMask, const uint64_t *addresses,
                        uint32_t *elements, Error *error) {
    ReplayStream *stream = packer->stream;
    const uint32_t accessBytes = packer->site->accessBytes;
    const unsigned elementShift = (unsigned)__builtin_ctz(accessBytes);
    uint64_t page = UINT64_MAX;
    uint32_t pageNumber = 0;
    for (; laneMask; laneMask &= laneMask - 1, stream->updateCount++) {
        const uint64_t address = *addresses++;
        if (address / REPLAY_PAGE_BYTES != page) {
            page = address / REPLAY_PAGE_BYTES;
            if (!KeyMap_mapInteger(&packer->pages, page, &pageNumber, error))
                return false;
        }
        const uint64_t element =
            ((uint64_t)pageNumber * REPLAY_PAGE_BYTES + address % REPLAY_PAGE_BYTES) >>
            elementShift;
        if (element >= REPLAY_INACTIVE_LANE)
            return FAIL(error, ERROR_UNSUPPORTED, "the addresses span more than 2^32 elements");
        if (address & (accessBytes - 1))
            return FAIL(error, ERROR_UNSUPPORTED, "an address is not aligned to %u bytes",
                        accessBytes);
        elements[__builtin_ctz(laneMask)] = (uint32_t)element;
        stream->minElement = element < stream->minElement ? (uint32_t)element : stream->minElement;
        stream->maxElement = element > stream->maxElement ? (uint32_t)element : stream->maxElement;
    }
    return true;
}

static bool packRequests(Packer *packer, uint32_t warpCount, Error *error) {
    const TraceSite *site = packer->site;
    ReplayStream *stream = packer->stream;
    const size_t byteCount = (size_t)stream->requestCount * TRACE_WARP_SIZE * sizeof(uint32_t);
    stream->elements = memset(Memory_exitIfNull(Memory_allocLarge(byteCount)), 0xff, byteCount);
    uint32_t *packedCounts = Memory_allocZeroed(warpCount, sizeof *packedCounts);
    const uint64_t *addresses = site->addresses;
    bool ok = true;
    for (size_t i = 0; ok && i < site->requestCount; i++) {
        const uint32_t warp = getWarpNumber(packer, i);
        if (warp != OMITTED_BLOCK) {
            const uint32_t packedCount = packedCounts[warp]++;
            const size_t position = packedCount ? stream->warpStarts[warp] + packedCount - 1 : warp;
            ok = packRequest(packer, site->requests[i].laneMask, addresses,
                             stream->elements + position * TRACE_WARP_SIZE, error);
        }
        addresses += TraceRequest_countLanes(&site->requests[i]);
    }
    free(packedCounts);
    return ok;
}

static bool packSite(Packer *packer, size_t maxRequests, Error *error) {
    if (!listBlocks(packer, error))
        return false;
    selectBlocks(packer, maxRequests);
    const uint32_t warpCount = packer->stream->blockCount * packer->stream->warpsPerBlock;
    computeWarpStarts(packer, warpCount);
    if (packer->stream->requestCount > 2 * maxRequests)
        return FAIL(error, ERROR_UNSUPPORTED, "%u blocks make %u requests; the limit is %zu",
                    packer->stream->blockCount, packer->stream->requestCount, 2 * maxRequests);
    return packRequests(packer, warpCount, error);
}

bool ReplayStream_create(ReplayStream *stream, const TraceSite *site, size_t maxRequests,
                         Error *error) {
    *stream = (ReplayStream){.minElement = UINT32_MAX};
    if (site->addressCount == 0)
        return FAIL(error, ERROR_UNSUPPORTED, "no recorded block executed it");
    if (site->accessBytes & (site->accessBytes - 1))
        return FAIL(error, ERROR_UNSUPPORTED, "no atomic accesses %u bytes", site->accessBytes);
    Packer packer = {site, stream,
                     .requestBlocks = Memory_allocZeroed(site->requestCount, sizeof(uint32_t))};
    const bool ok = packSite(&packer, maxRequests, error);
    free(packer.blocks);
    free(packer.requestBlocks);
    KeyMap_free(&packer.pages);
    if (!ok)
        ReplayStream_free(stream);
    return ok;
}

void ReplayStream_free(ReplayStream *stream) {
    free(stream->elements);
    free(stream->warpStarts);
    *stream = (ReplayStream){0};
}
