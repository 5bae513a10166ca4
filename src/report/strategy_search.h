// Finds the fastest of a few kernels on a site's indices. `advise --site N` searches all of them.
#pragma once

#include "results/result_list.h"
#include "trace/site_indices.h"
#include "trace/site_report.h"

// Whether the site has an operation whose updates a kernel can combine, and addresses that a point
// can reproduce.
bool StrategySearch_supportsSite(const SiteReport *row);

// Returns the points to measure on `siteIndices->indices`. The first has the site's own
// instruction.
PointList StrategySearch_listPoints(const SiteReport *row, const SiteIndices *siteIndices,
                                    uint32_t maxWarps);

// Sets the strategy members of `row` from the `results` of those points, in the same order.
// `indexCount` is the length of the site's indices. Reorders `results`.
void StrategySearch_selectBest(SiteReport *row, size_t indexCount, ResultList *results);
