//! What the C interface adds: each `hc_` call beside the Rust call that it makes, timed in turns.

// The library has no rlib to link, so it is compiled in. `black_box` keeps its functions from being inlined.
#[allow(dead_code)]
#[path = "../src/lib.rs"]
mod hc;

use hc::matrix::{hc_input, hc_output};
use hc::status::hc_status;
use hindcause::base::Progress;
use hindcause::cadre::Cadre;
use hindcause::data::Series;
use hindcause::data::input::{InMemory, Input, Origin};
use hindcause::eval::World;
use hindcause::linalg::Batch;
use hindcause::task::Task;
use std::ffi::{c_char, c_int, c_void};
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::time::Instant;

/// Prints the median time of a call of each, over `rounds` of `calls` calls.
fn compare(name: &str, [rounds, calls]: [usize; 2], mut rust: impl FnMut(), mut c: impl FnMut()) {
    let time = |call: &mut dyn FnMut()| {
        let start = Instant::now();
        (0..calls).for_each(|_| call());
        start.elapsed().as_secs_f64() * 1e6 / calls as f64
    };
    let times = Vec::from_iter((0..rounds).map(|_| [time(&mut rust), time(&mut c)]));
    let [rust, c] = [0, 1].map(|side| {
        let mut own = Vec::from_iter(times.iter().map(|pair| pair[side]));
        *own.select_nth_unstable_by(rounds / 2, f64::total_cmp).1
    });
    println!("{name:<42}{rust:>14.3}{c:>14.3}{:>14.3}{:>8.1}%", c - rust, 100.0 * (c / rust - 1.0));
}

fn ok(status: hc_status) {
    assert_eq!(status, hc_status::HC_OK);
}

fn made<T>(make: impl FnOnce(Option<&mut MaybeUninit<Option<Box<T>>>>) -> hc_status) -> Box<T> {
    let mut out = MaybeUninit::new(None);
    ok(make(Some(&mut out)));
    // SAFETY: it has had a value from the start.
    unsafe { out.assume_init() }.unwrap()
}

fn input(values: &[f64], columns: usize) -> hc_input {
    hc_input { f64: values.as_ptr(), rows: values.len() / columns, columns, ..hc_input::default() }
}

fn output(values: &mut [f64], rows: usize) -> hc_output {
    hc_output { f64: values.as_mut_ptr(), rows, columns: values.len() / rows, ..hc_output::default() }
}

extern "C" fn go_on(_: *mut c_void, _: *const c_char, _: f64) -> c_int {
    0
}

fn main() -> hindcause::Result<()> {
    const SMALL: [usize; 2] = [201, 200];
    let truth = World { observed: 12, steps: 2000, ..World::default() }.simulate(1)?.data;
    let (names, columns) = (truth.names().to_vec(), truth.names().len());
    let values = Vec::from_iter((0..truth.steps()).flat_map(|step| truth.row(step)).copied());
    let threads = rayon::ThreadPoolBuilder::new().build().unwrap();
    let pool = made(|out| hc::pool::hc_pool_new(0, out));
    let pool = Some(&*pool);
    println!("{:<42}{:>14}{:>14}{:>14}", "", "Rust, µs", "C, µs", "added, µs");

    let fit = || {
        let series = Series::new(names.clone(), values.clone()).unwrap();
        threads.install(|| Cadre::default().fit(&series, Progress::SILENT)).unwrap().model
    };
    let data = hc::data::hc_data { values: input(&values, columns), ..Default::default() };
    // SAFETY: here and below, every pointer leads to a live value of the size that goes with it.
    unsafe {
        let mut settings = made(|out| hc::settings::hc_settings_new(c"cadre".as_ptr(), out));
        ok(hc::settings::hc_settings_on_progress(Some(&mut settings), Some(go_on), std::ptr::null_mut()));
        let c_fit = || made(|out| hc::cadre::hc_cadre_fit(Some(&settings), Some(&data), pool, out));
        compare("Fit 2000 by 12, in C with a callback", [7, 1], || drop(fit()), || drop(c_fit()));

        let (model, c_model) = (fit(), c_fit());
        let (mut stream, mut c_stream) = (model.stream()?, made(|out| hc::stream::hc_stream_new(Some(&c_model), out)));
        let (mut drivers, mut weights) = (vec![0.0; stream.latents()], vec![0.0; stream.graph().edges.len()]);
        let (drivers, weights) = (output(&mut drivers, 1), output(&mut weights, 1));
        let (row, window) = (&values[..columns], &values[..stream.rows() * columns]);
        let [push, update] = black_box([hc::stream::hc_stream_push, hc::stream::hc_stream_update]);
        compare(
            "Push a row into a stream",
            SMALL,
            || _ = black_box(stream.push(row).unwrap()),
            || ok(push(Some(&mut c_stream), Some(&input(row, columns)), Some(&drivers), Some(&weights))),
        );
        let rows = stream.rows();
        let by_column = Vec::from_iter((0..window.len()).map(|at| window[at % rows * columns + at / rows]));
        let by_column = hc_input { row_stride: 1, column_stride: rows as isize, ..input(&by_column, columns) };
        compare(
            "Update a stream, in C column-major",
            SMALL,
            || _ = black_box(stream.update(window).unwrap()),
            || ok(update(Some(&mut c_stream), Some(&by_column), Some(&drivers), Some(&weights))),
        );

        let short = &values[..16 * columns];
        let data = hc::data::hc_data { values: input(short, columns), ..Default::default() };
        let apply = || {
            let origins =
                vec![Origin::Memory("data".into(), InMemory::Series(Series::new(names.clone(), short.to_vec())?))];
            let task = Task::reusing(model.recipe(), model.columns(), &Input::default(), origins)?;
            Ok::<_, hindcause::Error>((model.apply(&task.loaded.data)?, task.applied_warnings(&model)?))
        };
        compare(
            "Prepare 16 rows, and apply a model",
            [201, 10],
            || _ = black_box(threads.install(apply).unwrap()),
            || drop(made(|out| hc::cadre::hc_cadre_apply(Some(&c_model), None, Some(&data), pool, out, None))),
        );

        let (matrix, mut inverse, mut c_inverse) = (&values[..16], [0.0; 16], [0.0; 16]);
        let invert: unsafe extern "C" fn(_, _, _, _) -> _ = hc::batch::hc_batch_inverse;
        let (invert, c_matrix, c_inverse) = (black_box(invert), input(matrix, 4), output(&mut c_inverse, 4));
        compare(
            "Invert a 4 by 4 matrix",
            SMALL,
            || Batch::new(black_box(matrix), 4).unwrap().inverse(&mut inverse).unwrap(),
            || ok(invert(Some(&c_matrix), 1, pool, Some(&c_inverse))),
        );
    }
    Ok(())
}
