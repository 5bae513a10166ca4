// Finds the functions of a cubin that contain atomic instructions. It tests opcodes directly:
// nvdisasm would take minutes for the modules that PyTorch loads.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    OPCODE_OTHER = 0,
    OPCODE_ATOMIC = 1 << 0,
    OPCODE_CAS = 1 << 1,   // an atomic; possibly in a loop
    OPCODE_ASYNC = 1 << 2, // an atomic: a bulk or asynchronous reduction
    OPCODE_CALL = 1 << 3,  // a call to a function in another section
} OpcodeClass;

enum { CUBIN_INSTRUCTION_BYTES = 16 };

// The pointers are into the cubin.
typedef struct {
    const char *name;
    const char *code;
    uint32_t codeSize, symbolIndex;
    unsigned opcodeClasses; // the OpcodeClass bits of all its instructions
    bool isKernel;
} CubinFunction;

typedef struct {
    uint32_t arch;
    bool hasLineInfo;
    CubinFunction *functions; // those with an atomic or a call; the caller frees the array
    size_t functionCount;
} Cubin;

// Returns false if `image` is not a valid ELF file.
bool Cubin_parse(Cubin *cubin, const char *image, size_t imageSize);

// Returns OpcodeClass bits.
unsigned Cubin_classifyInstruction(const char *instruction);
