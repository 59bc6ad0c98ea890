//! Input past each stated limit is refused by name, within 2 GB and seconds of computing.

use crate::formats::npy;
use crate::shell::Shell;
use flate2::Compression;
use flate2::write::GzEncoder;
use hindcause::base::random::Rng;
use std::io::Write;

fn refuses(shell: &Shell, words: &str, cause: &str) {
    let output = shell.run_within("ulimit -d 2000000; ulimit -t 60", &format!("{words} --out out --quiet"));
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && message.contains(cause), "{words}: {}: {message}", output.status);
    assert!(!shell.0.path().join("out").exists(), "{words} left a folder");
}

/// Has a file `ROWSxCOLUMNS.npy` of noise for each shape.
fn with_arrays(shapes: &[[usize; 2]]) -> Shell {
    let (shell, mut rng) = (Shell::new(), Rng::new(0));
    for [rows, columns] in shapes {
        let values = (0..rows * columns).map(|_| rng.below(200) as u8);
        shell.write_bytes(&format!("{rows}x{columns}.npy"), &npy("|u1", false, &format!("{rows}, {columns}"), values));
    }
    shell
}

#[test]
fn settings() {
    let shell = with_arrays(&[[200, 40]]);
    let cases = [
        ("cadre --latents 33", "0 to 32"),
        ("cadre --lags 200", "0 to 199"),
        ("cadre --latent-lags 13", "1 to 12"),
        ("cadre --driver-delay 13", "0 to 12"),
        ("cadre --bootstrap 10001", "0 to 10000"),
        ("cadre --restarts 1001", "1 to 1000"),
        ("cadre --lags 18446744073709551615", "0 to 199"),
        ("forecast --horizon 5001", "1 to 5000"),
        ("forecast --horizon 1 --lookback 5001", "1 to 5000"),
        ("backtest --horizon 18446744073709551615", "1 to 5000"),
    ];
    cases.iter().for_each(|(words, cause)| refuses(&shell, &format!("{words} 200x40.npy"), cause));
    refuses(&shell, "simulate --steps 50000001", "50000000");
    refuses(&shell, "simulate --table 1 --rows 50000001", "50000000");
}

#[test]
fn columns() {
    let shell = with_arrays(&[[2020, 2001], [60, 50_001], [20, 5001], [3000, 300]]);
    refuses(&shell, "cadre 2020x2001.npy", "limit is 2000");
    refuses(&shell, "cadre 60x50001.npy", "limit is 50000");
    refuses(&shell, "slcd 20x5001.npy", "5000");
    refuses(&shell, "slcd 2020x2001.npy --solver smoothed-rank", "2000");
    refuses(&shell, "forecast 3000x300.npy --horizon 600 --lookback 1500", "look-back must be from 1 to");
}

#[test]
fn cells() {
    let shell = Shell::new();
    shell.write_bytes("long.npy", &npy("|u1", false, "250001, 1000", []));
    refuses(&shell, "cadre long.npy", "250000000 cells");

    // A gzip file may be many, end to end. Empty cells are the quickest to read.
    let zipped = |text: String| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let names = Vec::from_iter((0..1000).map(|column| format!("x{column}"))).join(",");
    let rows = zipped(format!("1.5{}2.5\n", ",".repeat(999)).repeat(1000));
    shell.write_bytes("long.csv.gz", &[zipped(names + "\n"), rows.repeat(251)].concat());
    refuses(&shell, "cadre long.csv.gz", "250000000 cells");
}
