#include "backend/cuda/exercise_program.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cuda/module_cache.h"
#include "codegen/kernel_source.h"
#include "codegen/source_builder.h"
#include "util/file.h"

// Returns the suffix of the mangled name of kernel `name` that encodes its parameter types, or NULL
// if there is no such kernel. A cubin has a section ".text.MANGLED_NAME" for each kernel.
static const char *findParameterTypes(const SourceModule *module, const char *name) {
    const ShortString prefix = String_format(".text._Z%zu%s", strlen(name), name);
    const char *match = memmem(module->cubin, module->cubinSize, prefix.text, strlen(prefix.text));
    return match ? match + strlen(prefix.text) : NULL;
}

static bool loadSolution(Gpu *gpu, const MeasureRequest *request, const InputFile *solutionFile,
                         SourceModule *module, Error *error) {
    char *text = File_readText(solutionFile->path, KERNEL_SOURCE_MAX_BYTES, error);
    const bool ok = text && ModuleCache_loadSource(gpu, request, SourceBuilder_buildSolution(text),
                                                   module, error);
    free(text);
    return ok;
}

// Fails unless kernel `name` has the reference's parameter types, `expectedTypes`. A kernel with
// other parameter types would read invalid arguments.
static bool checkKernelSignature(const SourceModule *solution, const char *name,
                                 const char *expectedTypes, Error *error) {
    const char *types = findParameterTypes(solution, name);
    return (types && strcmp(types, expectedTypes) == 0) ||
           FAIL(error, ERROR_UNSUPPORTED,
                "declare __global__ void %s() as in the starter file: the same three parameter "
                "types, and no extern \"C\"",
                name);
}

static void getSolutionKernel(Gpu *gpu, const SourceModule *solution, const char *name,
                              CUfunction *function) {
    const char *types = findParameterTypes(solution, name);
    if (types)
        CU_CALL(&gpu->driver, cuModuleGetFunction, function, solution->handle,
                String_format("_Z%zu%s%s", strlen(name), name, types).text);
}

static void getHarnessKernels(Gpu *gpu, CUmodule module, ExerciseProgram *program) {
#define GET_KERNEL(name) CU_CALL(&gpu->driver, cuModuleGetFunction, &program->name, module, #name)
    GET_KERNEL(generateInput);
    GET_KERNEL(accumulateExpected);
    GET_KERNEL(initializeOutput);
    GET_KERNEL(readOutput);
    GET_KERNEL(recordStartTime);
    GET_KERNEL(recordEndTime);
#undef GET_KERNEL
}

bool ExerciseProgram_load(ExerciseProgram *program, Gpu *gpu, const MeasureRequest *request,
                          const InputFile *solutionFile, Error *error) {
    const ExerciseWorkload *workload = request->options->exercise;
    *program = (ExerciseProgram){0};
    SourceModule harness, reference;
    if (!ModuleCache_loadSource(gpu, request,
                                SourceBuilder_buildExerciseHarness(workload->workloadSource),
                                &harness, error)) {
        Error_addPrefix(error, "workload.cu");
        return false;
    }
    if (!ModuleCache_loadSource(gpu, request,
                                SourceBuilder_buildSolution(workload->referenceSource), &reference,
                                error))
        return false;
    SourceModule solution = reference;
    const char *types = findParameterTypes(&reference, "solve");
    if ((solutionFile && !loadSolution(gpu, request, solutionFile, &solution, error)) ||
        !checkKernelSignature(&solution, "solve", types ? types : "", error) ||
        (findParameterTypes(&solution, "finish") &&
         !checkKernelSignature(&solution, "finish", types ? types : "", error)))
        return false;
    if (gpu->context) {
        getHarnessKernels(gpu, harness.handle, program);
        getSolutionKernel(gpu, &solution, "solve", &program->solve);
        getSolutionKernel(gpu, &solution, "finish", &program->finish);
    }
    return true;
}
