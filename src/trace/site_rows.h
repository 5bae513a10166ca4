// Finds the rows in a site's address sequence: runs of adjacent elements that have a common width
// and start at multiples of a common pitch.
#pragma once

#include "trace/site_order.h"

// Positions and lengths are in elements of 2^`elementShift` bytes.
typedef struct {
    unsigned elementShift;
    uint64_t width, pitch; // `width` is at most `pitch`
    uint64_t phase;        // the position of each row, modulo `pitch`
    bool hasPartialRows;   // gaps cut some rows
} RowLayout;

// `elementShift` is at least 1. With `isSampled`, rows may be cut at the unrecorded blocks.
RowLayout SiteRows_inferLayout(const AddressSequence *sequence, unsigned elementShift,
                               bool isSampled);

// Detects 16-bit updates that were issued as f16x2 or bf16x2 with a zero half, as PyTorch does, and
// then replaces each address with that of the updated half. `layout` is set only in that case.
bool SiteRows_unpackPairs(AddressSequence *sequence, bool isSampled, RowLayout *layout);

// Replaces the addresses with the position of each row whose first element is updated.
void SiteRows_extractPositions(AddressSequence *sequence, const RowLayout *layout);
