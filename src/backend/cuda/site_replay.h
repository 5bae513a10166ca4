// Times the recorded requests of a traced site. docs/tracing.md describes the method.
#pragma once

#include "backend/cuda/module_cache.h"
#include "backend/model/throughput_model.h"

// Starts compiling the replay kernel for the instruction of `point`. Returns false if the compile
// thread limit is reached.
bool SiteReplay_prefetch(const Gpu *gpu, const Point *point);

// Measures `request->siteReplay` with the instruction of `result->point`, or sets the result's
// status. With REPLAY_RECORDED, the model explains the result with the rates of `calibrator`.
void SiteReplay_measure(Gpu *gpu, const MeasureRequest *request, const Calibrator *calibrator,
                        Result *result);
