use std::{fmt, io};

use arrow_schema::ArrowError;
use libmini_sys as sys;

use crate::convert::string_in;

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call is wrong: an unknown column, a row out of range, a batch of another schema.
    InvalidArgument,
    /// The file is damaged, or is no Lance file.
    Corrupt,
    /// Well-formed, but this library or this version of the format cannot do it.
    Unsupported,
    /// The allocator had no memory.
    OutOfMemory,
    /// The system, a source, a sink or a reader of batches failed.
    Io,
    /// The file is past one of the limits in [`FileOptions`](crate::FileOptions).
    Limit,
    /// A [`CancelToken`](crate::CancelToken) stopped the call.
    Cancelled,
    /// The context's memory limit is spent.
    MemoryLimit,
    /// Rust code that the library called, such as a source, panicked.
    Panicked,
    /// arrow-rs gave an error.
    Arrow,
    /// A status from a later C library. Do not match on this: it may get a kind of its own.
    Other,
}

/// A failure. Its message names the cause, and where known the column and page.
///
/// [`source`](std::error::Error::source) is the error that a source, sink or reader of batches
/// returned, or the [`io::Error`] of a failed system call.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    cause: Option<Cause>,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Takes out the error that [`source`](std::error::Error::source) lends.
    pub fn into_source(self) -> Option<Box<dyn std::error::Error + Send + Sync>> {
        self.cause
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    pub(crate) fn caused_by(kind: ErrorKind, cause: Cause) -> Self {
        Self { kind, message: cause.to_string(), cause: Some(cause) }
    }

    /// This failure of a callback, as the library went on to word it.
    pub(crate) fn reworded(self, by: Error) -> Self {
        Self { message: by.message, ..self }
    }

    pub(crate) fn from_status(status: sys::mini_status, raw: &sys::mini_error) -> Self {
        let kind = match status {
            sys::MINI_INVALID_ARGUMENT => ErrorKind::InvalidArgument,
            sys::MINI_CORRUPT => ErrorKind::Corrupt,
            sys::MINI_UNSUPPORTED => ErrorKind::Unsupported,
            sys::MINI_NO_MEMORY => ErrorKind::OutOfMemory,
            sys::MINI_IO => ErrorKind::Io,
            sys::MINI_LIMIT => ErrorKind::Limit,
            sys::MINI_CANCELLED => ErrorKind::Cancelled,
            sys::MINI_MEMORY_LIMIT => ErrorKind::MemoryLimit,
            _ => ErrorKind::Other,
        };
        let cause = (kind == ErrorKind::Io && raw.system_error > 0)
            .then(|| io::Error::from_raw_os_error(raw.system_error).into());
        Self { kind, message: string_in(&raw.message), cause }
    }
}

/// Makes a call of the C library that runs none of the user's callbacks.
pub(crate) fn check(call: impl FnOnce(*mut sys::mini_error) -> sys::mini_status) -> Result<()> {
    let mut raw = sys::mini_error::default();
    match call(&mut raw) {
        sys::MINI_OK => Ok(()),
        status => Err(Error::from_status(status, &raw)),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        ArrowError::ExternalError(Box::new(error))
    }
}

/// An [`Error`] that travelled as an [`ArrowError`], as those of a scan do, comes back as it was.
impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        let error = match error {
            ArrowError::ExternalError(inner) => match inner.downcast::<Error>() {
                Ok(ours) => return *ours,
                Err(other) => ArrowError::ExternalError(other),
            },
            other => other,
        };
        Self::caused_by(ErrorKind::Arrow, error.into())
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let cause = error.cause.as_ref().and_then(|cause| cause.downcast_ref::<io::Error>());
        let kind = cause.map(io::Error::kind).unwrap_or(match error.kind {
            ErrorKind::InvalidArgument => io::ErrorKind::InvalidInput,
            ErrorKind::Corrupt | ErrorKind::Limit => io::ErrorKind::InvalidData,
            ErrorKind::Unsupported => io::ErrorKind::Unsupported,
            ErrorKind::OutOfMemory | ErrorKind::MemoryLimit => io::ErrorKind::OutOfMemory,
            _ => io::ErrorKind::Other,
        });
        io::Error::new(kind, error)
    }
}
