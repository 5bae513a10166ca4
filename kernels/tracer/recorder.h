// The device memory through which the injected library controls kernels/tracer/patch.cu, and the
// records that the patch writes. Compiles as C and as CUDA C.
#pragma once

typedef unsigned long long RecorderWord;

// The values of MemorySpace that the hardware can report.
enum { RECORDER_GLOBAL, RECORDER_SHARED, RECORDER_CLUSTER, RECORDER_SPACE_COUNT };

enum {
    RECORDER_MAX_INSTRUCTIONS = 1 << 16,
    RECORDER_MAX_SMS = 256,
    RECORDER_THREADS_PER_SM = 2048,
    // A bulk reduction is recorded as one update for each unit of this many bytes.
    RECORDER_BULK_UNIT_BYTES = 16,
};

typedef struct {
    RecorderWord pc;
    // The CAS loop around the instruction is [loopBeginPc, loopEndPc), which is empty if there is
    // none. Only the first attempt of each update is recorded.
    RecorderWord loopBeginPc, loopEndPc;
    unsigned accessBytes; // as reported, which is 2 for a 16-bit atomic that a 32-bit CAS emulates
    unsigned isSpinLoop;  // ATOMS.CAST.SPIN, the compiler's loop for a shared atomic
    RecorderWord updateCounts[RECORDER_SPACE_COUNT]; // in all blocks, whether sampled or not
} RecorderInstruction;

// The latest CAS attempt of one resident thread.
typedef struct {
    RecorderWord loopKey; // identifies the loop and the block; 0 after an access outside the loop
    RecorderWord address;
    unsigned laneMask, hasBankConflict;
} RecorderAttempt;

// One request. The address of each active lane follows it.
typedef struct {
    RecorderWord blockIndex;
    unsigned laneMask;
    unsigned short instructionIndex;
    unsigned char warpIndex, space;
} RecorderRequest;

enum { RECORDER_REQUEST_WORDS = sizeof(RecorderRequest) / sizeof(RecorderWord) };

typedef struct {
    RecorderInstruction *instructions;
    unsigned instructionCount, hasCasLoop, hasSpinLoop;
    RecorderAttempt *attempts; // RECORDER_MAX_SMS * RECORDER_THREADS_PER_SM, if hasCasLoop
    RecorderWord *words;       // the requests
    RecorderWord wordLimit;    // the size limit, past which blocks are sampled
    RecorderWord wordCapacity;

    RecorderWord reservedWordCount; // can exceed wordCapacity
    RecorderWord overflowOffset;    // of the first request that did not fit
    // A block is complete if its rank is below this. Starts at RECORDER_RANK_COUNT.
    RecorderWord rankLimit;
    RecorderWord unknownUpdateCount; // by atomic instructions that are not in `instructions`
    RecorderWord spinLoopLocks[RECORDER_MAX_SMS];
} Recorder;

#define RECORDER_RANK_COUNT (1ULL << 32)

// Multiples of the golden ratio: the blocks below any rank are spread evenly across the grid.
#define RECORDER_BLOCK_RANK(blockIndex) ((RecorderWord)(blockIndex)*0x9e3779b97f4a7c15ULL >> 32)

// The number of times that the sampled fraction can halve before the buffer is full. Each halving
// takes another wordLimit / 2 words.
enum { RECORDER_MAX_HALVINGS = 8 };
