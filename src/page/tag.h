/* A page's tag ties the checksums that lie among its data to the file's metadata.
 *
 * A CRC that is stored beside its bytes shows that they are whole, but not that they belong here: a
 * chunk of another column, or of an earlier edition of the file, passes too. So the writer digests
 * all such CRCs of a page into a tag, which goes in the page's layout, under the checksum of the
 * metadata. Each piece then carries the tag, or a value made from it. The tag depends on the
 * content alone, so equal input still gives equal bytes.
 *
 * A tag is never 0, which means that the page has none, as in the files of release 1.0. */
#ifndef MINI_PAGE_TAG_H
#define MINI_PAGE_TAG_H

#include "base/hash.h"

/* Adds a CRC to a digest, which starts as 0. CRCs are linear, so a CRC of them would let like
 * changes in two pieces cancel. */
static inline uint64_t mini_tag_digest(uint64_t digest, uint32_t crc) {
  return mini_hash_mix(digest, crc);
}

static inline uint32_t mini_tag_of(uint64_t digest) {
  uint32_t tag = (uint32_t)(digest ^ digest >> 32);
  return tag ? tag : 1;
}

#endif
