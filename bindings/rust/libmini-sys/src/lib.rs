//! The declarations of `mini.h`, under the same names. That header is their documentation, and
//! `tests/header.rs` holds the two against each other. The `libmini` crate is the safe interface.
//!
//! As in C, structs gain members from release to release. Start from `Default::default()`, which
//! is `MINI_INIT`, and set what you need; those that may grow cannot be made in any other way.

#![no_std]
#![allow(non_camel_case_types)]

use core::ffi::{c_char, c_int, c_void};

/// A type that is only ever behind a pointer.
macro_rules! opaque {
    ($name:ident) => {
        #[repr(C)]
        pub struct $name {
            _private: core::marker::PhantomData<(*mut u8, core::marker::PhantomPinned)>,
            _bytes: [u8; 0],
        }
    };
}

mod arrow;
mod change;
mod common;
mod context;
mod dataset;
mod defaults;
mod describe;
mod file;
mod filter;
mod host;
mod io;
mod scan;
mod store;
mod writer;

pub use arrow::*;
pub use change::*;
pub use common::*;
pub use context::*;
pub use dataset::*;
pub use describe::*;
pub use file::*;
pub use filter::*;
pub use host::*;
pub use io::*;
pub use scan::*;
pub use store::*;
pub use writer::*;
