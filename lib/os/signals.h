/* Counts the signals that a series has asked to hear of. A set has bit n for signal n.
 *
 * Handlers belong to the process, so this is global state, which any number of series share. */
#ifndef CAIRN_OS_SIGNALS_H
#define CAIRN_OS_SIGNALS_H

#include <stdint.h>

/* Installs handlers, which go on to call those that the program had. */
void signals_watch(int64_t set);
/* The last to let go of a signal puts the program's handler back, unless it has set another since.
 */
void signals_release(int64_t set);
/* Changes whenever a signal of the set arrives. */
unsigned signals_count(int64_t set);

#endif
