/* The options of docs/options.md. The struct holds no pointers, so ranks can send it whole. */
#ifndef CAIRN_BASE_OPTIONS_H
#define CAIRN_BASE_OPTIONS_H

#include "base/error.h"

enum { COMPRESSION_NONE, COMPRESSION_ZSTD };
enum { FILES_AUTO = 0, FILES_RANK = -1 };
enum { THREADS_AUTO = -1, THREADS_MAX = 256 };
enum { IO_AUTO, IO_DIRECT, IO_BUFFERED };
enum { REPLICAS_CHECK, REPLICAS_TRUST };
enum { KEYS_ERROR, KEYS_IGNORE };
enum { LOG_OFF, LOG_SUMMARY, LOG_DEBUG };
enum { EXTENSIONS_SIZE = 512 };

struct options {
    int64_t format;
    int64_t compression;
    int64_t level;
    int64_t files; /* for each node, or FILES_AUTO or FILES_RANK */
    int64_t threads;
    int64_t buffer;
    int64_t io;
    int64_t sync;
    int64_t overwrite;
    int64_t replicas;
    int64_t missing;
    int64_t unused;
    int64_t log;
    char extensions[EXTENSIONS_SIZE]; /* descriptors joined by "+" */
};

struct options options_default(void);
/* Sets the options that `text` names, and leaves the rest. `text` may be NULL. */
cairn_status options_parse(struct options *options, const char *text);
/* The same for the variable CAIRN_OPTIONS. */
cairn_status options_parse_environment(struct options *options);

#endif
