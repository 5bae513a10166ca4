// The messages between the injected library and `atomscope trace`, which are from the same build.
// Each traced process has one connection to a Unix socket in the abstract namespace. A message is a
// MessageHeader, the struct of its kind, and the data that the struct's comment lists. The library
// sends each result at once, so a crash loses only the launch in progress.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include "kernels/tracer/recorder.h"

#define PROTOCOL_SOCKET_VARIABLE "ATOMSCOPE_TRACE_SOCKET"

typedef enum {
    MESSAGE_SETTINGS,   // no content; the reply is TraceSettings
    MESSAGE_PRECOMPILE, // a CompileMessage with no reply, so that a later one need not wait
    MESSAGE_COMPILE,    // the reply is CompileReply
    MESSAGE_FUNCTION,   // no reply
    MESSAGE_LOOPS,      // the reply is one CasLoopRange for each InstructionId
    MESSAGE_LAUNCH,     // no reply to this or the following kinds
    MESSAGE_RECORDING,  // the name of a kernel whose recording starts, or empty at its end
    MESSAGE_DURATION,
    MESSAGE_OMISSION,
    MESSAGE_KERNEL, // no content; sent for each distinct kernel, with or without atomics
    MESSAGE_KIND_COUNT,
} MessageKind;

typedef struct {
    uint64_t kind, size; // `size` excludes the header
} MessageHeader;

typedef struct {
    uint32_t skippedLaunchCount; // of each kernel
    uint32_t launchCount;        // of each shape
    uint32_t shapeCount;         // of each kernel
    uint32_t sizeLimitMib;       // of each launch
    char nameFilter[1024];       // comma-separated substrings; empty selects every kernel
    char sanitizerPath[PATH_MAX];
} TraceSettings;

typedef struct {
    uint32_t arch;
    int driverVersion;
} CompileMessage;

// Followed by the cubins of patch.cu and timing.cu.
typedef struct {
    uint64_t patchSize, timingSize;
    char failure[1024]; // empty on success
} CompileReply;

// Followed by the whole cubin if it has line information, and otherwise by the function's code,
// which nvdisasm decodes much faster. The functions of a connection are numbered from 0.
typedef struct {
    uint32_t arch;
    uint32_t symbolIndex; // in the cubin; 0 if only the code follows
} FunctionMessage;

// Identifies an instruction. MESSAGE_LOOPS is an array of them.
typedef struct {
    uint32_t functionIndex, offset;
} InstructionId;

// The offsets of a CAS loop within its function: [begin, end). Both are 0 if there is no loop.
typedef struct {
    uint32_t begin, end;
    bool isSpinLoop; // see RecorderInstruction
} CasLoopRange;

typedef struct {
    uint32_t gridSize[3], blockSize[3], dynamicSharedBytes;
} LaunchShape;

// Followed by `instructionCount` RecorderInstruction, as many InstructionId, `wordCount` words of
// requests, and the kernel's symbol name with its NUL. The launches of a connection are numbered
// from 0.
typedef struct {
    LaunchShape shape;
    uint32_t staticSharedBytes, registerCount, arch, smCount, instructionCount;
    uint64_t ordinal, recordedBlockCount, wordCount;
    char deviceName[80];
} LaunchMessage;

// Replaces any earlier duration of the launch.
typedef struct {
    uint32_t launchIndex;
    uint32_t hasOtherArguments; // no timed launch had the same scalar arguments
    double durationUs;
} DurationMessage;

// Followed by a kernel's symbol name with its NUL; the name is empty for the whole process. Counts
// of the same subject and reason add up.
typedef struct {
    uint64_t count;
    char reason[512];
} OmissionMessage;

// Fills `address` for the socket `name`, and returns the size of the address.
socklen_t Protocol_getAddress(struct sockaddr_un *address, const char *name);

// Returns -1 if the peer belongs to another user: an abstract socket has no file permissions.
pid_t Protocol_getPeerPid(int socketFd);

// Sends exactly `size` bytes, or returns false. Does not raise SIGPIPE.
bool Protocol_send(int socketFd, const void *bytes, size_t size);

// Returns the content of the next message, with a NUL appended; the caller frees it. Returns NULL
// with `header->size` 0 at the end of the stream, and with the size of an incomplete message.
void *Protocol_receiveMessage(int socketFd, MessageHeader *header);
