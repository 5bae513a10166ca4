// The kernels with which `atomscope trace` times a launch of the traced program.

// Blocks its stream until the host has enqueued the timed launch and its events, so that their
// interval excludes the host's launch latency. It times out if a driver call waits for the stream.
extern "C" __global__ void waitForHost(const volatile unsigned *flag, unsigned expectedValue) {
    const long long timeoutCycles = 4000000, startCycle = clock64();
    while (*flag != expectedValue && clock64() - startCycle < timeoutCycles)
        ;
}

// The interval of two events around this kernel is the overhead of a timed launch.
extern "C" __global__ void doNothing() {}
