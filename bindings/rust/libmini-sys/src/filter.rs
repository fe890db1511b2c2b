//! Pruning and filters.

use super::*;

pub const MINI_VALUE_NONE: i32 = 0;
pub const MINI_VALUE_INT: i32 = 1;
pub const MINI_VALUE_UINT: i32 = 2;
pub const MINI_VALUE_DOUBLE: i32 = 3;
pub const MINI_VALUE_BYTES: i32 = 4;
pub const MINI_VALUE_DECIMAL: i32 = 5;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_value {
    pub kind: i32,
    pub scale: i32,
    pub as_int: i64,
    pub as_uint: u64,
    pub as_double: f64,
    pub as_bytes: mini_bytes,
}

pub const MINI_EQUAL: i32 = 1;
pub const MINI_NOT_EQUAL: i32 = 2;
pub const MINI_LESS: i32 = 3;
pub const MINI_LESS_EQUAL: i32 = 4;
pub const MINI_GREATER: i32 = 5;
pub const MINI_GREATER_EQUAL: i32 = 6;
pub const MINI_IN: i32 = 7;
pub const MINI_IS_NULL: i32 = 8;
pub const MINI_IS_NOT_NULL: i32 = 9;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_predicate {
    pub column: *const c_char,
    pub field_id: i32,
    pub op: i32,
    pub values: *const mini_value,
    pub value_count: usize,
}

pub const MINI_FILTER_UNORDERED_NAN: u32 = 1;
pub const MINI_FILTER_STRICT_QUOTES: u32 = 2;

pub const MINI_FILTER_MAX_TEXT: usize = 256 << 20;
pub const MINI_FILTER_MAX_TERMS: usize = 1 << 20;
pub const MINI_FILTER_MAX_VALUES: usize = 1 << 26;
pub const MINI_FILTER_MAX_DEPTH: usize = 200;

pub const MINI_VALUE_BOOL: i32 = 6;
pub const MINI_VALUE_STRING: i32 = 7;
pub const MINI_VALUE_DATE: i32 = 8;
pub const MINI_VALUE_TIMESTAMP: i32 = 9;
pub const MINI_VALUE_INSTANT: i32 = 10;
pub const MINI_VALUE_TIME: i32 = 11;
pub const MINI_VALUE_DURATION: i32 = 12;

pub const MINI_AND: i32 = 10;
pub const MINI_OR: i32 = 11;
pub const MINI_NOT: i32 = 12;
pub const MINI_IS_TRUE: i32 = 13;
pub const MINI_IS_FALSE: i32 = 14;
pub const MINI_IS_DISTINCT: i32 = 15;
pub const MINI_BETWEEN: i32 = 16;
pub const MINI_LIKE: i32 = 17;
pub const MINI_STARTS_WITH: i32 = 18;
pub const MINI_ENDS_WITH: i32 = 19;
pub const MINI_CONTAINS: i32 = 20;
pub const MINI_IS_NAN: i32 = 21;
pub const MINI_ARRAY_LENGTH: i32 = 22;
pub const MINI_ARRAY_HAS: i32 = 23;
pub const MINI_ARRAY_HAS_ANY: i32 = 24;
pub const MINI_ARRAY_HAS_ALL: i32 = 25;
pub const MINI_ADD: i32 = 26;
pub const MINI_SUBTRACT: i32 = 27;
pub const MINI_MULTIPLY: i32 = 28;
pub const MINI_DIVIDE: i32 = 29;
pub const MINI_REMAINDER: i32 = 30;
pub const MINI_NEGATE: i32 = 31;

opaque!(mini_filter_builder);

pub type mini_expr = u32;

unsafe extern "C" {
    pub fn mini_file_prune(
        file: *mut mini_file,
        predicates: *const mini_predicate,
        count: usize,
        options: *const mini_read_options,
        out: *mut mini_ranges,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_filter_parse(
        context: *mut mini_context,
        text: *const c_char,
        flags: u32,
        out: *mut *mut mini_filter,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_filter_retain(filter: *mut mini_filter) -> *mut mini_filter;
    pub fn mini_filter_release(filter: *mut mini_filter);
    pub fn mini_filter_check(
        filter: *const mini_filter,
        schema: *const ArrowSchema,
        used: *mut u8,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_check_filter(
        file: *mut mini_file,
        filter: *const mini_filter,
        used: *mut u8,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_filter_print(filter: *const mini_filter, into: *mut c_char, size: usize) -> usize;
    pub fn mini_filter_flags(filter: *const mini_filter) -> u32;
    pub fn mini_filter_builder_create(
        context: *mut mini_context,
        flags: u32,
        out: *mut *mut mini_filter_builder,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_filter_builder_finish(
        builder: *mut mini_filter_builder,
        condition: mini_expr,
        out: *mut *mut mini_filter,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_filter_builder_discard(builder: *mut mini_filter_builder);
    pub fn mini_expr_column(builder: *mut mini_filter_builder, path: *const c_char) -> mini_expr;
    pub fn mini_expr_member(
        builder: *mut mini_filter_builder,
        parent: mini_expr,
        name: *const c_char,
    ) -> mini_expr;
    pub fn mini_expr_value(
        builder: *mut mini_filter_builder,
        value: *const mini_value,
    ) -> mini_expr;
    pub fn mini_expr_int(builder: *mut mini_filter_builder, value: i64) -> mini_expr;
    pub fn mini_expr_double(builder: *mut mini_filter_builder, value: f64) -> mini_expr;
    pub fn mini_expr_string(
        builder: *mut mini_filter_builder,
        data: *const c_char,
        size: usize,
    ) -> mini_expr;
    pub fn mini_expr_list(
        builder: *mut mini_filter_builder,
        values: *const mini_value,
        count: usize,
    ) -> mini_expr;
    pub fn mini_expr_apply(
        builder: *mut mini_filter_builder,
        op: i32,
        arguments: *const mini_expr,
        count: usize,
    ) -> mini_expr;
    pub fn mini_expr_unary(builder: *mut mini_filter_builder, op: i32, a: mini_expr) -> mini_expr;
    pub fn mini_expr_binary(
        builder: *mut mini_filter_builder,
        op: i32,
        a: mini_expr,
        b: mini_expr,
    ) -> mini_expr;
    pub fn mini_expr_parse(builder: *mut mini_filter_builder, text: *const c_char) -> mini_expr;
}
