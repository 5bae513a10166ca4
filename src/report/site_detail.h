// What the explorer shows of one site besides its row of the report.
#pragma once

#include "config/point.h"
#include "trace/trace.h"

enum { DETAIL_REQUEST_COUNT = 31, SOURCE_CONTEXT_LINES = 2 };

typedef struct {
    uint32_t laneMask;
    uint64_t addresses[TRACE_WARP_SIZE]; // of the active lanes, without gaps
} SampledRequest;

// Has no pointers, so a child process can compute it.
typedef struct {
    bool hasNearestKnobs; // false if the site has no addresses or memory is exhausted
    Point nearestKnobs;
    Error error; // without `hasNearestKnobs`

    SampledRequest requests[DETAIL_REQUEST_COUNT]; // spread over the site
    size_t requestCount;

    // The site's line is at SOURCE_CONTEXT_LINES. The text is sanitized, with tabs expanded and the
    // common indentation removed.
    ShortString sourceLines[2 * SOURCE_CONTEXT_LINES + 1];
    ShortString sourceError; // sanitized; why there are no source lines, or empty
} SiteDetail;

// Takes time linear in the site's addresses, and reads its source file: from the recorded path, or
// else from the current directory.
void SiteDetail_compute(SiteDetail *detail, const Trace *trace, size_t siteIndex);
