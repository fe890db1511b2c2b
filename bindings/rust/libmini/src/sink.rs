use std::ffi::c_void;
use std::io;
use std::sync::Arc;

use libmini_sys as sys;

use crate::callback::{Failures, drop_box};
use crate::convert::slice_from;

/// Where a file's bytes go. Every [`io::Write`] is one, `&mut Vec<u8>` among them.
///
/// A sink is called only on the thread that called the writer, and is dropped with the writer.
/// Unless [`commit`](Self::commit) succeeded by then, it should discard what it was given.
pub trait Sink: Send {
    /// Appends all of `pieces`, in order.
    fn append(&mut self, pieces: &[&[u8]]) -> io::Result<()>;

    /// The file is complete: publish it.
    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<W: io::Write + Send> Sink for W {
    fn append(&mut self, pieces: &[&[u8]]) -> io::Result<()> {
        pieces.iter().try_for_each(|piece| self.write_all(piece))
    }

    fn commit(&mut self) -> io::Result<()> {
        self.flush()
    }
}

struct State<S: ?Sized> {
    sink: Box<S>,
    failures: Arc<Failures>,
}

/// The result owns `sink` until its `close` is called, and must not outlive what that borrows.
pub(crate) fn export<S: Sink + ?Sized>(sink: Box<S>, failures: Arc<Failures>) -> sys::mini_sink {
    let mut raw = sys::mini_sink::default();
    raw.write = Some(write::<S>);
    raw.commit = Some(commit::<S>);
    raw.close = Some(drop_box::<State<S>>);
    raw.state = Box::into_raw(Box::new(State { sink, failures })).cast();
    raw
}

unsafe extern "C" fn write<S: Sink + ?Sized>(
    state: *mut c_void,
    pieces: *const sys::mini_bytes,
    count: usize,
    err: *mut sys::mini_error,
) -> sys::mini_status {
    // SAFETY: `state` is from `export`, and one thread uses a writer at a time. The rest is valid
    // during this call.
    unsafe {
        let State { sink, failures } = &mut *state.cast::<State<S>>();
        let pieces = slice_from(pieces, count).iter();
        let pieces: Vec<_> = pieces.map(|piece| slice_from(piece.data, piece.size)).collect();
        failures.run(err, || sink.append(&pieces))
    }
}

unsafe extern "C" fn commit<S: Sink + ?Sized>(
    state: *mut c_void,
    err: *mut sys::mini_error,
) -> sys::mini_status {
    // SAFETY: as above.
    unsafe {
        let State { sink, failures } = &mut *state.cast::<State<S>>();
        failures.run(err, || sink.commit())
    }
}
