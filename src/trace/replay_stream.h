// Packs the requests of a site into the arrays that kernels/harness/site_replay.cu reads.
#pragma once

#include "trace/trace.h"

enum { REPLAY_MAX_REQUESTS = 1 << 21 };

// A stream has the blocks that executed the site, in grid order, and in each block the warps that
// did. Warp w of block b is number b * warpsPerBlock + w. Its first request is request number w
// too, so that a short warp waits for only one load. Its other requests are in program order from
// warpStarts[w] up to warpStarts[w + 1].
typedef struct {
    // 32 for each request: the lane's index in the table, or REPLAY_INACTIVE_LANE. The table has
    // elements of TraceSite.accessBytes, and each keeps its address modulo REPLAY_PAGE_BYTES.
    uint32_t *elements;
    uint32_t *warpStarts; // blockCount * warpsPerBlock + 1 entries
    uint32_t blockCount, warpsPerBlock, requestCount;
    uint32_t minElement, maxElement;
    uint64_t updateCount; // active lanes; below TraceSite.addressCount if blocks were left out
} ReplayStream;

enum { REPLAY_PAGE_BYTES = 2 << 20 };

// Uses every n-th block if the stream would have more than about `maxRequests`. Fails with
// ERROR_UNSUPPORTED if the site has no addresses, misaligned ones, or too many.
bool ReplayStream_create(ReplayStream *stream, const TraceSite *site, size_t maxRequests,
                         Error *error);
void ReplayStream_free(ReplayStream *stream);
