#include "os/workers.h"

#include "base/options.h"
#include "os/thread.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct worker {
    struct workers *workers;
    pthread_t thread;
    bool called;
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_cond_t idle;
    struct processors processors;
    struct worker lanes[THREADS_MAX]; /* the first is the caller's, and has no thread */
    int started;
    int running;
    bool closing;

    workers_fn *work;
    void *job;
    _Atomic cairn_status status;
    char message[ERROR_MESSAGE_SIZE];
};

static void run_lane(struct workers *workers, int lane)
{
    cairn_status none = CAIRN_OK;
    cairn_status status = workers->work(workers->job, lane);
    if (status && atomic_compare_exchange_strong(&workers->status, &none, status))
        snprintf(workers->message, sizeof workers->message, "%s", cairn_last_error());
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    struct workers *workers = worker->workers;
    topology_bind(&workers->processors);
    pthread_mutex_lock(&workers->lock);
    while (!workers->closing) {
        if (!worker->called) {
            pthread_cond_wait(&workers->wake, &workers->lock);
            continue;
        }
        pthread_mutex_unlock(&workers->lock);
        run_lane(workers, (int)(worker - workers->lanes));
        pthread_mutex_lock(&workers->lock);
        worker->called = false;
        if (--workers->running == 0)
            pthread_cond_signal(&workers->idle);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

struct workers *workers_new(const struct processors *processors)
{
    struct workers *workers = calloc(1, sizeof *workers);
    if (!workers)
        return NULL;
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->wake, NULL);
    pthread_cond_init(&workers->idle, NULL);
    workers->processors = *processors;
    workers->started = 1;
    return workers;
}

void workers_free(struct workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_cond_broadcast(&workers->wake);
    pthread_mutex_unlock(&workers->lock);
    for (int lane = 1; lane < workers->started; lane++)
        pthread_join(workers->lanes[lane].thread, NULL);
    pthread_cond_destroy(&workers->idle);
    pthread_cond_destroy(&workers->wake);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

int workers_start(struct workers *workers, int lanes)
{
    for (; workers->started < lanes; workers->started++) {
        struct worker *worker = &workers->lanes[workers->started];
        worker->workers = workers;
        if (!thread_start(&worker->thread, serve, worker))
            return workers->started;
    }
    return lanes;
}

cairn_status workers_run(struct workers *workers, int lanes, workers_fn *work, void *job)
{
    pthread_mutex_lock(&workers->lock);
    workers->work = work;
    workers->job = job;
    workers->status = CAIRN_OK;
    workers->running = lanes - 1;
    for (int lane = 1; lane < lanes; lane++)
        workers->lanes[lane].called = true;
    if (lanes > 1)
        pthread_cond_broadcast(&workers->wake);
    pthread_mutex_unlock(&workers->lock);

    run_lane(workers, 0);

    pthread_mutex_lock(&workers->lock);
    while (workers->running > 0)
        pthread_cond_wait(&workers->idle, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    cairn_status status = workers->status;
    return status ? error_set(status, "%s", workers->message) : CAIRN_OK;
}

bool workers_failing(const struct workers *workers)
{
    return workers->status != CAIRN_OK;
}
