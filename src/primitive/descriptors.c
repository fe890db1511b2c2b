#include "primitive/descriptors.h"

static mini_field part(const char *name) {
  return (mini_field){.name = name,
                      .format = "L",
                      .kind = MINI_KIND_FIXED,
                      .number = MINI_NUMBER_UNSIGNED,
                      .width = 8,
                      .storage = MINI_STORED_INSIDE,
                      .id = -1};
}

static mini_field struct_of(mini_field *children, uint32_t count, mini_storage storage) {
  return (mini_field){.name = "descriptor",
                      .format = "+s",
                      .kind = MINI_KIND_STRUCT,
                      .storage = storage,
                      .id = -1,
                      .children = children,
                      .child_count = count};
}

void mini_descriptor_schema_init(mini_descriptor_schema *schema) {
  schema->parts[0] = part("position");
  schema->parts[1] = part("size");
  schema->descriptor = struct_of(schema->parts, 2, MINI_STORED_PACKED);
  schema->root = struct_of(&schema->descriptor, 1, MINI_STORED_NESTED);
  mini_field_link(&schema->root);
}
