#include "tracer/connection.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/device_code.h"
#include "util/memory.h"

typedef struct {
    LaunchMessage *message; // NULL if it was invalid
    DurationMessage duration;
} PendingLaunch;

struct Connection {
    int socketFd;
    pid_t processId;
    const TraceSettings *settings;
    pthread_t thread;

    FunctionDecoder **functions;
    PendingLaunch *launches;
    OmissionMessage **omissions;
    size_t functionCount, launchCount, omissionCount, kernelCount;
    size_t functionCapacity, launchCapacity, omissionCapacity;
    char *recordingName; // the kernel that is being recorded; NULL or empty if none
};

static void sendReply(const Connection *connection, const void *bytes, size_t size) {
    const MessageHeader header = {.size = size};
    if (Protocol_send(connection->socketFd, &header, sizeof header))
        Protocol_send(connection->socketFd, bytes, size);
}

static void replyWithLoops(const Connection *connection, const InstructionId *ids, size_t count) {
    CasLoopRange *loops = Memory_allocZeroed(count, sizeof *loops);
    for (size_t i = 0; i < count; i++) {
        const AtomicInstruction *atomic =
            ids[i].functionIndex < connection->functionCount
                ? FunctionDecoder_find(connection->functions[ids[i].functionIndex], ids[i].offset)
                : NULL;
        if (atomic)
            loops[i] = atomic->casLoop;
    }
    sendReply(connection, loops, count * sizeof *loops);
    free(loops);
}

#define APPEND(connection, array, name, item)                                                      \
    ((connection)->array = Memory_growArray((connection)->array, &(connection)->name##Capacity,    \
                                            (connection)->name##Count + 1, sizeof(item)),          \
     (connection)->array[(connection)->name##Count++] = (item))

// Takes ownership of `content`.
static void handleMessage(Connection *connection, MessageKind kind, void *content, size_t size) {
    switch (kind) {
    case MESSAGE_SETTINGS:
        sendReply(connection, connection->settings, sizeof *connection->settings);
        break;
    case MESSAGE_PRECOMPILE: DeviceCode_get(content); break;
    case MESSAGE_COMPILE: {
        const CompileReply *reply = DeviceCode_get(content);
        sendReply(connection, reply, CompileReply_getSize(reply));
        break;
    }
    case MESSAGE_FUNCTION:
        // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
        APPEND(connection, functions, function, FunctionDecoder_start(content, size));
        return;
    case MESSAGE_LOOPS: replyWithLoops(connection, content, size / sizeof(InstructionId)); break;
    case MESSAGE_LAUNCH: {
        const bool isValid = LaunchMessage_isValid(content, size, connection->functionCount);
        APPEND(connection, launches, launch,
               ((PendingLaunch){isValid ? content : NULL, {.durationUs = NAN}}));
        if (isValid)
            return;
        break;
    }
    case MESSAGE_RECORDING:
        free(connection->recordingName);
        connection->recordingName = content;
        return;
    case MESSAGE_DURATION: {
        const DurationMessage *duration = content;
        if (duration->launchIndex < connection->launchCount)
            connection->launches[duration->launchIndex].duration = *duration;
        break;
    }
    case MESSAGE_OMISSION: APPEND(connection, omissions, omission, content); return;
    case MESSAGE_KERNEL: connection->kernelCount++; break;
    case MESSAGE_KIND_COUNT: break;
    }
    free(content);
}

static void *serveConnection(void *argument) {
    static const size_t minSizes[MESSAGE_KIND_COUNT] = {
        [MESSAGE_PRECOMPILE] = sizeof(CompileMessage), [MESSAGE_COMPILE] = sizeof(CompileMessage),
        [MESSAGE_FUNCTION] = sizeof(FunctionMessage),  [MESSAGE_DURATION] = sizeof(DurationMessage),
        [MESSAGE_OMISSION] = sizeof(OmissionMessage),
    };
    Connection *connection = argument;
    MessageHeader header;
    void *content;
    while ((content = Protocol_receiveMessage(connection->socketFd, &header)) &&
           header.kind < MESSAGE_KIND_COUNT && header.size >= minSizes[header.kind])
        handleMessage(connection, (MessageKind)header.kind, content, header.size);
    free(content);
    shutdown(connection->socketFd, SHUT_RDWR); // the process must not wait for a reader
    return NULL;
}

Connection *Connection_start(int socketFd, pid_t processId, const TraceSettings *settings) {
    Connection *connection = Memory_allocZeroed(1, sizeof *connection);
    *connection = (Connection){.socketFd = socketFd, .processId = processId, .settings = settings};
    if (pthread_create(&connection->thread, NULL, serveConnection, connection) == 0)
        return connection;
    free(connection);
    return NULL;
}

static void addOmissions(const Connection *connection, bool isRunning, TraceBuilder *builder) {
    const pid_t processId = connection->processId;
    for (size_t i = 0; i < connection->omissionCount; i++) {
        const OmissionMessage *omission = connection->omissions[i];
        TraceBuilder_addOmission(builder, (const char *)(omission + 1), processId, omission->reason,
                                 omission->count);
    }
    if (connection->recordingName && *connection->recordingName)
        TraceBuilder_addOmission(builder, connection->recordingName, processId,
                                 "the process ended during the recorded launch", 1);
    if (isRunning)
        TraceBuilder_addOmission(builder, "", processId,
                                 "it was still running when the command exited", 1);
}

size_t Connection_finish(Connection *connection, TraceBuilder *builder) {
    const bool isRunning =
        poll(&(struct pollfd){.fd = connection->socketFd, .events = POLLRDHUP | POLLHUP}, 1, 0) ==
        0;
    shutdown(connection->socketFd, SHUT_RDWR); // data that has been sent remains readable
    pthread_join(connection->thread, NULL);
    close(connection->socketFd);
    for (size_t i = 0; i < connection->launchCount; i++) {
        const PendingLaunch *launch = &connection->launches[i];
        if (launch->message)
            TraceBuilder_addLaunch(builder,
                                   &(ReceivedLaunch){launch->message, connection->functions,
                                                     connection->processId, launch->duration});
        else
            TraceBuilder_addOmission(builder, "", connection->processId,
                                     "launches whose records were corrupt", 1);
        free(launch->message);
    }
    addOmissions(connection, isRunning, builder);
    for (size_t i = 0; i < connection->functionCount; i++)
        FunctionDecoder_free(connection->functions[i]);
    for (size_t i = 0; i < connection->omissionCount; i++)
        free(connection->omissions[i]);
    const size_t kernelCount = connection->kernelCount;
    free(connection->functions);
    free(connection->launches);
    free(connection->omissions);
    free(connection->recordingName);
    free(connection);
    return kernelCount;
}
