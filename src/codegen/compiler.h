// Compiles CUDA source with NVRTC, which is loaded at run time, and disassembles the result. NVRTC
// may initialize CUDA, so a process that forks engine workers must not call these functions.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "codegen/variant.h"
#include "util/error.h"
#include "util/string_util.h"

// The target without a GPU: the oldest architecture that CUDA 13 supports.
enum { COMPILER_DEFAULT_ARCH = 75 };

typedef struct {
    char *cubin, *ptx;
    size_t cubinSize;
    char *log; // NVRTC's diagnostics; NULL on success
} CompileOutput;

// Returns an NVRTC version (12090 for 12.9) that compiles every variant for `arch`, or 0 if none is
// known. Its major version exceeds that of `driverVersion` if `arch` also needs a newer driver.
int Compiler_getRecommendedVersion(uint32_t arch, int driverVersion);

// Loads an NVRTC that supports `arch` and whose output runs on a driver of `driverVersion` (13000
// for CUDA 13.0; 0 for any): quickstart's download, or else the system's newest. Call it from one
// thread, before the functions below. Fails with ERROR_NO_GPU, naming the recommended version.
bool Compiler_open(uint32_t arch, int driverVersion, Error *error);

ShortString Compiler_formatVersion(void); // for example, "nvrtc 13.0"

bool Compiler_supportsAllVariants(uint32_t arch);

// Fails with ERROR_UNSUPPORTED if the variant requires a different NVRTC version.
bool Compiler_checkVariantSupport(const KernelVariant *variant, Error *error);

typedef struct {
    uint32_t arch;
    uint32_t maxWarpsPerSm; // the register count is limited so that this many warps fit
    bool isDebug;
    bool hasLineInfo; // the disassembly then names the source line of each instruction
} CompileTarget;

// Thread-safe. Call CompileOutput_free regardless of the return value.
bool Compiler_compile(CompileOutput *output, const char *source, CompileTarget target);
// As Compiler_compile, for the device callbacks of the Compute Sanitizer API.
bool Compiler_compileToolsPatch(CompileOutput *output, const char *source, uint32_t arch);
void CompileOutput_free(CompileOutput *output);

// Returns the SASS of `output->cubin`, which the caller frees, or NULL with an error. Runs nvdisasm
// from the PATH, the toolkit or quickstart's download, until one succeeds.
char *Compiler_disassembleCubin(const CompileOutput *output, Error *error);

// Likewise for any input of nvdisasm. `option` is an additional argument, or NULL. Thread-safe.
char *Compiler_disassemble(const void *image, size_t imageSize, const char *option, Error *error);
