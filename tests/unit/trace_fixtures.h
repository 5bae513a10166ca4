// Builds synthetic traces. Free them with Trace_free.
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trace/trace_file.h"
#include "util/memory.h"

// Returns `items` with capacity for `count + 1` items, and the last of them zeroed. The capacity
// doubles whenever `count` is a power of two.
static inline void *appendZeroedItem(void *items, size_t count, size_t itemSize) {
    if ((count & (count - 1)) == 0)
        items = Memory_exitIfNull(reallocarray(items, count ? 2 * count : 1, itemSize));
    memset((char *)items + count * itemSize, 0, itemSize);
    return items;
}

// Appends a fully recorded launch with an unknown kernel time. The pointers that these functions
// return are valid until the next call of the same function.
static inline TraceLaunch *addTraceLaunch(Trace *trace, const char *kernelName, uint32_t blockCount,
                                          uint32_t threadsPerBlock) {
    if (!trace->command)
        trace->command = Memory_duplicateString("./synthetic");
    trace->launches = appendZeroedItem(trace->launches, trace->launchCount, sizeof(TraceLaunch));
    TraceLaunch *launch = &trace->launches[trace->launchCount++];
    *launch = (TraceLaunch){.kernelName = Memory_duplicateString(kernelName),
                            .processId = 1000,
                            .ordinal = 1,
                            .gridSize = {blockCount, 1, 1},
                            .blockSize = {threadsPerBlock, 1, 1},
                            .registerCount = 16,
                            .recordedBlockCount = blockCount,
                            .kernelUs = NAN,
                            .deviceName = "Synthetic GPU",
                            .arch = 90,
                            .smCount = 132};
    return launch;
}

// Appends a site with no requests to the last launch. Its location is synthetic.cu:(10 * number).
static inline TraceSite *addTraceSite(Trace *trace, const char *op, const char *type,
                                      uint32_t accessBytes, MemorySpace space) {
    trace->sites = appendZeroedItem(trace->sites, trace->siteCount, sizeof(TraceSite));
    TraceSite *site = &trace->sites[trace->siteCount++];
    site->launchIndex = trace->launchCount - 1;
    site->instruction = Memory_duplicateString(space == SPACE_SHARED ? "ATOMS" : "REDG");
    site->file = Memory_duplicateString("synthetic.cu");
    site->line = 10 * (uint32_t)trace->siteCount;
    snprintf(site->op, sizeof site->op, "%s", op);
    snprintf(site->type, sizeof site->type, "%s", type);
    site->space = space;
    site->accessBytes = accessBytes;
    return site;
}

// `addresses` has one entry for each lane in `request.laneMask`.
static inline void addTraceRequest(TraceSite *site, TraceRequest request,
                                   const uint64_t *addresses) {
    site->requests = appendZeroedItem(site->requests, site->requestCount, sizeof request);
    site->requests[site->requestCount++] = request;
    for (uint32_t laneMask = request.laneMask; laneMask; laneMask &= laneMask - 1) {
        site->addresses = appendZeroedItem(site->addresses, site->addressCount, sizeof *addresses);
        site->addresses[site->addressCount++] = *addresses++;
        site->updateCount++;
    }
}

// Appends to the last site the requests of a grid-stride loop, in which iteration i updates the
// element `getElementIndex(i)` of an array at `baseAddress`. Blocks have a multiple of 32 threads.
static inline void addGridStrideUpdates(Trace *trace, size_t updateCount, uint64_t baseAddress,
                                        uint64_t (*getElementIndex)(uint64_t)) {
    TraceSite *site = &trace->sites[trace->siteCount - 1];
    const TraceLaunch *launch = &trace->launches[site->launchIndex];
    const uint32_t warpsPerBlock = TraceLaunch_getWarpsPerBlock(launch);
    for (size_t first = 0; first < updateCount; first += TRACE_WARP_SIZE) {
        const uint64_t warp = first / TRACE_WARP_SIZE;
        TraceRequest request = {warp / warpsPerBlock % TraceLaunch_getBlockCount(launch),
                                (uint32_t)(warp % warpsPerBlock), 0};
        uint64_t addresses[TRACE_WARP_SIZE] = {0};
        for (unsigned lane = 0; lane < TRACE_WARP_SIZE && first + lane < updateCount; lane++) {
            request.laneMask |= 1U << lane;
            addresses[lane] = baseAddress + getElementIndex(first + lane) * site->accessBytes;
        }
        addTraceRequest(site, request, addresses);
    }
}

static inline void addTraceOmission(Trace *trace, const char *subject, const char *reason,
                                    uint64_t count) {
    trace->omissions =
        appendZeroedItem(trace->omissions, trace->omissionCount, sizeof(TraceOmission));
    trace->omissions[trace->omissionCount++] =
        (TraceOmission){Memory_duplicateString(subject), Memory_duplicateString(reason), count};
}

// Aborts on failure.
static inline void saveTrace(const Trace *trace, const char *path) {
    FILE *stream = fopen(path, "wbe");
    if (!stream || !TraceFile_write(trace, stream, &(Error){0}) || fclose(stream) != 0)
        abort();
}
