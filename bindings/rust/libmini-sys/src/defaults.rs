//! `Default` for every struct: all zero, but for `struct_size`.

use super::*;

macro_rules! zeroed_default {
    ($($name:ident),* $(,)?) => {$(
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: zero is a value of every number, pointer and optional function.
                unsafe { core::mem::zeroed() }
            }
        }
    )*};
}

macro_rules! sized_default {
    ($($name:ident),* $(,)?) => {$(
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: as above.
                let zeroed: Self = unsafe { core::mem::zeroed() };
                Self { struct_size: size_of::<Self>(), ..zeroed }
            }
        }
    )*};
}

zeroed_default!(
    ArrowSchema,
    ArrowArray,
    ArrowArrayStream,
    mini_error,
    mini_bytes,
    mini_range,
    mini_ranges,
    mini_cancel,
    mini_allocator,
    mini_executor,
    mini_read,
    mini_paths,
    mini_columns,
    mini_waker,
    mini_value,
    mini_predicate,
    mini_moved_path,
    mini_splits,
    mini_statistics_list,
    mini_key_value,
    mini_dataset_entries,
    mini_readable,
    mini_cell,
    mini_hint
);

sized_default!(
    mini_context_options,
    mini_memory_usage,
    mini_request,
    mini_source,
    mini_sink,
    mini_open_request,
    mini_store_entry,
    mini_list_request,
    mini_create_request,
    mini_store,
    mini_file_options,
    mini_counters,
    mini_read_options,
    mini_file_info,
    mini_field_info,
    mini_column_info,
    mini_page_info,
    mini_checkout,
    mini_dataset_options,
    mini_dataset_entry,
    mini_split,
    mini_dataset_info,
    mini_fragment_info,
    mini_data_file_info,
    mini_writer_options,
    mini_writer_info,
    mini_column_statistics,
    mini_change_report,
    mini_change_options,
    mini_cleanup_options,
    mini_cleanup_report
);
