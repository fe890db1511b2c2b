#include "dataset/order_note.h"

#define KEY_ORDERED "libmini:ordered"

mini_status mini_write_order_notes(mini_field *root, mini_arena *arena) {
  for (uint32_t i = 0; i < root->child_count; i++)
    MINI_TRY(mini_write_order_notes(&root->children[i], arena));
  return root->ordered ? mini_field_set_metadata(root, KEY_ORDERED, "true", arena) : MINI_OK;
}

bool mini_order_notes_hold(const mini_manifest *manifest) {
  for (size_t i = 0; i < manifest->file_count; i++) {
    if (!strstr(manifest->files[i].name, MINI_ORDER_MARK)) return false;
  }
  return true;
}

void mini_read_order_notes(mini_field *root, bool hold) {
  for (uint32_t i = 0; i < root->child_count; i++) mini_read_order_notes(&root->children[i], hold);
  if (!root->map && root->kind != MINI_KIND_DICTIONARY) return;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < root->metadata_count; i++) {
    if (mini_text_is(&root->metadata[i].key, KEY_ORDERED)) {
      root->ordered = hold;
    } else {
      root->metadata[kept++] = root->metadata[i];
    }
  }
  root->metadata_count = kept;
}
