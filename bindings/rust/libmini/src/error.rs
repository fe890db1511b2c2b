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
    /// The system, a source, a sink, a store or a reader of batches failed.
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
    /// There is no such dataset, version, tag, branch or object.
    NotFound,
    /// A dataset or tag that had to be new is not.
    AlreadyExists,
    /// Another writer's commit came first, and this one was not made.
    Conflict,
    /// The store cannot tell whether a commit took effect. The version that the message names is
    /// whole or absent.
    OutcomeUnknown,
    /// A dataset leads outside its directory, to a place that
    /// [`DatasetOptions::allow_path`](crate::DatasetOptions::allow_path) does not name.
    NotAllowed,
}

/// A failure. Its message names the cause, and where known the column and page.
///
/// [`source`](std::error::Error::source) is the error that a source, sink, store or reader of
/// batches returned, or the [`io::Error`] of a failed system call.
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

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// This failure of a callback, as the library went on to word it. If the library made more of
    /// it than a failure of I/O, as it does of a lost commit, that kind is the one to act on.
    pub(crate) fn reworded(self, by: Error) -> Self {
        let kind = if by.kind == ErrorKind::Io { self.kind } else { by.kind };
        Self { kind, message: by.message, ..self }
    }

    /// The status with which a callback reports this failure.
    pub(crate) fn status(&self) -> sys::mini_status {
        match self.io_cause().map(io::Error::kind) {
            Some(io::ErrorKind::NotFound) => sys::MINI_NOT_FOUND,
            Some(io::ErrorKind::AlreadyExists) => sys::MINI_ALREADY_EXISTS,
            Some(io::ErrorKind::Unsupported) => sys::MINI_UNSUPPORTED,
            _ => sys::MINI_IO,
        }
    }

    fn io_cause(&self) -> Option<&io::Error> {
        self.cause.as_ref()?.downcast_ref()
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
            sys::MINI_NOT_FOUND => ErrorKind::NotFound,
            sys::MINI_ALREADY_EXISTS => ErrorKind::AlreadyExists,
            sys::MINI_CONFLICT => ErrorKind::Conflict,
            sys::MINI_OUTCOME_UNKNOWN => ErrorKind::OutcomeUnknown,
            sys::MINI_NOT_ALLOWED => ErrorKind::NotAllowed,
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
        let kind = match error.kind {
            ErrorKind::Io => error.io_cause().map_or(io::ErrorKind::Other, io::Error::kind),
            ErrorKind::NotFound => io::ErrorKind::NotFound,
            ErrorKind::AlreadyExists => io::ErrorKind::AlreadyExists,
            ErrorKind::NotAllowed => io::ErrorKind::PermissionDenied,
            ErrorKind::InvalidArgument => io::ErrorKind::InvalidInput,
            ErrorKind::Corrupt | ErrorKind::Limit => io::ErrorKind::InvalidData,
            ErrorKind::Unsupported => io::ErrorKind::Unsupported,
            ErrorKind::OutOfMemory | ErrorKind::MemoryLimit => io::ErrorKind::OutOfMemory,
            _ => io::ErrorKind::Other,
        };
        io::Error::new(kind, error)
    }
}
