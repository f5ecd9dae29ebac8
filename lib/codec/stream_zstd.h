/* The extension stream.zstd/1: a plain zstd stream, as PyTorch writes it. */
#ifndef CAIRN_CODEC_STREAM_ZSTD_H
#define CAIRN_CODEC_STREAM_ZSTD_H

#include "cairn.h"

#define STREAM_ZSTD_NAME "stream.zstd"
#define STREAM_ZSTD_VERSION "1"

/* `user` points to the level, an int. */
cairn_transform_fn stream_zstd_encode;
cairn_transform_fn stream_zstd_decode;

#endif
