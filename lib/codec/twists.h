/* Undoes what PyTorch leaves undone in a storage: its byte order, and a pending conjugation or
 * negation. */
#ifndef CAIRN_CODEC_TWISTS_H
#define CAIRN_CODEC_TWISTS_H

#include "model/storage.h"

void twists_undo(unsigned twists, cairn_dtype dtype, void *elements, size_t size);

#endif
