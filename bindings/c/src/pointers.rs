//! Handles, arrays and text, as they cross the boundary.

use super::status::{Failure, Outcome, bad_input, bad_size, c_text, guard, hc_status};
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::path::PathBuf;

pub(crate) fn need<T>(pointer: Option<T>, what: &str) -> Outcome<T> {
    pointer.ok_or_else(|| Failure(hc_status::HC_ERROR_NULL, format!("{what} is NULL")))
}

/// Sets `out` to NULL, for what follows to fill.
pub(crate) fn cleared<T>(out: Option<&mut MaybeUninit<Option<Box<T>>>>) -> Option<&mut Option<Box<T>>> {
    out.map(|out| out.write(None))
}

/// The body of a function that makes one handle.
pub(crate) fn create<T>(out: Option<&mut MaybeUninit<Option<Box<T>>>>, make: impl FnOnce() -> Outcome<T>) -> hc_status {
    guard(|| {
        let out = need(cleared(out), "out")?;
        *out = Some(Box::new(make()?));
        Ok(())
    })
}

/// Makes a handle of each result that the caller wants.
pub(crate) fn give<R, T, const N: usize>(
    outs: [Option<&mut Option<Box<T>>>; N],
    results: [R; N],
    make: impl Fn(R) -> T,
) {
    for (out, result) in outs.into_iter().zip(results) {
        if let Some(out) = out {
            *out = Some(Box::new(make(result)));
        }
    }
}

pub(crate) fn require_below(index: usize, count: usize, what: &str) -> Outcome {
    if index < count { Ok(()) } else { Err(bad_size(format!("there is no {what} {index}; there are {count}"))) }
}

/// `start` must be NULL or point to `count` values. With no values it may be NULL.
pub(crate) unsafe fn array<'a, T>(start: *const T, count: usize, what: &str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    need((!start.is_null()).then_some(()), what)?;
    std::alloc::Layout::array::<T>(count).map_err(|_| bad_size(format!("{what} cannot have {count} entries")))?;
    // SAFETY: the caller vouches for the values, and their size fits an `isize`.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// Gives the number of `values`, and copies them unless `buffer` is NULL. It must else have room for `capacity`.
pub(crate) unsafe fn fill<T: Copy>(
    values: &[T],
    buffer: *mut T,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Outcome {
    match count {
        Some(count) => _ = count.write(values.len()),
        None => need((!buffer.is_null()).then_some(()), "the buffer")?,
    }
    if buffer.is_null() {
        return Ok(());
    }
    if capacity < values.len() {
        return Err(bad_size(format!("the buffer has room for {capacity}, and {} are needed", values.len())));
    }
    // SAFETY: the buffer has room, and is the caller's while the values are ours.
    unsafe { buffer.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    Ok(())
}

/// `start` must be NULL or end with a zero byte.
unsafe fn bytes<'a>(start: *const c_char, what: &str) -> Outcome<&'a [u8]> {
    need((!start.is_null()).then_some(()), what)?;
    // SAFETY: the caller vouches for the zero byte.
    Ok(unsafe { CStr::from_ptr(start) }.to_bytes())
}

/// As for `bytes`.
pub(crate) unsafe fn text<'a>(start: *const c_char, what: &str) -> Outcome<&'a str> {
    // SAFETY: the same contract.
    str::from_utf8(unsafe { bytes(start, what) }?).map_err(|_| bad_input(format!("{what} is not UTF-8")))
}

/// As for `array` and `text`.
pub(crate) unsafe fn texts(start: *const *const c_char, count: usize, what: &str) -> Outcome<Vec<String>> {
    let one = format!("one of {what}");
    // SAFETY: the same contracts.
    unsafe { array(start, count, what)?.iter().map(|&start| text(start, &one).map(str::to_owned)).collect() }
}

/// As for `texts`. With none given, they are those of an unnamed array on the command line.
pub(crate) unsafe fn column_names(start: *const *const c_char, count: usize) -> Outcome<Vec<String>> {
    if start.is_null() {
        return Ok((0..count).map(|column| format!("x{column}")).collect());
    }
    // SAFETY: the same contract.
    unsafe { texts(start, count, "the names") }
}

/// As for `texts`. On Unix they may be any bytes.
pub(crate) unsafe fn paths(start: *const *const c_char, count: usize) -> Outcome<Vec<PathBuf>> {
    // SAFETY: the same contract.
    #[cfg(unix)]
    let path =
        |&start| unsafe { bytes(start, "a path") }.map(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes);
    // SAFETY: the same contract.
    #[cfg(not(unix))]
    let path = |&start| unsafe { text(start, "a path") };
    // SAFETY: the same contract.
    unsafe { array(start, count, "paths") }?.iter().map(|start| path(start).map(PathBuf::from)).collect()
}

/// Names that C can borrow.
pub(crate) struct Names(Vec<CString>);

impl Names {
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Names {
        Names(names.into_iter().map(|name| c_text(name.as_ref())).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// NULL if there is no such name.
    pub fn get(names: Option<&Names>, index: usize) -> *const c_char {
        names.and_then(|names| names.0.get(index)).map_or(std::ptr::null(), |name| name.as_ptr())
    }
}
