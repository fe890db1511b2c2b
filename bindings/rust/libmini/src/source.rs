use std::ffi::c_void;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::{fs, io, slice};

use libmini_sys as sys;

use crate::Result;
use crate::callback::{Failures, drop_box, io_failure};
use crate::convert::{flag, setters, slice_from};

/// Where a file's bytes come from.
///
/// An error fails only the call that needed the bytes, and is that call's
/// [`source`](std::error::Error::source). The file stays usable.
pub trait Source: Send + Sync {
    /// The size of the file, in bytes. It is asked once.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` with the bytes at `offset`.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// One round trip: fills every request, in any order or concurrently. They are ascending,
    /// disjoint, inside the file and never empty. By default it reads them one by one.
    fn read_many(&self, requests: &mut [ReadRequest<'_>]) -> io::Result<()> {
        requests.iter_mut().try_for_each(|request| self.read_at(request.offset, request.buffer))
    }

    /// How requests should be shaped for this source. It is asked once.
    fn options(&self) -> SourceOptions {
        SourceOptions::new()
    }
}

/// One range for [`Source::read_many`] to fill.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReadRequest<'a> {
    /// Where it starts in the file.
    pub offset: u64,
    /// Where its bytes go.
    pub buffer: &'a mut [u8],
}

impl<'a> ReadRequest<'a> {
    /// A request, such as one that a source passes on to another.
    pub fn new(offset: u64, buffer: &'a mut [u8]) -> Self {
        Self { offset, buffer }
    }
}

/// What reads from a [`Source`] cost.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SourceOptions {
    coalesce_gap: u64,
    max_read_bytes: u64,
    local: bool,
    concurrent: bool,
}

impl SourceOptions {
    /// Requests are gathered into few round trips, made from the thread that called the library.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Ranges at most this far apart become one. Default: only those that touch.
        coalesce_gap: u64;
        /// Longer ranges are cut, to be fetched concurrently. Default, or 0: none is.
        max_read_bytes: u64;
        /// A read costs about as much as copying its bytes, so each of the context's threads
        /// reads small pieces just before it decodes them.
        local: bool;
        /// Reads are slow, so a scan has its context's other threads make them too, while it
        /// decodes.
        concurrent: bool;
    }

    /// A source of `size` bytes with these options, and with no callbacks yet.
    pub(crate) fn raw(&self, size: u64) -> sys::mini_source {
        let mut raw = sys::mini_source::default();
        raw.size = size;
        raw.coalesce_gap = self.coalesce_gap;
        raw.max_read_bytes = self.max_read_bytes;
        raw.flags = flag(self.local, sys::MINI_SOURCE_LOCAL)
            | flag(self.concurrent, sys::MINI_SOURCE_THREAD_SAFE);
        raw
    }
}

impl Source for fs::File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }

    fn options(&self) -> SourceOptions {
        SourceOptions::new().local(true)
    }
}

macro_rules! forward_source {
    ($($pointer:ident),*) => {$(
        impl<S: Source + ?Sized> Source for $pointer<S> {
            fn size(&self) -> io::Result<u64> {
                S::size(self)
            }

            fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
                S::read_at(self, offset, buffer)
            }

            fn read_many(&self, requests: &mut [ReadRequest<'_>]) -> io::Result<()> {
                S::read_many(self, requests)
            }

            fn options(&self) -> SourceOptions {
                S::options(self)
            }
        }
    )*};
}
forward_source!(Arc, Box);

pub(crate) struct InMemory<B>(pub(crate) B);

impl<B: AsRef<[u8]> + Send + Sync> Source for InMemory<B> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.as_ref().len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut rest = self.0.as_ref().get(offset as usize..).unwrap_or_default();
        io::Read::read_exact(&mut rest, buffer)
    }

    fn options(&self) -> SourceOptions {
        SourceOptions::new().local(true)
    }
}

struct State<S> {
    source: S,
    failures: Arc<Failures>,
}

/// The result owns `source` until its `close` is called.
pub(crate) fn export<S: Source + 'static>(
    source: S,
    failures: Arc<Failures>,
) -> Result<sys::mini_source> {
    let mut raw = source.options().raw(source.size().map_err(io_failure)?);
    raw.read = Some(read::<S>);
    raw.close = Some(drop_box::<State<S>>);
    raw.state = Box::into_raw(Box::new(State { source, failures })).cast();
    Ok(raw)
}

/// `read.into` must be ours alone, for `read.size` bytes, while the request lives.
unsafe fn request_for(read: &sys::mini_read) -> ReadRequest<'_> {
    let size = read.size as usize;
    // SAFETY: the caller vouches for the memory. Safe code may read a slice, so it is zeroed first.
    let buffer = unsafe {
        read.into.write_bytes(0, size);
        slice::from_raw_parts_mut(read.into, size)
    };
    ReadRequest::new(read.offset, buffer)
}

unsafe extern "C" fn read<S: Source>(
    state: *mut c_void,
    reads: *const sys::mini_read,
    count: usize,
    err: *mut sys::mini_error,
) -> sys::mini_status {
    // SAFETY: `state` is from `export` and not yet closed. The rest is valid during this call, and
    // the buffers do not overlap.
    unsafe {
        let state = &*state.cast::<State<S>>();
        state.failures.run(err, || match slice_from(reads, count) {
            [one] => state.source.read_many(&mut [request_for(one)]),
            many => {
                let mut requests: Vec<_> = many.iter().map(|read| request_for(read)).collect();
                state.source.read_many(&mut requests)
            }
        })
    }
}
