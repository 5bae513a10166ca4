#include "trace/trace.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_THREADS_PER_BLOCK = 1024, MAX_GRID_Y_Z = 65535, MAX_ACCESS_BYTES = 16 };

void Trace_free(Trace *trace) {
    for (size_t i = 0; i < trace->launchCount; i++)
        free(trace->launches[i].kernelName);
    for (size_t i = 0; i < trace->siteCount; i++) {
        free(trace->sites[i].instruction);
        free(trace->sites[i].file);
        free(trace->sites[i].requests);
        free(trace->sites[i].addresses);
    }
    for (size_t i = 0; i < trace->omissionCount; i++) {
        free(trace->omissions[i].subject);
        free(trace->omissions[i].reason);
    }
    free(trace->command);
    free(trace->launches);
    free(trace->sites);
    free(trace->omissions);
    *trace = (Trace){0};
}

const TraceSite *Trace_findSite(const Trace *trace, size_t siteNumber, Error *error) {
    if (siteNumber >= 1 && siteNumber <= trace->siteCount)
        return &trace->sites[siteNumber - 1];
    if (trace->siteCount == 0)
        Error_set(error, ERROR_USAGE, "the trace has no sites");
    else
        Error_set(error, ERROR_USAGE, "no site %zu: the trace has sites 1 to %zu", siteNumber,
                  trace->siteCount);
    return NULL;
}

uint64_t TraceLaunch_getBlockCount(const TraceLaunch *launch) {
    return (uint64_t)launch->gridSize[0] * launch->gridSize[1] * launch->gridSize[2];
}

uint32_t TraceLaunch_getThreadsPerBlock(const TraceLaunch *launch) {
    return launch->blockSize[0] * launch->blockSize[1] * launch->blockSize[2];
}

static bool isValidShape(const uint32_t size[3], uint32_t maxX, uint32_t maxYZ) {
    return size[0] >= 1 && size[0] <= maxX && size[1] >= 1 && size[1] <= maxYZ && size[2] >= 1 &&
           size[2] <= maxYZ;
}

bool Trace_validateLaunch(const TraceLaunch *launch, Error *error) {
    const uint32_t *grid = launch->gridSize, *block = launch->blockSize;
    if (!isValidShape(grid, INT32_MAX, MAX_GRID_Y_Z))
        return FAIL(error, ERROR_USAGE, "invalid grid size %ux%ux%u", grid[0], grid[1], grid[2]);
    if (!isValidShape(block, MAX_THREADS_PER_BLOCK, MAX_THREADS_PER_BLOCK) ||
        TraceLaunch_getThreadsPerBlock(launch) > MAX_THREADS_PER_BLOCK)
        return FAIL(error, ERROR_USAGE, "invalid block size %ux%ux%u", block[0], block[1],
                    block[2]);
    if (launch->recordedBlockCount > TraceLaunch_getBlockCount(launch))
        return FAIL(error, ERROR_USAGE, "%" PRIu64 " recorded blocks in a grid of %" PRIu64,
                    launch->recordedBlockCount, TraceLaunch_getBlockCount(launch));
    if (launch->kernelUs < 0 || isinf(launch->kernelUs))
        return FAIL(error, ERROR_USAGE, "invalid kernel time of %g us", launch->kernelUs);
    return true;
}

static bool validateRequests(const TraceSite *site, const TraceLaunch *launch, Error *error) {
    const uint64_t blockCount = TraceLaunch_getBlockCount(launch);
    const uint32_t warpCount = TraceLaunch_getWarpsPerBlock(launch);
    size_t laneCount = 0;
    for (size_t i = 0; i < site->requestCount; i++) {
        const TraceRequest *request = &site->requests[i];
        if (request->blockIndex >= blockCount || request->warpIndex >= warpCount)
            return FAIL(error, ERROR_USAGE,
                        "request %zu is from warp %u of block %" PRIu64
                        ", but the launch has %" PRIu64 " blocks of %u warps",
                        i + 1, request->warpIndex, request->blockIndex, blockCount, warpCount);
        if (request->laneMask == 0)
            return FAIL(error, ERROR_USAGE, "request %zu has no active lane", i + 1);
        laneCount += TraceRequest_countLanes(request);
    }
    return laneCount == site->addressCount ||
           FAIL(error, ERROR_USAGE, "%zu active lanes, but %zu addresses", laneCount,
                site->addressCount);
}

bool Trace_validateSite(const Trace *trace, const TraceSite *site, Error *error) {
    if (site->launchIndex >= trace->launchCount)
        return FAIL(error, ERROR_USAGE, "launch index %zu, but only %zu launches",
                    site->launchIndex, trace->launchCount);
    if (site->accessBytes < 1 || site->accessBytes > MAX_ACCESS_BYTES)
        return FAIL(error, ERROR_USAGE, "invalid access size of %u bytes", site->accessBytes);
    if (site->addressCount > TRACE_MAX_SITE_ADDRESSES)
        return FAIL(error, ERROR_USAGE, "%zu addresses exceed the limit of %d", site->addressCount,
                    TRACE_MAX_SITE_ADDRESSES);
    if (site->addressCount > site->updateCount)
        return FAIL(error, ERROR_USAGE, "%zu addresses, but only %" PRIu64 " updates",
                    site->addressCount, site->updateCount);
    return validateRequests(site, &trace->launches[site->launchIndex], error);
}
