#include "engine/worker.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    int socket;
    const Backend *backend;
    const MeasureOptions *options;
    SharedCounters *counters;
    DeviceInfo device;
    InputFilePool kernelFiles;
    WorkerRequest queue[WORKER_QUEUE_CAPACITY]; // a ring buffer
    size_t queueHead, queuedCount;
    size_t
        preparedRequestCount; // requests from queueHead on that have been passed to Backend.prepare
} Worker;

static const Backend *selectBackend(const MeasureOptions *options) {
    if (options->exercise)
        return &EXERCISE_BACKEND;
    if (options->recording)
        return &REPLAY_BACKEND;
    return options->backend == BACKEND_CPU ? &CPU_BACKEND : &CUDA_BACKEND;
}

static bool sendReply(const Worker *worker, const WorkerReply *reply) {
    const size_t replyBytes =
        offsetof(WorkerReply, samples) + (reply->kind == REPLY_TIMELINE
                                              ? sizeof(Timeline)
                                              : reply->result.sampleCount * sizeof(float));
    return TEMP_FAILURE_RETRY(send(worker->socket, reply, replyBytes, MSG_NOSIGNAL)) > 0;
}

static bool isRequestActive(const Worker *worker, const WorkerRequest *request) {
    return request->generation == atomic_load(&worker->counters->generation);
}

// The result points to `options`, which this function fills in.
static MeasureRequest createMeasureRequest(const Worker *worker, const WorkerRequest *request,
                                           MeasureOptions *options) {
    const Job *job = &request->job;
    *options = *worker->options;
    if (job->indices)
        options->indices = job->indices;
    const StoppingRule rule = {job->samplingMode,
                               job->precisionPct > 0 ? job->precisionPct : options->precisionPct,
                               options->fixedSampleCount};
    return (MeasureRequest){rule,
                            options,
                            &worker->counters->generation,
                            request->generation,
                            &worker->counters->heartbeat,
                            job->siteReplay.site ? &job->siteReplay : NULL};
}

static void prepareQueuedRequests(Worker *worker) {
    for (; worker->backend->prepare && worker->preparedRequestCount < worker->queuedCount;
         worker->preparedRequestCount++) {
        const WorkerRequest *request =
            &worker->queue[(worker->queueHead + worker->preparedRequestCount) %
                           WORKER_QUEUE_CAPACITY];
        MeasureOptions options;
        const MeasureRequest measureRequest = createMeasureRequest(worker, request, &options);
        if (isRequestActive(worker, request) && !request->job.isTimeline &&
            !worker->backend->prepare(&measureRequest, &request->job.point))
            return;
    }
}

// Queues all pending requests, and blocks only if the queue is empty. Each request is passed to
// Backend.prepare on arrival, so that the kernels of queued requests compile in parallel. Returns
// false if the socket is closed.
static bool receiveRequests(Worker *worker) {
    for (prepareQueuedRequests(worker); worker->queuedCount < WORKER_QUEUE_CAPACITY;
         prepareQueuedRequests(worker)) {
        WorkerRequest *request =
            &worker->queue[(worker->queueHead + worker->queuedCount) % WORKER_QUEUE_CAPACITY];
        const ssize_t receivedBytes = TEMP_FAILURE_RETRY(
            recv(worker->socket, request, sizeof *request, worker->queuedCount ? MSG_DONTWAIT : 0));
        if (receivedBytes <= 0)
            return receivedBytes < 0 && errno == EAGAIN;
        if (request->job.point.kernelFile)
            request->job.point.kernelFile =
                InputFilePool_add(&worker->kernelFiles, request->kernelPath);
        worker->queuedCount++;
    }
    return true;
}

static bool recordTimeline(const Worker *worker, const MeasureRequest *request,
                           WorkerReply *reply) {
    reply->timeline = Timeline_create(&reply->result.point, &worker->device);
    if (worker->backend->recordTimeline)
        return worker->backend->recordTimeline(request, &reply->timeline, &reply->error);
    Error_set(&reply->error, ERROR_UNSUPPORTED, "a timeline needs a GPU, or a recording of one");
    Timeline_setFromError(&reply->timeline, &reply->error);
    return true;
}

static bool serveNextRequest(Worker *worker, WorkerReply *reply) {
    const WorkerRequest *request = &worker->queue[worker->queueHead];
    const Job *job = &request->job;
    MeasureOptions options;
    const MeasureRequest measureRequest = createMeasureRequest(worker, request, &options);
    reply->result = Result_create(&job->point, &worker->device);
    reply->result.seed = worker->options->seed;
    reply->result.samples = reply->samples;
    const bool isBackendHealthy =
        !MeasureRequest_heartbeatAndCheckActive(&measureRequest) ||
        (job->isTimeline
             ? recordTimeline(worker, &measureRequest, reply)
             : worker->backend->measure(&measureRequest, &reply->result, &reply->error));
    reply->kind = !isBackendHealthy ? REPLY_BACKEND_FAILED
                  : job->isTimeline ? REPLY_TIMELINE
                                    : REPLY_RESULT;
    worker->queueHead = (worker->queueHead + 1) % WORKER_QUEUE_CAPACITY;
    worker->queuedCount--;
    worker->preparedRequestCount -= worker->preparedRequestCount > 0;
    return sendReply(worker, reply) && isBackendHealthy;
}

void Worker_serveRequests(int socket, const MeasureOptions *options, SharedCounters *counters) {
    static Worker worker;
    static WorkerReply reply;
    worker = (Worker){socket, selectBackend(options), options, .counters = counters};
    const bool isBackendOpen = worker.backend->open(options, &worker.device, &reply.error);
    reply.kind = isBackendOpen ? REPLY_READY : REPLY_BACKEND_UNAVAILABLE;
    reply.result.device = worker.device;
    if (!sendReply(&worker, &reply) || !isBackendOpen)
        return;
    while (receiveRequests(&worker) && serveNextRequest(&worker, &reply))
        continue;
}
