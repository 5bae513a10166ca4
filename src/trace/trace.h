// The contents of a trace file: the atomic instructions that a program executed, and their
// addresses by warp and lane. A trace holds no data values. docs/trace-format.md has the format.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "config/knob.h"
#include "util/error.h"

enum { TRACE_WARP_SIZE = 32, TRACE_MAX_SITE_ADDRESSES = 1 << 29 };

// One execution of an atomic instruction by one warp.
typedef struct {
    uint64_t blockIndex; // linear index in the grid
    uint32_t warpIndex;  // within the block
    uint32_t laneMask;   // the active lanes; each has one entry in TraceSite.addresses
} TraceRequest;

// One recorded kernel launch.
typedef struct {
    char *kernelName; // demangled; not sanitized
    uint32_t processId;
    uint64_t ordinal; // 1 for the first launch of this kernel in its process
    uint32_t gridSize[3], blockSize[3], sharedBytes, registerCount;
    // Fewer than the grid's blocks if whole blocks were sampled to stay within the size limit.
    uint64_t recordedBlockCount;
    // The duration of a later, uninstrumented launch of the same shape, or NaN if there was none.
    double kernelUs;
    char deviceName[80];
    uint32_t arch;
    uint32_t smCount; // 0 if unknown
} TraceLaunch;

// One atomic instruction, or the unrolled copies of one, in one launch.
typedef struct {
    size_t launchIndex;
    char *instruction; // the SASS opcode with its modifiers, such as "REDG.E.ADD.F32.FTZ.RN"
    char *file;        // NULL without line information; not sanitized
    uint32_t line;
    // The PTX names of the operation ("add", "cas") and the type ("f32", "bf16x2"). They are text
    // because a program can execute atomics that no knob value describes.
    char op[16], type[16];
    MemorySpace space;
    AtomicScope scope;
    uint32_t accessBytes; // per lane
    bool isResultUsed, isCasLoop;
    // Lane executions in all blocks of the launch; at least `addressCount`.
    uint64_t updateCount;

    // In recording order, which is program order within each warp.
    TraceRequest *requests;
    size_t requestCount;
    // Byte addresses, by request and then by lane. A shared address is an offset within its block.
    uint64_t *addresses;
    size_t addressCount;
} TraceSite;

// Work that the tracer observed and could not record.
typedef struct {
    char *subject; // a kernel or a process; not sanitized
    char *reason;
    uint64_t count;
} TraceOmission;

typedef struct {
    char *command; // the traced command line; not sanitized
    TraceLaunch *launches;
    TraceSite *sites;
    TraceOmission *omissions;
    size_t launchCount, siteCount, omissionCount;
} Trace;

// Frees every array and string, and zeroes the struct.
void Trace_free(Trace *trace);

// A site's number is its index in `Trace.sites` plus 1, so it depends only on the file. Returns
// NULL with ERROR_USAGE if the trace has no site with that number.
const TraceSite *Trace_findSite(const Trace *trace, size_t siteNumber, Error *error);

uint64_t TraceLaunch_getBlockCount(const TraceLaunch *launch);
uint32_t TraceLaunch_getThreadsPerBlock(const TraceLaunch *launch);

static inline uint32_t TraceLaunch_getWarpsPerBlock(const TraceLaunch *launch) {
    return (TraceLaunch_getThreadsPerBlock(launch) + TRACE_WARP_SIZE - 1) / TRACE_WARP_SIZE;
}

static inline unsigned TraceRequest_countLanes(const TraceRequest *request) {
    return (unsigned)__builtin_popcount(request->laneMask);
}

// Whether each update is one compare-and-swap that is not repeated if it fails.
static inline bool TraceSite_isSingleCas(const TraceSite *site) {
    return strcmp(site->op, "cas") == 0 && !site->isCasLoop;
}

// The invariants that the reader guarantees and the writer requires. A launch has 1 to 1,024
// threads per block, a grid within CUDA's limits, and at most that many recorded blocks. A site
// refers to a launch, and accesses 1 to 16 bytes per lane. Its requests are within the launch's
// shape and have a nonzero mask, and their lanes add up to `addressCount`, which is at most
// `updateCount` and TRACE_MAX_SITE_ADDRESSES. A site may have no requests. Addresses are arbitrary.
bool Trace_validateLaunch(const TraceLaunch *launch, Error *error);
bool Trace_validateSite(const Trace *trace, const TraceSite *site, Error *error);
