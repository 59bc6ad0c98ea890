//! Status codes, the last error, and the guard that keeps panics from C.

use hindcause::Error;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended. Later versions may add codes, so treat any but `HC_OK` as a failure.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum hc_status {
    /// It succeeded.
    HC_OK = 0,
    /// The data or a setting cannot be used as given.
    HC_ERROR_INPUT = 1,
    /// A graph of operations was built or fed with shapes that do not fit together.
    HC_ERROR_GRAPH = 2,
    /// Some matrices of a batch have no inverse at their precision.
    HC_ERROR_SINGULAR = 3,
    /// Some matrices of a batch lie outside the function's domain.
    HC_ERROR_OUT_OF_DOMAIN = 4,
    /// A fit broke down.
    HC_ERROR_NUMERICAL = 5,
    /// The GPU failed or ran out of memory, or a bug stopped the CPU back end.
    HC_ERROR_DEVICE = 6,
    /// The progress callback asked to stop.
    HC_ERROR_CANCELLED = 7,
    /// A result could not be written.
    HC_ERROR_WRITE = 8,
    /// A pointer that is needed is NULL.
    HC_ERROR_NULL = 9,
    /// A buffer is too short or has the wrong shape, or a position is out of range.
    HC_ERROR_SIZE = 10,
    /// A bug in the library. Handles that the call took as const can still be used, and any other can be freed.
    HC_ERROR_PANIC = 11,
    /// None of the above.
    HC_ERROR_OTHER = 12,
}

pub(crate) struct Failure(pub hc_status, pub String);

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match error {
            Error::Input(_) => hc_status::HC_ERROR_INPUT,
            Error::Graph(_) => hc_status::HC_ERROR_GRAPH,
            Error::Singular(_) => hc_status::HC_ERROR_SINGULAR,
            Error::OutOfDomain(_) => hc_status::HC_ERROR_OUT_OF_DOMAIN,
            Error::Numerical(_) => hc_status::HC_ERROR_NUMERICAL,
            Error::Device(_) => hc_status::HC_ERROR_DEVICE,
            Error::Cancelled => hc_status::HC_ERROR_CANCELLED,
            Error::Write { .. } => hc_status::HC_ERROR_WRITE,
            _ => hc_status::HC_ERROR_OTHER,
        };
        Failure(status, error.to_string())
    }
}

pub(crate) fn bad_input(cause: String) -> Failure {
    Failure(hc_status::HC_ERROR_INPUT, cause)
}

pub(crate) fn bad_size(cause: String) -> Failure {
    Failure(hc_status::HC_ERROR_SIZE, cause)
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Text for C, which would end it at a zero byte.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Turns a panic into a failure.
pub(crate) fn catch<T>(body: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure(hc_status::HC_ERROR_PANIC, format!("a bug in hindcause: {}", cause.unwrap_or("it panicked"))))
    })
}

/// The body of every function that returns a status.
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> hc_status {
    let Err(Failure(status, cause)) = catch(body) else { return hc_status::HC_OK };
    // While a thread exits, its message may be gone already.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_text(&cause)));
    status
}

/// The library's version, such as `0.1.0`.
#[unsafe(no_mangle)]
pub extern "C" fn hc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The cause of this thread's latest failure, or "" before any. It lasts until the next call that fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn hc_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
