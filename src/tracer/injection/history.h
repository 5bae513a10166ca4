// The launches of one kernel so far, which decide whether the next one is recorded or timed. The
// lock of the kernel's context guards them.
#pragma once

#include "tracer/injection/arguments.h"
#include "tracer/protocol.h"

enum { HISTORY_SAMPLE_COUNT = 5, HISTORY_RECENT_COUNT = 32 };

typedef struct {
    LaunchShape shape;
    LaunchArguments arguments;
} LaunchSignature;

// It is timed on the later launches of its shape whose arguments are the most similar.
typedef struct RecordedLaunch {
    struct RecordedLaunch *next;
    uint32_t launchIndex;
    LaunchSignature signature;
    unsigned differenceCount; // between its arguments and those of the samples
    unsigned sampleCount;
    double samplesUs[HISTORY_SAMPLE_COUNT]; // sorted
} RecordedLaunch;

typedef struct {
    ParameterLayout layout;
    RecordedLaunch *recordedLaunches;
    uint32_t variantCount;                       // limited by TraceSettings.shapeCount
    uint64_t unrecordedCount;                    // the launches that were added to `recentHashes`
    uint64_t recentHashes[HISTORY_RECENT_COUNT]; // a ring buffer of signatures
} LaunchHistory;

typedef enum {
    ACTION_RUN,
    ACTION_TIME,
    ACTION_RECORD,
    ACTION_RECORD_VARIANT, // the first recording of a shape, or of recurring arguments
    ACTION_SKIP_VARIANT,   // likewise, but the kernel has too many variants
} LaunchAction;

LaunchAction LaunchHistory_chooseAction(LaunchHistory *history, const LaunchSignature *signature,
                                        const TraceSettings *settings);
void LaunchHistory_addRecording(LaunchHistory *history, const LaunchSignature *signature,
                                LaunchAction action, uint32_t launchIndex);

// Sends the new median to the tracer for each recorded launch that takes the sample.
void LaunchHistory_addSample(LaunchHistory *history, const LaunchSignature *signature,
                             double durationUs);
