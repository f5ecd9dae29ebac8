#ifndef CAIRN_OS_THREAD_H
#define CAIRN_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that leaves the program's signals to the program's threads. False if the system
 * refuses. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
