//! A CaDRe model, one window at a time.

use super::cadre::hc_cadre;
use super::matrix::{Source, Target, hc_input, hc_output};
use super::pointers::{create, need};
use super::status::{Outcome, bad_size, guard, hc_status};
use hindcause::cadre::{Now, Stream};
use std::mem::MaybeUninit;

/// Turns the latest rows into the current drivers and weights, on the calling thread. A call that succeeds allocates
/// nothing, unless it must convert a window that is longer than `hc_stream_rows` and than any before.
pub struct hc_stream {
    stream: Stream,
    /// For rows in another layout than the stream's.
    window: Vec<f64>,
}

impl hc_stream {
    /// Checks all buffers before `step` changes the stream. The outputs must be writable.
    unsafe fn step(
        &mut self,
        rows: Source,
        [drivers, weights]: [Option<&hc_output>; 2],
        step: impl for<'a> FnOnce(&'a mut Stream, &[f64]) -> hindcause::Result<Now<'a>>,
    ) -> Outcome {
        let ([_, given], needed) = (rows.shape(), self.stream.columns().len());
        if given != needed {
            return Err(bad_size(format!("the stream takes {needed} columns, not {given}")));
        }
        // SAFETY: the same contract.
        let targets = unsafe {
            [
                Target::optional(drivers, [1, 1, self.stream.latents()], "drivers")?,
                Target::optional(weights, [1, 1, self.stream.graph().edges.len()], "weights")?,
            ]
        };
        let Now { drivers, weights } = step(&mut self.stream, rows.read(&mut self.window, None)?)?;
        for (target, values) in targets.iter().zip([drivers, weights]) {
            target.iter().for_each(|target| target.write(values));
        }
        Ok(())
    }
}

/// A stream that has seen no rows yet. Make one for each thread that needs one.
#[unsafe(no_mangle)]
pub extern "C" fn hc_stream_new(
    model: Option<&hc_cadre>,
    out: Option<&mut MaybeUninit<Option<Box<hc_stream>>>>,
) -> hc_status {
    create(out, || {
        let stream = need(model, "model")?.model.stream()?;
        Ok(hc_stream { window: Vec::with_capacity(stream.rows() * stream.columns().len()), stream })
    })
}

/// How many of the latest rows it reads.
#[unsafe(no_mangle)]
pub extern "C" fn hc_stream_rows(stream: Option<&hc_stream>) -> usize {
    stream.map_or(0, |stream| stream.stream.rows())
}

/// Starts afresh from a window of one row or more, oldest first, with a column for each variable of `hc_cadre_graph`.
/// NaN marks a missing value. The results are those at its last row, each as one row: `drivers` has a column for each
/// driver, and `weights` one for each edge of that graph. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_stream_update(
    stream: Option<&mut hc_stream>,
    window: Option<&hc_input>,
    drivers: Option<&hc_output>,
    weights: Option<&hc_output>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe {
        need(stream, "stream")?.step(Source::new(window, 1, "window")?, [drivers, weights], Stream::update)
    })
}

/// The same for one row, which follows the rows before. A row that is refused as input is not added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_stream_push(
    stream: Option<&mut hc_stream>,
    row: Option<&hc_input>,
    drivers: Option<&hc_output>,
    weights: Option<&hc_output>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe {
        let row = Source::new(row, 1, "row")?;
        match row.shape() {
            [1, _] => need(stream, "stream")?.step(row, [drivers, weights], Stream::push),
            [rows, _] => Err(bad_size(format!("a push takes one row, not {rows}"))),
        }
    })
}

/// Frees the stream.
#[unsafe(no_mangle)]
pub extern "C" fn hc_stream_free(stream: Option<Box<hc_stream>>) {
    drop(stream);
}
