#ifndef CAIRN_OS_CLOCK_H
#define CAIRN_OS_CLOCK_H

#include <time.h>

/* Seconds since some moment, never set back. */
double clock_now(void);
/* Seconds since 1970, which may be. */
double clock_calendar(void);
struct timespec clock_timespec(double seconds);
/* A signal may end it early. */
void clock_sleep(double seconds);

#endif
