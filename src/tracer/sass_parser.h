// Parses the output of nvdisasm into instructions, with the registers that they read and write.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// General registers, uniform registers and predicates, one bit each.
typedef struct {
    uint64_t words[8];
} RegisterSet;

bool RegisterSet_intersects(const RegisterSet *a, const RegisterSet *b);
bool RegisterSet_isEmpty(const RegisterSet *set);
void RegisterSet_add(RegisterSet *set, const RegisterSet *other);
void RegisterSet_remove(RegisterSet *set, const RegisterSet *other);

enum { SASS_INSTRUCTION_BYTES = 16 };

typedef struct {
    uint32_t offset;
    const char *opcode; // with its modifiers: "ATOMG.E.CAS.STRONG.GPU"
    const char *operands;
    bool isPredicated;
    int64_t branchTarget; // the offset to which a BRA jumps; -1 for other instructions
    // `sources` includes the predicate and `address`. Of a 64-bit source, it has the low register.
    RegisterSet results, sources, address;
    RegisterSet firstValue; // the operand after the address, which a CAS compares with
    // The innermost inlined frame outside the headers of CUDA and its libraries. NULL and 0 without
    // line information.
    const char *file;
    uint32_t line;
} SassInstruction;

// Returns the instructions of one function, which point into `text` and which the caller frees.
// Modifies `text`.
SassInstruction *Sass_parse(char *text, size_t *instructionCount);

// Whether `component` is one of the dot-separated parts of the opcode.
bool SassInstruction_has(const SassInstruction *instruction, const char *component);

// Whether the opcode starts with one of the space-separated `prefixes`.
bool SassInstruction_isOneOf(const SassInstruction *instruction, const char *prefixes);
