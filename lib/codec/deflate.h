/* What zip files need: CRC-32, and inflation. Both come from libdeflate, and only the formats that
 * are built with it call for them. */
#ifndef CAIRN_CODEC_DEFLATE_H
#define CAIRN_CODEC_DEFLATE_H

#include "base/error.h"
#include "base/text.h"

/* Goes on from the CRC of what came before, which at the start is 0. */
uint32_t crc_extend(uint32_t crc, const void *data, size_t size);
/* The CRC of some bytes is the XOR of those of their pieces, each moved past the bytes after it. */
uint32_t crc_move(uint32_t crc, int64_t bytes_after);
cairn_status deflate_decode(struct span stored, void *plain, size_t size);

#endif
