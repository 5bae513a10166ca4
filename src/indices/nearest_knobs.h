// Fits the generated address pattern to an index sequence. docs/indices.md describes the fit.
#pragma once

#include "indices/profile.h"

// Returns `point` without its index file, and with the conflict, targets, skew, among, stride and
// footprint whose addresses are nearest to `indices` at the type, width and stride of `point`.
// `skew` is the result of Profile_computeSkew. Takes linear time.
Point NearestKnobs_find(const Indices *indices, SkewStats skew, Point point);

// The flags of `point`, a result of NearestKnobs_find: "--conflict 10 --stride 8 --type f32".
ShortString NearestKnobs_formatFlags(const Point *point);
