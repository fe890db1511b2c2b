//! Lends a `RecordBatchReader` to C as an Arrow stream.
//!
//! The exporter of arrow-rs will not do here: it aborts on a panic, keeps only the text of an
//! error, needs a reader that is `Send + 'static`, and trusts the batches to have its schema.

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::{Array, RecordBatch, RecordBatchReader, StructArray};
use arrow_schema::{DataType, Fields, SchemaRef};
use libmini_sys as sys;

use crate::callback::{contain, message_for_c};
use crate::{Error, ErrorKind, Result};

const EIO: c_int = 5;

struct State<'a> {
    reader: &'a mut dyn RecordBatchReader,
    /// Asked for once: C reads every batch by it, so it must not change.
    schema: Option<SchemaRef>,
    failure: Option<Error>,
    message: CString,
}

/// The stream is valid during `call`, and need not be released.
pub(crate) fn lend<T>(
    reader: &mut dyn RecordBatchReader,
    call: impl FnOnce(*mut sys::ArrowArrayStream) -> Result<T>,
) -> Result<T> {
    let mut state = State { reader, schema: None, failure: None, message: CString::default() };
    let mut stream = sys::ArrowArrayStream {
        get_schema: Some(get_schema),
        get_next: Some(get_next),
        get_last_error: Some(get_last_error),
        release: Some(release),
        private_data: ptr::from_mut(&mut state).cast(),
    };
    call(&mut stream).map_err(|reported| match state.failure {
        Some(original) => original.reworded(reported),
        None => reported,
    })
}

impl State<'_> {
    fn schema(&mut self) -> &SchemaRef {
        self.schema.get_or_insert_with(|| self.reader.schema())
    }

    fn export_next(&mut self) -> Result<FFI_ArrowArray> {
        let batch = match self.reader.next() {
            None => return Ok(FFI_ArrowArray::empty()),
            Some(Err(cause)) => return Err(Error::caused_by(ErrorKind::Io, cause.into())),
            Some(Ok(batch)) => batch,
        };
        check_types(&batch, self.schema().fields())?;
        Ok(FFI_ArrowArray::new(&StructArray::from(batch).into_data()))
    }

    /// The body of a callback, which gives its result in `out`. That must be valid for writes.
    unsafe fn answer<T>(&mut self, out: *mut T, work: fn(&mut Self) -> Result<T>) -> c_int {
        match contain(|| work(self)) {
            Ok(value) => {
                // SAFETY: the caller vouches for `out`.
                unsafe { out.write(value) };
                0
            }
            Err(error) => {
                self.message = CString::new(message_for_c(&error)).unwrap_or_default();
                self.failure = Some(error);
                EIO
            }
        }
    }
}

/// An exported array does not tell the sizes of its buffers, so one of another type than the schema
/// says would be read out of bounds.
fn check_types(batch: &RecordBatch, fields: &Fields) -> Result<()> {
    let mismatch = |message| Err(Error::invalid(message));
    if batch.num_columns() != fields.len() {
        let (found, wanted) = (batch.num_columns(), fields.len());
        return mismatch(format!("a batch has {found} columns, but its reader has {wanted}"));
    }
    let found = batch.schema_ref().fields().iter().zip(batch.columns());
    for ((own, column), field) in found.zip(fields) {
        let (kind, wanted) = (column.data_type(), field.data_type());
        if own.name() != field.name() || !kind.equals_datatype(wanted) || !same_names(kind, wanted)
        {
            return mismatch(format!(
                "a batch has the column {:?} of {}, but its reader has {:?} of {}",
                own.name(),
                column.data_type(),
                field.name(),
                field.data_type()
            ));
        }
    }
    Ok(())
}

/// Whether the structs in two types of one shape name their children alike. The parts of lists and
/// maps go by their places, since producers name them as they please.
fn same_names(one: &DataType, other: &DataType) -> bool {
    use DataType::{FixedSizeList, LargeList, List, Map, Struct};
    let same_children = |one: &Fields, other: &Fields, named: bool| {
        one.iter().zip(other).all(|(a, b)| {
            (!named || a.name() == b.name()) && same_names(a.data_type(), b.data_type())
        })
    };
    match (one, other) {
        (Struct(a), Struct(b)) => same_children(a, b, true),
        (List(a), List(b))
        | (LargeList(a), LargeList(b))
        | (FixedSizeList(a, _), FixedSizeList(b, _)) => same_names(a.data_type(), b.data_type()),
        (Map(a, _), Map(b, _)) => match (a.data_type(), b.data_type()) {
            (Struct(a), Struct(b)) => same_children(a, b, false),
            _ => false,
        },
        _ => true,
    }
}

/// `stream` must be one that `lend` is lending.
unsafe fn state_of<'a>(stream: *mut sys::ArrowArrayStream) -> &'a mut State<'a> {
    // SAFETY: the caller vouches for it, and a stream's callbacks never run at once.
    unsafe { &mut *(*stream).private_data.cast() }
}

unsafe extern "C" fn get_schema(
    stream: *mut sys::ArrowArrayStream,
    out: *mut sys::ArrowSchema,
) -> c_int {
    let export = |state: &mut State<'_>| Ok(FFI_ArrowSchema::try_from(state.schema().as_ref())?);
    // SAFETY: the library passes our stream, and room for a struct of the same layout.
    unsafe { state_of(stream).answer(out.cast(), export) }
}

unsafe extern "C" fn get_next(
    stream: *mut sys::ArrowArrayStream,
    out: *mut sys::ArrowArray,
) -> c_int {
    // SAFETY: as above.
    unsafe { state_of(stream).answer(out.cast(), State::export_next) }
}

unsafe extern "C" fn get_last_error(stream: *mut sys::ArrowArrayStream) -> *const c_char {
    // SAFETY: the library passes our stream.
    unsafe { state_of(stream) }.message.as_ptr()
}

unsafe extern "C" fn release(stream: *mut sys::ArrowArrayStream) {
    // SAFETY: as above.
    unsafe { (*stream).release = None };
}
