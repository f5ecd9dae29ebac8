#ifndef CAIRN_OS_RANDOM_H
#define CAIRN_OS_RANDOM_H

#include <stdint.h>

/* A number that no other call, in any process, is likely to give. It is no secret, and never 0. */
uint64_t random_identifier(void);

#endif
