//! A Rust store, as C calls it.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;
use std::time::SystemTime;
use std::{io, ptr};

use libmini_sys as sys;

use super::{Entry, NewObject, PendingOpen, Store};
use crate::callback::{Failures, contain_silently, drop_box};
use crate::convert::{c_pointer, c_string, flag, known_size, string_from};
use crate::error::check;
use crate::{Result, sink};

struct State {
    store: Arc<dyn Store>,
    /// One for the store and all its sources and sinks, since any of them can fail a call.
    failures: Arc<Failures>,
    location: Option<CString>,
}

/// The result holds `store` until its `close` is called.
pub(crate) fn export(store: Arc<dyn Store>, failures: Arc<Failures>) -> Result<sys::mini_store> {
    let options = store.options();
    let location = options.location.map(c_string).transpose()?;
    let state = Box::into_raw(Box::new(State { store, failures, location }));
    let mut raw = sys::mini_store::default();
    raw.state = state.cast();
    // SAFETY: the state was just made, and keeps the string until `close`.
    raw.location = c_pointer(unsafe { &*state }.location.as_ref());
    raw.flags = flag(options.sorted, sys::MINI_STORE_SORTED)
        | flag(options.creates_if_absent, sys::MINI_STORE_CREATES_IF_ABSENT);
    raw.submit_open = Some(submit_open);
    raw.list = if options.lists == Some(false) { None } else { Some(list) };
    raw.create = Some(create);
    raw.remove = Some(remove);
    raw.reach = Some(reach);
    raw.close = Some(drop_box::<State>);
    Ok(raw)
}

unsafe extern "C" fn submit_open(state: *mut c_void, request: *mut sys::mini_open_request) {
    // SAFETY: `state` is from `export`, and the request is ours to end. The store is cloned, as that
    // may close it before `open` has returned.
    let (store, request) = unsafe {
        let state = &*state.cast::<State>();
        (state.store.clone(), PendingOpen::new(request, state.failures.clone()))
    };
    contain_silently(move || store.open(request));
}

/// Tells the library of `entry`, and returns whether it wants more. `request` must be running.
unsafe fn visit(request: &sys::mini_list_request, entry: Entry) -> io::Result<bool> {
    let name = c_string(entry.name)?;
    let age = entry.modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    let mut raw = sys::mini_store_entry::default();
    raw.name = name.as_ptr();
    raw.size = entry.size.unwrap_or(sys::MINI_SIZE_UNKNOWN);
    raw.modified_ns = age.map_or(0, |age| age.as_nanos().try_into().unwrap_or(i64::MAX));
    raw.is_folder = entry.is_folder.into();
    // SAFETY: the caller vouches for the visitor, which copies what it needs.
    Ok(request.visit.is_some_and(|visit| unsafe { visit(request.visitor, &raw) } == 0))
}

unsafe extern "C" fn list(
    state: *mut c_void,
    request: *const sys::mini_list_request,
    err: *mut sys::mini_error,
) -> sys::mini_status {
    // SAFETY: `state` is from `export` and not yet closed. The rest is valid during this call.
    unsafe {
        let (state, request) = (&*state.cast::<State>(), &*request);
        state.failures.run(err, || {
            let mut listed = false;
            for entry in state.store.list(&string_from(request.folder))? {
                // A listing that breaks off must not pass for a folder that is not there.
                let entry = entry.map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound if listed => io::Error::other(error),
                    _ => error,
                });
                if !visit(request, entry?)? {
                    break;
                }
                listed = true;
            }
            Ok(())
        })
    }
}

unsafe extern "C" fn create(
    state: *mut c_void,
    request: *const sys::mini_create_request,
    out: *mut sys::mini_sink,
    err: *mut sys::mini_error,
) -> sys::mini_status {
    // SAFETY: as for `list`.
    unsafe {
        let (state, request) = (&*state.cast::<State>(), &*request);
        let object = NewObject {
            path: &string_from(request.path),
            size: known_size(request.size),
            if_absent: request.flags & sys::MINI_CREATE_IF_ABSENT != 0,
            durable: request.flags & sys::MINI_CREATE_NO_SYNC == 0,
        };
        state.failures.run(err, || {
            out.write(sink::export(state.store.create(&object)?, state.failures.clone()));
            Ok(())
        })
    }
}

unsafe extern "C" fn remove(
    state: *mut c_void,
    path: *const c_char,
    err: *mut sys::mini_error,
) -> sys::mini_status {
    // SAFETY: as for `list`.
    unsafe {
        let state = &*state.cast::<State>();
        state.failures.run(err, || state.store.remove(&string_from(path)))
    }
}

unsafe extern "C" fn reach(
    state: *mut c_void,
    location: *const c_char,
    out: *mut sys::mini_store,
    err: *mut sys::mini_error,
) -> sys::mini_status {
    // SAFETY: as for `list`.
    unsafe {
        let (state, text) = (&*state.cast::<State>(), string_from(location));
        state.failures.run(err, || {
            match state.store.reach(&text)? {
                Some(store) => out.write(export(store, state.failures.clone())?),
                None if text.contains("://") => {}
                None => check(|err| {
                    sys::mini_store_from_path(ptr::null_mut(), location, ptr::null(), out, err)
                })?,
            }
            Ok(())
        })
    }
}
