/* The native format, which docs/format.md specifies: a directory of one manifest and a few data
 * files. Each rank that stores blocks ends them with a table of where they are; that is its part.
 */
#ifndef CAIRN_FORMAT_NATIVE_NATIVE_H
#define CAIRN_FORMAT_NATIVE_NATIVE_H

#include "format/format.h"

extern const struct reader_methods native_reader_methods;
extern const struct writer_methods native_writer_methods;

#endif
