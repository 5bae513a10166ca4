#include "trace/site_stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

enum { SECTOR_BYTES = 32, BANK_COUNT = 32, BANK_BYTES = 4 };
enum { RADIX_BITS = 11, RADIX_SIZE = 1 << RADIX_BITS };

static void addDistinctAddress(SiteStats *stats, AddressCount entry) {
    size_t rank =
        stats->distinctCount < SITE_HOTTEST_COUNT ? stats->distinctCount : SITE_HOTTEST_COUNT;
    stats->distinctCount++;
    for (; rank > 0 && stats->hottest[rank - 1].count < entry.count; rank--)
        if (rank < SITE_HOTTEST_COUNT)
            stats->hottest[rank] = stats->hottest[rank - 1];
    if (rank < SITE_HOTTEST_COUNT)
        stats->hottest[rank] = entry;
}

// The addresses are `base + (index << shift)`, with each index at most `maxIndex`.
typedef struct {
    uint64_t base, maxIndex;
    unsigned shift;
} AddressRange;

static AddressRange findAddressRange(const TraceSite *site) {
    uint64_t min = UINT64_MAX, max = 0, differentBits = UINT64_C(1) << 63;
    for (size_t i = 0; i < site->addressCount; i++) {
        const uint64_t address = site->addresses[i];
        min = address < min ? address : min;
        max = address > max ? address : max;
        differentBits |= address ^ site->addresses[0];
    }
    const unsigned shift = (unsigned)__builtin_ctzll(differentBits);
    return (AddressRange){min, (max - min) >> shift, shift};
}

static void countWithHistogram(SiteStats *stats, const TraceSite *site, AddressRange range) {
    uint32_t *counts = Memory_allocZeroed(range.maxIndex + 1, sizeof *counts);
    for (size_t i = 0; i < site->addressCount; i++)
        counts[(site->addresses[i] - range.base) >> range.shift]++;
    for (uint64_t i = 0; i <= range.maxIndex; i++)
        if (counts[i])
            addDistinctAddress(stats, (AddressCount){range.base + (i << range.shift), counts[i]});
    free(counts);
}

static void countWithRadixSort(SiteStats *stats, const TraceSite *site, AddressRange range) {
    const size_t count = site->addressCount;
    uint64_t *keys = Memory_allocZeroed(count, sizeof *keys);
    uint64_t *sortedKeys = Memory_allocZeroed(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = (site->addresses[i] - range.base) >> range.shift;
    for (unsigned bit = 0; bit < 64 && range.maxIndex >> bit; bit += RADIX_BITS) {
        size_t offsets[RADIX_SIZE + 1] = {0};
        for (size_t i = 0; i < count; i++)
            offsets[(keys[i] >> bit) % RADIX_SIZE + 1]++;
        for (size_t digit = 1; digit < RADIX_SIZE; digit++)
            offsets[digit] += offsets[digit - 1];
        for (size_t i = 0; i < count; i++)
            sortedKeys[offsets[(keys[i] >> bit) % RADIX_SIZE]++] = keys[i];
        uint64_t *unsortedKeys = keys;
        keys = sortedKeys;
        sortedKeys = unsortedKeys;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keys[end] == keys[first])
            end++;
        addDistinctAddress(stats,
                           (AddressCount){range.base + (keys[first] << range.shift), end - first});
    }
    free(keys);
    free(sortedKeys);
}

static void sortLanes(uint64_t *addresses, unsigned laneCount) {
    for (unsigned i = 1; i < laneCount; i++) {
        const uint64_t address = addresses[i];
        unsigned position = i;
        for (; position > 0 && addresses[position - 1] > address; position--)
            addresses[position] = addresses[position - 1];
        addresses[position] = address;
    }
}

static unsigned countL2Transactions(const uint64_t *sortedAddresses, unsigned laneCount) {
    unsigned transactionCount = 0, sectorTransactions = 0, repeatCount = 0;
    for (unsigned i = 0; i < laneCount; i++) {
        if (i > 0 && sortedAddresses[i] / SECTOR_BYTES != sortedAddresses[i - 1] / SECTOR_BYTES)
            sectorTransactions = 0;
        repeatCount = i > 0 && sortedAddresses[i] == sortedAddresses[i - 1] ? repeatCount + 1 : 1;
        if (repeatCount > sectorTransactions) {
            sectorTransactions++;
            transactionCount++;
        }
    }
    return transactionCount;
}

static unsigned countWavefronts(const uint64_t *addresses, unsigned laneCount,
                                uint32_t accessBytes) {
    unsigned bankAccesses[BANK_COUNT] = {0}, maxAccesses = 0;
    for (unsigned i = 0; i < laneCount; i++)
        for (uint32_t offset = 0; offset < accessBytes; offset += BANK_BYTES) {
            const unsigned accesses =
                ++bankAccesses[(addresses[i] + offset) / BANK_BYTES % BANK_COUNT];
            maxAccesses = accesses > maxAccesses ? accesses : maxAccesses;
        }
    return maxAccesses;
}

// Examines each request with a probability that selects about SITE_SAMPLED_REQUESTS of them. A
// fixed interval could coincide with a period of the access pattern.
static void computeRequestStats(SiteStats *stats, const TraceSite *site) {
    const uint64_t *addresses = site->addresses;
    uint64_t randomState = 0, requestCount = 0, totalLanes = 0, duplicates = 0, transactions = 0;
    for (size_t i = 0; i < site->requestCount; i++) {
        const unsigned laneCount = TraceRequest_countLanes(&site->requests[i]);
        if (((randomState >> 32) * site->requestCount) >> 32 < SITE_SAMPLED_REQUESTS) {
            uint64_t sorted[TRACE_WARP_SIZE];
            memcpy(sorted, addresses, laneCount * sizeof *sorted);
            sortLanes(sorted, laneCount);
            for (unsigned lane = 1; lane < laneCount; lane++)
                duplicates += sorted[lane] == sorted[lane - 1];
            transactions += site->space == SPACE_SHARED
                                ? countWavefronts(sorted, laneCount, site->accessBytes)
                                : countL2Transactions(sorted, laneCount);
            totalLanes += laneCount;
            requestCount++;
        }
        randomState = randomState * 6364136223846793005U + 1442695040888963407U;
        addresses += laneCount;
    }
    stats->duplicatePct = 100.0 * (double)duplicates / (double)totalLanes;
    stats->transactionsPerRequest = (double)transactions / (double)requestCount;
}

SiteStats SiteStats_compute(const TraceSite *site) {
    SiteStats stats = {.hottestPct = NAN,
                       .lanesPerRequest = NAN,
                       .duplicatePct = NAN,
                       .transactionsPerRequest = NAN};
    if (site->addressCount == 0)
        return stats;
    const AddressRange range = findAddressRange(site);
    // At this bound the histogram is as large as the sort's two buffers.
    if (range.maxIndex < 4 * site->addressCount)
        countWithHistogram(&stats, site, range);
    else
        countWithRadixSort(&stats, site, range);
    stats.hottestPct = 100.0 * (double)stats.hottest[0].count / (double)site->addressCount;
    stats.lanesPerRequest = (double)site->addressCount / (double)site->requestCount;
    computeRequestStats(&stats, site);
    return stats;
}
