#ifndef CAIRN_OS_CLOCK_H
#define CAIRN_OS_CLOCK_H

/* Seconds since some moment, never set back. */
double clock_now(void);
/* A signal may end it early. */
void clock_sleep(double seconds);

#endif
