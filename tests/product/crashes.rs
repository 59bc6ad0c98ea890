//! Runs that die, or find the disk full, while they replace earlier results.
//!
//! A limit on the size of files stops a run at a chosen byte, with no timing: by a signal that it cannot tidy up after,
//! or with an error if that signal is ignored.

use crate::shell::Shell;
use hindcause_report::{Folder, Run};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Output};

const FIT: &str = "cadre world/data.csv --latents 0 --lags 1 --no-report --overwrite --resume --out";

impl Shell {
    /// After these commands of `sh`, which set limits.
    pub fn run_within(&self, limits: &str, words: &str) -> Output {
        let script = format!("ulimit -c 0; {limits}; exec \"$0\" \"$@\"");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_hindcause")]).args(words.split(' '));
        shell.current_dir(&self.0).output().unwrap()
    }
}

fn hidden(shell: &Shell, folder: &str) -> BTreeSet<String> {
    let names = fs::read_dir(shell.0.path().join(folder)).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with('.')).collect()
}

#[test]
fn earlier_results_outlast_a_death_or_a_full_disk_and_the_next_run_tidies_up() {
    let shell = Shell::new();
    shell.succeeds("simulate --out world --observed 4 --latents 0 --steps 200");
    shell.succeeds(&format!("{FIT} unbroken"));
    shell.succeeds(&format!("{FIT} out --drop x0"));
    let earlier = shell.files("out");
    let sizes = shell.files("unbroken").into_values().map(|bytes| (bytes.len() - 1) / 512);
    for blocks in BTreeSet::from_iter(sizes) {
        let died = shell.run_within(&format!("ulimit -f {blocks}"), &format!("{FIT} out"));
        assert_eq!((died.status.code(), hidden(&shell, "out").len()), (None, 2));
        assert!(earlier.iter().all(|(name, bytes)| fs::read(shell.0.path().join("out").join(name)).unwrap() == *bytes));

        let failed = shell.run_within(&format!("trap '' XFSZ; ulimit -f {blocks}"), &format!("{FIT} out"));
        assert!(failed.status.code() == Some(1) && String::from_utf8(failed.stderr).unwrap().contains("too large"));
        assert!(shell.files("out") == earlier);
    }
    shell.run_within("ulimit -f 1", &format!("{FIT} out"));
    shell.succeeds(&format!("{FIT} out"));
    assert!(shell.files("out") == shell.files("unbroken"));
}

#[test]
fn a_second_run_into_a_folder_is_refused_while_the_first_lives() {
    let (shell, run) = (Shell::new(), Run { command: "test", settings: Value::Null, input: None });
    let second = "simulate --out out --observed 4 --latents 0 --steps 50 --overwrite";
    let mut first = Folder::claim(&shell.0.path().join("out"), run, &["a.csv".into()], false).unwrap();
    shell.refuses(second, "another run is writing its results to out");
    first.stage("a.csv", |file| file.write_all(b"whole")).unwrap();
    first.commit(Value::Null).unwrap();
    assert_eq!(shell.read("out/a.csv"), "whole");
    shell.succeeds(second);
}

#[test]
fn tidying_spares_a_live_run_and_other_peoples_files() {
    let (shell, run) = (Shell::new(), Run { command: "test", settings: Value::Null, input: None });
    shell.write("data.csv", "a,b\n1.5,2\n2.5,7\n0.5,3\n");
    for folder in [".hindcause-backup", ".hindcause-twelveletter"] {
        fs::create_dir(shell.0.path().join(folder)).unwrap();
        shell.write(&format!("{folder}.lock"), if folder.ends_with("backup") { "" } else { "mine" });
    }
    let foreign = hidden(&shell, ".");
    let mut live = Folder::claim(shell.0.path(), run, &["a.csv".into()], false).unwrap();
    live.stage("a.csv", |file| file.write_all(b"whole")).unwrap();
    let kept = hidden(&shell, ".");

    shell.run_within("ulimit -f 0", "prepare data.csv --out table.csv");
    assert_eq!([foreign.len(), kept.len(), hidden(&shell, ".").len()], [4, 6, 8]);
    shell.succeeds("prepare data.csv --out table.csv");
    assert_eq!(hidden(&shell, "."), kept);
    live.commit(Value::Null).unwrap();
    assert_eq!((shell.read("a.csv").as_str(), hidden(&shell, ".")), ("whole", foreign));
}
