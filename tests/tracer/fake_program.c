// A CUDA program for the fake driver. Usage: fake_program CUBIN STEP...
//
// launch:KERNEL:GRID:US   launches a kernel that takes US microseconds; 666 kills the process
// ex:KERNEL:GRID:US       likewise, with cuLaunchKernelEx
// threads:KERNEL:GRID:US  launches it 50 times in each of 4 threads
// capture:KERNEL:GRID:US  captures a launch, and meanwhile launches on another stream
// graph:KERNEL            launches it as a graph node
// contexts:KERNEL:GRID:US launches it concurrently in 2 other contexts
// reload                  unloads the module and loads it again
// fork                    forks a child that exits normally
// pause                   prints "paused" and waits for a signal
//
// At the end it prints the number of instrumented launches.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tracer/fake_gpu.h"

enum { THREAD_COUNT = 4, LAUNCHES_PER_THREAD = 50, BLOCK_SIZE = 32 };

typedef struct {
    CUfunction function;
    unsigned gridSize, durationUs;
} Launch;

static void launchKernel(Launch *launch, CUstream stream) {
    cuLaunchKernel(launch->function, launch->gridSize, 1, 1, BLOCK_SIZE, 1, 1, 0, stream,
                   (void *[]){&launch->durationUs}, NULL);
}

static void *launchRepeatedly(void *launch) {
    for (int i = 0; i < LAUNCHES_PER_THREAD; i++)
        launchKernel(launch, NULL);
    return NULL;
}

typedef struct {
    Launch launch;
    unsigned contextIndex;
    const char *cubinPath, *kernelName;
    pthread_t thread;
} ContextLaunch;

static void *launchInContext(void *argument) {
    ContextLaunch *task = argument;
    CUmodule module;
    FakeGpu_setContext(task->contextIndex);
    cuModuleLoad(&module, task->cubinPath);
    cuModuleGetFunction(&task->launch.function, module, task->kernelName);
    launchKernel(&task->launch, NULL);
    return NULL;
}

static void launchInOtherContexts(Launch launch, const char *cubinPath, const char *kernelName) {
    ContextLaunch tasks[FAKE_CONTEXT_COUNT];
    for (unsigned i = 1; i < FAKE_CONTEXT_COUNT; i++) {
        tasks[i] = (ContextLaunch){launch, i, cubinPath, .kernelName = kernelName};
        pthread_create(&tasks[i].thread, NULL, launchInContext, &tasks[i]);
    }
    for (unsigned i = 1; i < FAKE_CONTEXT_COUNT; i++)
        pthread_join(tasks[i].thread, NULL);
}

static unsigned parseField(char **fields) {
    return *fields ? (unsigned)strtoul(strsep(fields, ":"), NULL, 10) : 0;
}

static void runStep(char *fields, CUmodule *module, const char *cubinPath) {
    const char *action = strsep(&fields, ":");
    const char *kernelName = strsep(&fields, ":");
    Launch launch = {0};
    if (kernelName)
        cuModuleGetFunction(&launch.function, *module, kernelName);
    launch.gridSize = parseField(&fields);
    launch.durationUs = parseField(&fields);
    if (strcmp(action, "launch") == 0) {
        launchKernel(&launch, NULL);
    } else if (strcmp(action, "ex") == 0) {
        const CUlaunchConfig config = {launch.gridSize, 1, 1, BLOCK_SIZE, 1, .blockDimZ = 1};
        cuLaunchKernelEx(&config, launch.function, (void *[]){&launch.durationUs}, NULL);
    } else if (strcmp(action, "threads") == 0) {
        pthread_t threads[THREAD_COUNT];
        for (int i = 0; i < THREAD_COUNT; i++)
            pthread_create(&threads[i], NULL, launchRepeatedly, &launch);
        for (int i = 0; i < THREAD_COUNT; i++)
            pthread_join(threads[i], NULL);
    } else if (strcmp(action, "contexts") == 0) {
        launchInOtherContexts(launch, cubinPath, kernelName);
    } else if (strcmp(action, "capture") == 0) {
        CUstream stream = (CUstream)&launch;
        FakeGpu_setCapturing(stream, 1);
        launchKernel(&launch, stream);
        launchKernel(&launch, NULL);
        FakeGpu_setCapturing(stream, 0);
    } else if (strcmp(action, "graph") == 0) {
        FakeGpu_launchGraphNode(launch.function);
    } else if (strcmp(action, "reload") == 0) {
        cuModuleUnload(*module);
        cuModuleLoad(module, cubinPath);
    } else if (strcmp(action, "fork") == 0) {
        if (fork() == 0)
            exit(0);
        wait(NULL);
    } else if (strcmp(action, "pause") == 0) {
        puts("paused");
        fflush(stdout);
        pause();
    } else {
        abort();
    }
}

int main(int argc, char **argv) {
    CUmodule module;
    if (argc < 2 || cuInit(0) != CUDA_SUCCESS || cuModuleLoad(&module, argv[1]) != CUDA_SUCCESS)
        return 1;
    for (int i = 2; i < argc; i++)
        runStep(argv[i], &module, argv[1]);
    printf("instrumented %u\n", FakeGpu_countInstrumentedLaunches());
    return 0;
}
