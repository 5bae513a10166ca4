// Arranges the addresses of a site, which are recorded by warp, as one sequence.
#pragma once

#include "trace/trace.h"

typedef enum {
    // The order of the program's input, as far as the addresses and the launch shape reveal it.
    SITE_ORDER_LOGICAL,
    // The same, except that the lanes of a request stay adjacent, as the memory system sees them.
    SITE_ORDER_BY_REQUEST,
} SiteOrder;

// Set in an address whose predecessor in the sequence is an inactive lane or an unrecorded block.
// Atomics are at least 2-byte aligned, so the bit is otherwise 0.
enum { ADDRESS_FOLLOWS_GAP = 1 };

typedef struct {
    uint64_t *addresses; // the caller frees this
    size_t count;
    size_t requestCount;    // a split request counts once
    size_t threadRunLength; // consecutive addresses that one thread updates
    // The site is f16x2 or bf16x2, and most warps execute it twice per iteration with disjoint
    // lanes. 2 is added to the addresses of the second execution.
    bool hasSplitRequests;
} AddressSequence;

// Whether the site's type is f16x2 or bf16x2.
bool SiteOrder_isPackedPair(const TraceSite *site);

// `site` has at least one address. Returns false if memory is exhausted.
bool SiteOrder_listAddresses(AddressSequence *sequence, const TraceSite *site, SiteOrder order);
