#include "backend/cuda/call_program.h"

#include "codegen/compiler.h"
#include "codegen/export.h"

static bool loadPass(CallProgram *program, Gpu *gpu, CUmodule module, size_t passIndex,
                     Error *error) {
    CallPass *pass = &program->plan.passes[passIndex];
    CUfunction *function = &program->functions[passIndex];
    const uint32_t sharedBytes =
        CallPass_getSharedBytes(pass, &(CallArguments){.maxSharedBytes = program->maxSharedBytes});
    int staticSharedBytes = 0;
    pass->name[sizeof pass->name - 1] = '\0';
    program->launchCount++;
    CU_CALL(&gpu->driver, cuModuleGetFunction, function, module, pass->name);
    CU_CALL(&gpu->driver, cuFuncGetAttribute, &staticSharedBytes,
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *function);
    if (sharedBytes + (uint32_t)staticSharedBytes > gpu->limits.sharedBytesPerBlock)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "%s has %d bytes of static shared memory, which exceeds what remains",
                    pass->name, staticSharedBytes);
    CU_CALL(&gpu->driver, cuFuncSetAttribute, *function,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)sharedBytes);
    return true;
}

bool CallProgram_load(CallProgram *program, Gpu *gpu, const MeasureRequest *request,
                      const KernelVariant *variant, Error *error) {
    *program =
        (CallProgram){.maxSharedBytes = gpu->limits.sharedBytesPerBlock - CALL_STATIC_SHARED_BYTES};
    char *source = Compiler_checkVariantSupport(variant, error)
                       ? Export_buildSource(variant, CALL_SOURCE_MEASURED, error)
                       : NULL;
    if (!source)
        return false;
    SourceModule module;
    if (!ModuleCache_loadSource(gpu, request, source, &module, error)) {
        error->kind = ERROR_FAILED;
        return false;
    }
    CUdeviceptr planAddress = 0;
    CU_CALL(&gpu->driver, cuModuleGetGlobal, &planAddress, NULL, module.handle, "SCATTER_PLAN");
    CU_CALL(&gpu->driver, cuMemcpyDtoH, &program->plan, planAddress, sizeof program->plan);
    for (size_t i = 0; i < CALL_MAX_PASSES; i++)
        if (program->plan.passes[i].blocksPerSm && !loadPass(program, gpu, module.handle, i, error))
            return false;
    return !gpu->driver.hasFailed;
}

void CallProgram_launch(const CallProgram *program, Gpu *gpu, CallArguments arguments) {
    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    arguments.maxSharedBytes = program->maxSharedBytes;
    for (size_t i = 0; i < CALL_MAX_PASSES; i++) {
        const CallPass *pass = &program->plan.passes[i];
        const CUlaunchConfig config = {.gridDimX = gpu->limits.smCount * pass->blocksPerSm,
                                       .gridDimY = 1,
                                       .gridDimZ = 1,
                                       .blockDimX = pass->blockSize,
                                       .blockDimY = 1,
                                       .blockDimZ = 1,
                                       .sharedMemBytes = CallPass_getSharedBytes(pass, &arguments),
                                       .attrs = &overlap,
                                       .numAttrs = gpu->device.arch >= 90};
        if (program->functions[i])
            CU_CALL(&gpu->driver, cuLaunchKernelEx, &config, program->functions[i],
                    (void *[]){&arguments}, NULL);
    }
}
