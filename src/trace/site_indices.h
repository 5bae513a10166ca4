// Converts the addresses of a traced site to row indices and knob values, so that a site is an
// index source like a file. docs/indices.md describes the inference.
#pragma once

#include "config/point.h"
#include "indices/profile.h"
#include "trace/site_order.h"

typedef struct {
    // With `selection` "site=N", and a `summary` that states what was inferred or approximated.
    Indices indices;
    // The site's kernel (red, atom, cas or naive), op, type, space, scope, width, stride and
    // offset. The other knobs have their defaults, and `indices` is NULL.
    Point point;
    // False if no knob value describes the site's op or type, so `point` has a substitute.
    bool hasSameInstruction;
    bool isSampled;                 // the indices cover only the recorded blocks
    uint32_t warpsPerSm, laneCount; // resident warps on the traced GPU; mean active lanes

    // For SiteIndices_getAddress.
    uint64_t baseAddress, pitchBytes;
    uint64_t *chunks; // if unused address ranges were removed, the remaining ones; otherwise NULL
    unsigned chunkShift;
} SiteIndices;

// The kernel, op, type, space and scope of `site`, in constant time. See SiteIndices.
Point SiteIndices_getInstruction(const TraceSite *site, bool *hasSameInstruction);

// Converts `trace->sites[siteIndex]`, whose site number is `siteIndex` + 1, in linear time. Fails
// if the site has no recorded address, or if memory is exhausted.
bool SiteIndices_create(SiteIndices *result, const Trace *trace, size_t siteIndex, SiteOrder order,
                        Error *error);

// NearestKnobs_find, with the site's occupancy and active lanes. `indices` may be a reordered copy.
Point SiteIndices_findNearestKnobs(const SiteIndices *site, const Indices *indices, SkewStats skew,
                                   Point point);

// The address, in the traced program, of the first element of row `index`.
uint64_t SiteIndices_getAddress(const SiteIndices *siteIndices, uint32_t index);

void SiteIndices_free(SiteIndices *siteIndices);
