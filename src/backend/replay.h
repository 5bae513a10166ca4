// REPLAY_BACKEND returns rows of MeasureOptions.recording instead of measuring, each with its own
// device. A point that the recording lacks gets STATUS_NOT_RECORDED. The functions here choose knob
// values that the recording contains.
#pragma once

#include "config/sweep.h"
#include "indices/indices.h"
#include "results/recording.h"

// Sets the unspecified knobs of `sweep` to the recorded combination of values that covers the most
// specified values. Ties are broken by the fewest non-default knobs, then by the most warps. An
// unspecified --kernel and `--warps all` expand to the values recorded for that combination,
// excluding kernels that have few rows in `recording`. Call this before Sweep_resolve.
void Replay_fillDefaults(ResultList *recording, Sweep *sweep);

// Replaces `values` with the recorded values of knob `id`, ascending, in one pass. If `basePoint`
// is not NULL, only rows that match it in the other knobs count (see Point_compareWorkload), and
// none if its kernel ignores `id`.
void Replay_collectValues(const ResultList *recording, KnobId id, const Point *basePoint,
                          ValueList *values);

// Sets the content hash and selection of `file`, the value of --indices, to those of the matching
// indices in `recording`. `contentHash` is the hash of the file's indices, or NULL if the file is
// unreadable; the match then uses the path and the column, row or array in `readOptions`. Fails if
// `recording` has the path, but no content or more than one content matches.
bool Replay_identifyIndexFile(const ResultList *recording, InputFilePool *files,
                              const InputFile *file, const uint64_t *contentHash,
                              IndexReadOptions readOptions, Error *error);

// Whether a replay of `point` returns STATUS_OK.
bool Replay_hasMeasurement(ResultList *recording, const Point *point);

// The values of knob `id` in rows with STATUS_OK, ascending. The caller frees the list.
ValueList Replay_listMeasuredValues(const ResultList *recording, KnobId id);

// Returns the item of `values` that is nearest to `value` on a logarithmic scale. `id` must be a
// numeric knob, and `values` must not be empty.
KnobValue Replay_findNearestValue(const ValueList *values, KnobId id, KnobValue value);

typedef struct {
    Point point;
    // If bit `1 << id` is set, knob `id` changes only if no row has its value.
    uint64_t requiredKnobs;
    const Sweep *sweep; // a change to a value in this sweep has the lowest cost
} NearestQuery;

// Sets `nearest` to the measured point that differs from `query->point` in the fewest knobs, with
// ties broken by the smallest value ratio. KNOB_INDICES never changes. Returns false if there is no
// such point.
bool Replay_findNearestPoint(ResultList *recording, const NearestQuery *query, Point *nearest);

// Returns the recorded point whose contention is most like that of `point`, however many knobs
// differ, or `point` if no generated workload has a throughput.
Point Replay_findSimilarPoint(ResultList *recording, const Point *point);
