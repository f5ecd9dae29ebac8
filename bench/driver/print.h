/* The results on standard output, for people or for programs. */
#ifndef BENCH_PRINT_H
#define BENCH_PRINT_H

#include "summary.h"

void print_table(const settings *chosen, const summary *all);
void print_json(const settings *chosen, const summary *all);

#endif
