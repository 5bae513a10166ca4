// Describes the atomic instructions of a function, from its SASS.
#pragma once

#include "config/knob.h"
#include "tracer/protocol.h"

// The members that are not commented are those of TraceSite.
typedef struct {
    uint32_t offset; // within the function
    char opcode[64], op[16], type[16];
    char *file;
    uint32_t line, accessBytes;
    AtomicScope scope;
    bool isResultUsed;
    // False for the instructions whose addresses the Compute Sanitizer API does not report.
    bool isTraceable;
    // A generic float atomic does nothing to a shared address; a CAS loop then makes the update.
    bool isGlobalOnly;
    // For a CAS that repeats on one address until it succeeds. `op` and `type` are then those of
    // the update, if the loop has a single arithmetic operation, and otherwise "cas".
    CasLoopRange casLoop;
} AtomicInstruction;

typedef struct {
    AtomicInstruction *items;
    size_t count;
} AtomicInstructionList;

// `sass` is the output of nvdisasm for one function, and is modified.
AtomicInstructionList AtomicDecoder_decode(char *sass);

// Returns NULL if the instruction at `offset` is not an atomic.
const AtomicInstruction *AtomicInstructionList_find(const AtomicInstructionList *list,
                                                    uint32_t offset);
void AtomicInstructionList_free(AtomicInstructionList *list);
