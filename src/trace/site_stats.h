// Contention statistics of one site's recorded addresses. They need no GPU.
#pragma once

#include "trace/trace.h"

enum { SITE_HOTTEST_COUNT = 16, SITE_SAMPLED_REQUESTS = 1 << 16 };

typedef struct {
    uint64_t address, count;
} AddressCount;

// A shared address is an offset, so equal offsets in different blocks count as one address. The
// ratios are NaN for a site without recorded addresses.
typedef struct {
    size_t distinctCount;
    // The first min(distinctCount, SITE_HOTTEST_COUNT) entries are the most frequent addresses, by
    // descending count and then ascending address.
    AddressCount hottest[SITE_HOTTEST_COUNT];
    double hottestPct;
    double lanesPerRequest;

    // These are estimated from a sample if there are more than SITE_SAMPLED_REQUESTS requests.
    double duplicatePct; // of the lanes, those that repeat an earlier lane's address in a request
    // In shared memory, wavefronts: the most 4-byte words that a request accesses in one bank.
    // Otherwise L2 transactions: for each 32-byte sector, the most lanes on one of its addresses.
    double transactionsPerRequest;
} SiteStats;

SiteStats SiteStats_compute(const TraceSite *site);
