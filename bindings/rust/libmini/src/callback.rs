//! Running the user's code under a C caller: no panic gets out, and no error is lost.

use std::collections::VecDeque;
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, mem};

use libmini_sys as sys;

use crate::{Error, ErrorKind, Result};

/// Runs `work`, turning a panic into an error.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let text = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let error = Error::new(ErrorKind::Panicked, format!("panicked: {text}"));
        // Dropping the payload may panic in its turn.
        if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            mem::forget(second);
        }
        Err(error)
    })
}

/// Runs `work` where there is nobody to tell of a panic, other than the panic hook.
pub(crate) fn contain_silently(work: impl FnOnce()) {
    let _ = contain(|| {
        work();
        Ok(())
    });
}

/// No lock in this crate guards an invariant that a panic could break.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The `close` callback for state that came from `Box::<T>::into_raw`.
pub(crate) unsafe extern "C" fn drop_box<T>(state: *mut c_void) {
    // SAFETY: the library calls `close` once, last.
    contain_silently(|| drop(unsafe { Box::from_raw(state.cast::<T>()) }));
}

/// The failures of the callbacks of one source, sink or store, until the calls that they failed return.
///
/// A callback may run on a worker thread while other threads use the same file. So each failure
/// gets a ticket, which rides back to its own call as a negative `system_error`.
#[derive(Debug, Default)]
pub(crate) struct Failures(Mutex<Unclaimed>);

#[derive(Debug, Default)]
struct Unclaimed {
    last_ticket: i32,
    errors: VecDeque<(i32, Error)>,
}

/// When several workers of one call fail, only one is claimed; the rest must not pile up.
const MOST_UNCLAIMED: usize = 256;

impl Failures {
    fn keep(&self, error: Error) -> i32 {
        let mut unclaimed = lock(&self.0);
        let ticket = unclaimed.last_ticket.checked_sub(1).unwrap_or(-1);
        unclaimed.last_ticket = ticket;
        unclaimed.errors.push_back((ticket, error));
        let full = unclaimed.errors.len() > MOST_UNCLAIMED;
        let oldest = if full { unclaimed.errors.pop_front() } else { None };
        drop(unclaimed);
        contain_silently(|| drop(oldest));
        ticket
    }

    fn claim(&self, ticket: i32) -> Option<Error> {
        let errors = &mut lock(&self.0).errors;
        let index = errors.iter().position(|(held, _)| *held == ticket)?;
        errors.remove(index).map(|(_, error)| error)
    }

    /// The body of a callback. `err` must be valid for writes.
    pub(crate) unsafe fn run(
        &self,
        err: *mut sys::mini_error,
        work: impl FnOnce() -> io::Result<()>,
    ) -> sys::mini_status {
        let Err(error) = contain(|| work().map_err(io_failure)) else {
            return sys::MINI_OK;
        };
        let (status, raw) = self.export(error);
        // SAFETY: the caller vouches for `err`.
        unsafe { err.write(raw) };
        status
    }

    /// Keeps `error`, and gives the form in which C is told of it.
    pub(crate) fn export(&self, error: Error) -> (sys::mini_status, sys::mini_error) {
        let mut raw = sys::mini_error::default();
        let room = raw.message.len() - 1;
        for (slot, byte) in raw.message[..room].iter_mut().zip(message_for_c(&error).bytes()) {
            *slot = byte as c_char;
        }
        let status = error.status();
        raw.system_error = self.keep(error);
        (status, raw)
    }

    /// Makes a call of the C library that may run the callbacks.
    pub(crate) fn check(
        &self,
        call: impl FnOnce(*mut sys::mini_error) -> sys::mini_status,
    ) -> Result<()> {
        let mut raw = sys::mini_error::default();
        let status = call(&mut raw);
        if status == sys::MINI_OK {
            return Ok(());
        }
        let reported = Error::from_status(status, &raw);
        Err(match self.claim(raw.system_error) {
            Some(original) => original.reworded(reported),
            None => reported,
        })
    }
}

pub(crate) fn io_failure(cause: io::Error) -> Error {
    Error::caused_by(ErrorKind::Io, cause.into())
}

/// The failure of a request that was dropped with no answer.
pub(crate) fn unanswered(what: &str) -> Error {
    if std::thread::panicking() {
        return Error::new(ErrorKind::Panicked, format!("panicked while {what} was pending"));
    }
    Error::new(ErrorKind::Io, format!("{what} was dropped before it was finished"))
}

pub(crate) fn message_for_c(error: &Error) -> String {
    error.to_string().replace('\0', "\\x00")
}
