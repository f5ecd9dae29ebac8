/* Halves a plane whose bytes are nearly all one of 16 values, before zstd codes it. zstd's time
 * goes with the bytes that it counts and codes, so this halves that too.
 *
 * The 16 are those of the top byte of floats of one scale: either sign, and a window of 8 in the
 * other bits. Less the window's base such a byte has only the bits 0x87, and a second, turned by
 * four bits, fills the gap. The few bytes outside the window are listed as misses. */
#ifndef CAIRN_CODEC_FOLDED_H
#define CAIRN_CODEC_FOLDED_H

#include "base/cursor.h"
#include "codec/kernels.h"

/* The base of the window that holds the most of a histogram's bytes, and how many it holds. */
size_t folded_window(const uint16_t histogram[256], uint8_t *base);
/* What `head` has room for. */
size_t folded_head_room(size_t count);
/* Folds an even `count` of bytes into half as many `pairs`. Writes the base and the misses to
 * `head` and returns its size, or 0 if there are too many misses for folding to pay. */
size_t folded_encode(const struct kernels *kernels, const uint8_t *bytes, size_t count,
                     uint8_t base, uint8_t *head, uint8_t *pairs);
/* Takes the head off `stored`. */
struct cursor folded_head(struct cursor *stored);
/* In place: the pairs are the first half of `bytes`. False if the head is not valid. */
bool folded_decode(const struct kernels *kernels, struct cursor head, uint8_t *bytes, size_t count);

#endif
