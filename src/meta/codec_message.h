/* Codec descriptions from and to their protobuf messages. */
#ifndef MINI_META_CODEC_MESSAGE_H
#define MINI_META_CODEC_MESSAGE_H

#include "base/arena.h"
#include "meta/codec.h"
#include "page.pb-c.h"

/* In both, NULL gives NULL, and the result lies in `arena` and shares the runs of bytes. */
mini_status mini_codec_from_message(const Mini__Page__Codec *message, mini_arena *arena,
                                    const mini_codec **out, mini_error *err);
mini_status mini_codec_to_message(const mini_codec *codec, mini_arena *arena,
                                  Mini__Page__Codec **out);

#endif
